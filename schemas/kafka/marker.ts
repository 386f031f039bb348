// The control batch that ends a transaction. Its one record has a key of version and type, and a
// value of version and coordinator epoch. Ours may add their source offset to the value, where no
// client looks, so that the marker cursor can be recovered from the WAL.
import { readBatchHeader } from './batch.ts'
import type { BatchOptions } from './batch-builder.ts'
import { decodeRecords, encodeRecords } from './records.ts'

export interface Verdict {
  readonly isCommit: boolean
  readonly coordinatorEpoch: number
  /** Its place in the sequence that it is copied from. Below the marker cursor, it is skipped. */
  readonly sourceOffset?: bigint
}

/** A coordinator's verdict on a producer's transaction. Its epoch applies even if none is open. */
export interface Marker extends Verdict {
  readonly producerId: bigint
  readonly producerEpoch: number
  /** The source offset of the marker before it. Until the log has that one, this one is refused. */
  readonly follows?: bigint | undefined
  /** Its sequence has no verdict twice, so it ends even a transaction that expected a later epoch. */
  readonly isSole?: true
}

const ABORT = 0
const COMMIT = 1
const KEY_BYTES = 4
const VALUE_BYTES = 6
const SOURCED_VALUE_BYTES = 14
const VERSION_BYTES = 2

export function encodeMarker(
  { isCommit, coordinatorEpoch, sourceOffset }: Verdict,
  timestamp: bigint,
  options: Pick<BatchOptions, 'baseOffset' | 'leaderEpoch' | 'producerId' | 'producerEpoch'>,
): Buffer {
  const key = Buffer.alloc(KEY_BYTES)
  key.writeInt16BE(isCommit ? COMMIT : ABORT, VERSION_BYTES)
  const value = Buffer.alloc(sourceOffset === undefined ? VALUE_BYTES : SOURCED_VALUE_BYTES)
  value.writeInt32BE(coordinatorEpoch, VERSION_BYTES)
  if (sourceOffset !== undefined) value.writeBigInt64BE(sourceOffset, VALUE_BYTES)
  const { baseOffset = 0n, leaderEpoch = -1, producerId = -1n, producerEpoch = -1 } = options
  const identity = { baseOffset, leaderEpoch, producerId, producerEpoch }
  return encodeRecords([{ timestamp, key, value }], {
    ...identity,
    isControl: true,
    isTransactional: true,
  })
}

/** Nothing for a control batch of another kind, or for one that Kafka's cleaner has emptied. */
export function readVerdict(controlBatch: Buffer): Verdict | undefined {
  const { key, value } = decodeRecords(controlBatch)[0] ?? {}
  if (!key || key.length < KEY_BYTES) return undefined
  const type = key.readInt16BE(VERSION_BYTES)
  if (type !== ABORT && type !== COMMIT) return undefined
  const hasEpoch = value && value.length >= VALUE_BYTES
  const coordinatorEpoch = hasEpoch ? value.readInt32BE(VERSION_BYTES) : -1
  const verdict = { isCommit: type === COMMIT, coordinatorEpoch }
  if (value?.length !== SOURCED_VALUE_BYTES) return verdict
  return { ...verdict, sourceOffset: value.readBigInt64BE(VALUE_BYTES) }
}

/** As `readVerdict`, for a batch of any kind. */
export function readMarker(batch: Buffer): Marker | undefined {
  const { isControl, producerId, producerEpoch } = readBatchHeader(batch)
  const verdict = isControl ? readVerdict(batch) : undefined
  return verdict && { ...verdict, producerId, producerEpoch }
}

/**
 * What an emptied marker counts as. The cleaner empties one only when no record of its transaction
 * is left, so any that a slow reader has seen were either aborted or replaced since.
 */
export const EMPTIED: Verdict = { isCommit: false, coordinatorEpoch: -1 }
