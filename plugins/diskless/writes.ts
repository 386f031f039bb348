// The writes that wait for a WAL object, and how they are laid out in one. No I/O.
import { randomUUID } from 'node:crypto'
import type { Lease } from '../../runtime/plugin.ts'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import { encodeWalObject, type WalObject, type WalSection } from '../../schemas/wal/object.ts'
import {
  type Marker,
  type MirroredRun,
  nameOf,
  type PartitionKey,
  type Permit,
} from '../offset-map/service.ts'
import type { Appended } from './service.ts'

export interface ProduceWrite extends PartitionKey {
  readonly kind: 'produce'
  /** Stands for the connection, or for one call with markers. */
  readonly lane: symbol
  readonly routeEpoch: number
  readonly bytes: Buffer
  readonly header: BatchHeader
  readonly permit?: Permit | undefined
  readonly marker?: Marker
  /** Known once it is laid out. */
  position: number
  /** Absent once it has its answer. */
  answer: ((appended: Appended) => void) | undefined
}

export interface CopyRun extends Omit<MirroredRun, 'position'> {
  readonly bytes: Buffer
  position: number
}

export interface CopyWrite {
  readonly kind: 'copy'
  readonly lease: Lease
  readonly runs: readonly CopyRun[]
  /** A cutover holds producers until it is stored, so it waits for no gap between uploads. */
  readonly isUrgent: boolean
  readonly answer: (failure: unknown) => void
}

export type Write = ProduceWrite | CopyWrite

export interface LaidOut extends WalObject {
  readonly key: string
  readonly createdMs: number
  /** The size of each topic's batches, by its id. */
  readonly bytesByTopic: ReadonlyMap<string, number>
}

export function sizeOf(write: Write): number {
  if (write.kind === 'produce') return write.bytes.length
  return write.runs.reduce((sum, run) => sum + run.bytes.length, 0)
}

/** Groups the bytes by topic and partition, keeping their order, and sets each `position`. */
export function layOut(writes: readonly Write[], createdMs: number): LaidOut {
  type Piece = ProduceWrite | CopyRun
  const groups = new Map<string, WalSection & { chunks: Buffer[]; pieces: Piece[] }>()
  const bytesByTopic = new Map<string, number>()
  const add = (piece: Piece, kind: WalSection['kind']): void => {
    const name = `${nameOf(piece)}/${kind}`
    const { topicId, partition } = piece
    const group = groups.get(name) ?? { topicId, partition, kind, chunks: [], pieces: [] }
    groups.set(name, group)
    group.chunks.push(piece.bytes)
    group.pieces.push(piece)
    bytesByTopic.set(topicId, (bytesByTopic.get(topicId) ?? 0) + piece.bytes.length)
  }
  for (const write of writes) {
    if (write.kind === 'produce') add(write, 'produced')
    else for (const run of write.runs) add(run, 'mirrored')
  }

  // With a topic's partitions side by side, its compaction reads one range of the object.
  const sections = [...groups.values()].sort((left, right) => {
    if (left.topicId === right.topicId) return left.partition - right.partition
    return left.topicId < right.topicId ? -1 : 1
  })
  const object = encodeWalObject(sections, createdMs)
  for (const [index, { pieces }] of sections.entries()) {
    let position = object.positions[index] ?? 0
    for (const piece of pieces) {
      piece.position = position
      position += piece.bytes.length
    }
  }
  // Keys that rise with time keep the inserts into the table of objects on one page.
  return { ...object, key: `wal/${createdMs}-${randomUUID()}`, createdMs, bytesByTopic }
}
