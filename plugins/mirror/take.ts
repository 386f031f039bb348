// Decides what to keep of the records that Kafka returned for one partition.
import {
  BATCH_MAGIC,
  BATCH_PREFIX_BYTES,
  BatchField,
  hasValidCrc,
  readBatchHeader,
} from '../../schemas/kafka/batch.ts'

export interface Taken {
  /** A view of the whole batches that can be copied. */
  readonly batches: Buffer
  /** The offset to fetch next. */
  readonly next: bigint
  /** Whether Kafka's cleaner has removed something from these offsets. */
  readonly hasHoles: boolean
  /** Why the batch after these cannot be copied. */
  readonly refusal?: string
}

/** Advances by each batch's last offset, never by its record count, as gaps are legal. */
export function take(records: Buffer, fetchOffset: bigint): Taken {
  let next = fetchOffset
  let start = 0
  let end = 0
  let hasHoles = false
  while (records.length - end > BatchField.magic) {
    const sizeBytes = BATCH_PREFIX_BYTES + records.readUInt32BE(end + BatchField.length)
    // A fetch may end in part of a batch.
    if (end + sizeBytes > records.length) break
    const batch = records.subarray(end, end + sizeBytes)
    const refusal = refusalOf(batch)
    if (refusal) return { batches: records.subarray(start, end), next, hasHoles, refusal }
    const { baseOffset, lastOffset, lastOffsetDelta, recordCount } = readBatchHeader(batch)
    end += sizeBytes
    if (lastOffset < fetchOffset) start = end
    else {
      hasHoles ||= baseOffset > next || recordCount <= lastOffsetDelta
      next = lastOffset + 1n
    }
  }
  return { batches: records.subarray(start, end), next, hasHoles }
}

function refusalOf(batch: Buffer): string | undefined {
  if (batch[BatchField.magic] !== BATCH_MAGIC) {
    return 'is in a message format older than Kafka 0.11. Let retention or DeleteRecords remove it'
  }
  if (!hasValidCrc(batch)) return "fails its CRC. Check the leader's disk, or move the leadership"
  return undefined
}
