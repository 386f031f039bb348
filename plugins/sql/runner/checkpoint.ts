// What a continuous query commits with its output, and all that it needs to go on elsewhere.
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { PipelineState } from '../operators/contract.ts'
import type { Clock, Pace } from './watermarks.ts'

/** Offsets are decimal text, which JSON keeps exact. */
export interface PartitionMark extends Clock, Pace {
  /** The first offset that has not been processed. Null until the partition's start is known. */
  readonly offset: string | null
}

export interface InputMark {
  readonly relation: string
  readonly topic: string
  readonly topicId: string | null
  readonly partitions: readonly PartitionMark[]
}

/** For queries that read the output: how far the rows before `end` take event time. */
export interface OutputMark extends Pace {
  readonly end: string
  /** It interleaves several input partitions, so its rows' own times prove nothing. */
  readonly isMixed: boolean
}

export interface Counts {
  readonly read: number
  readonly written: number
  readonly late: number
  readonly unparseable: number
  readonly failed: number
}

export interface StateObject {
  readonly file: string
  readonly key: string
  readonly sizeBytes: number
  /** CRC32C. DuckDB's files have no checksum of their own. */
  readonly crc: number
}

export interface Checkpoint {
  readonly version: 1
  readonly inputs: readonly InputMark[]
  readonly outputs: readonly OutputMark[]
  readonly watermarkMs: number | null
  readonly hasWindowsDue: boolean
  readonly counts: Counts
  readonly state: PipelineState | null
  readonly objects: readonly StateObject[]
}

export const FIRST_CHECKPOINT: Checkpoint = {
  version: 1,
  inputs: [],
  outputs: [],
  watermarkMs: null,
  hasWindowsDue: false,
  counts: { read: 0, written: 0, late: 0, unparseable: 0, failed: 0 },
  state: null,
  objects: [],
}

export function parseCheckpoint(text: string): Checkpoint {
  const checkpoint = JSON.parse(text) as Checkpoint
  if (checkpoint.version === FIRST_CHECKPOINT.version) return checkpoint
  throw new IcebridgeError('invalid', 'A newer Icebridge has run this query. Upgrade this worker.')
}
