// Picks out of a fetch the records that a `read_committed` consumer sees.
import { type BatchHeader, corruptBatch, hasValidCrc, readBatchHeader } from './batch.ts'
import { decodeRecords, type KafkaRecord } from './records.ts'

export interface Aborted {
  readonly producerId: bigint
  readonly firstOffset: bigint
}

export interface Committed {
  readonly records: readonly KafkaRecord[]
  /** The offset to fetch next. */
  readonly next: bigint
  /** About what the records take in memory. */
  readonly sizeBytes: number
}

const ABORT_MARKER = 0
const RECORD_OVERHEAD_BYTES = 200

function isAbortMarker(batch: Buffer): boolean {
  // A marker's key is a version and a type. Kafka's cleaner may have left the batch empty.
  const key = decodeRecords(batch)[0]?.key
  return key?.length === 4 && key.readInt16BE(2) === ABORT_MARKER
}

/** Each batch of a fetch, after a check of its CRC, and whether its records are to be seen. */
export function* judgeBatches(
  batches: readonly Buffer[],
  aborted: readonly Aborted[],
): Generator<{ batch: Buffer; header: BatchHeader; isVisible: boolean }> {
  const upcoming = aborted.toSorted((left, right) => Number(right.firstOffset - left.firstOffset))
  const aborting = new Set<bigint>()
  for (const batch of batches) {
    const header = readBatchHeader(batch)
    const { baseOffset, lastOffset, producerId, isControl, isTransactional } = header
    if (!hasValidCrc(batch)) throw corruptBatch(`the one at offset ${baseOffset} fails its CRC`)
    for (let one = upcoming.at(-1); one && one.firstOffset <= lastOffset; one = upcoming.at(-1)) {
      aborting.add(one.producerId)
      upcoming.pop()
    }
    if (isControl && isAbortMarker(batch)) aborting.delete(producerId)
    yield { batch, header, isVisible: !isControl && !(isTransactional && aborting.has(producerId)) }
  }
}

/** Stops at the first batch after `maxBytes`, since a small fetch may decompress to a lot. */
export function takeCommitted(
  batches: readonly Buffer[],
  aborted: readonly Aborted[],
  offset: bigint,
  maxBytes: number,
): Committed {
  const records: KafkaRecord[] = []
  let next = offset
  let sizeBytes = 0
  for (const { batch, header, isVisible } of judgeBatches(batches, aborted)) {
    if (sizeBytes >= maxBytes) break
    for (const record of isVisible ? decodeRecords(batch) : []) {
      if (record.offset < offset) continue
      records.push(record)
      sizeBytes += RECORD_OVERHEAD_BYTES + (record.key?.length ?? 0) + (record.value?.length ?? 0)
    }
    if (header.lastOffset >= next) next = header.lastOffset + 1n
  }
  return { records, next, sizeBytes }
}
