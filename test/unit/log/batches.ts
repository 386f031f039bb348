// Batches for the log's tests, and what a consumer makes of them.
import { splitBatches } from '../../../schemas/kafka/batch.ts'
import type { BatchOptions } from '../../../schemas/kafka/batch-builder.ts'
import { type Aborted, takeCommitted } from '../../../schemas/kafka/committed.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'

export interface Seen {
  readonly offset: bigint
  readonly value: string
}

/** Each record is a value, or a value and its timestamp. */
export function batch(
  records: readonly (string | [string, number])[],
  options?: BatchOptions,
): Buffer {
  const entries = records.map((record) =>
    Array.isArray(record) ? record : ([record, 1000] as const),
  )
  return encodeRecords(
    entries.map(([value, timestamp]) => ({
      timestamp: BigInt(timestamp),
      value: Buffer.from(value),
    })),
    options,
  )
}

export function from(producerId: number, baseSequence: number, producerEpoch = 0): BatchOptions {
  return { producerId: BigInt(producerId), producerEpoch, baseSequence }
}

export function within(producerId: number, baseSequence: number, producerEpoch = 0): BatchOptions {
  return { ...from(producerId, baseSequence, producerEpoch), isTransactional: true }
}

/** The records from `offset` on, but for the aborted ones, and where a consumer would fetch next. */
export function consume(
  records: readonly Buffer[],
  offset: bigint,
  aborted: readonly Aborted[] = [],
): { seen: Seen[]; next: bigint } {
  const taken = takeCommitted(records.flatMap(splitBatches), aborted, offset, Infinity)
  const seen = taken.records.map(({ offset, value }) => ({ offset, value: String(value) }))
  return { seen, next: taken.next }
}
