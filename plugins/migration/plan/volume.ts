// Works out how much a topic holds, how fast it grows, and in what format it begins. No I/O.

import {
  BATCH_MAGIC,
  BatchField,
  readBatchHeader,
  splitBatches,
} from '../../../schemas/kafka/batch.ts'
import { Unknown } from './finding.ts'
import { DAY_MS, type PartitionFacts } from './partition-facts.ts'

/** A burst of a moment ago is no rate. */
const MIN_SPAN_MS = 60_000

export interface Volume {
  readonly ends: readonly bigint[]
  readonly records: number
  readonly sizeBytes: number
  /** Of one replica. Less than the size, in a tiered topic. */
  readonly diskBytes: number
  readonly recordsPerSecond: number
  readonly bytesPerSecond: number
  /** Why the size is only the number of records times the size of a sample's. */
  readonly estimated: Unknown | undefined
  readonly oldFormatPartitions: readonly number[]
}

const sum = <T>(items: readonly T[], of: (item: T) => number): number =>
  items.reduce((total, item) => total + of(item), 0)

export function volumeOf(all: readonly PartitionFacts[], isTiered: boolean, nowMs: number): Volume {
  const records = sum(all, ({ start, end }) => Number(end - start))
  const estimated = all.map(({ diskBytes }) => diskBytes).find((one) => one instanceof Unknown)
  const sampledBytes = records * bytesPerRecord(all.map(({ sample }) => sample))
  const diskBytes = estimated ? sampledBytes : sum(all, (one) => Number(one.diskBytes))
  const sizeBytes = isTiered ? Math.max(diskBytes, sampledBytes) : diskBytes
  const recordsPerSecond = sum(all, ({ start, end, recent }) => {
    if (recent === undefined || recent.offset >= end) return 0
    const spanMs = recent.offset > start ? DAY_MS : nowMs - recent.timestampMs
    return (1000 * Number(end - recent.offset)) / Math.max(spanMs, MIN_SPAN_MS)
  })
  return {
    ends: all.map(({ end }) => end),
    records,
    sizeBytes: Math.round(sizeBytes),
    diskBytes: Math.round(diskBytes),
    recordsPerSecond,
    bytesPerSecond: records > 0 ? (recordsPerSecond * sizeBytes) / records : 0,
    estimated,
    oldFormatPartitions: all.filter(({ sample }) => isOld(sample)).map((one) => one.partition),
  }
}

function isOld(batch: Buffer): boolean {
  return (batch[BatchField.magic] ?? BATCH_MAGIC) < BATCH_MAGIC
}

function bytesPerRecord(samples: readonly Buffer[]): number {
  const batches = samples.flatMap(splitBatches).filter((batch) => !isOld(batch))
  const offsets = sum(batches, (batch) => readBatchHeader(batch).lastOffsetDelta + 1)
  return offsets > 0 ? sum(batches, ({ length }) => length) / offsets : 0
}
