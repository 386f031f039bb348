// The newest committed records of a topic, wherever it is served.
import type { SinkRecord } from '../../../runtime/api/index.ts'
import type { Ends } from '../lag/types.ts'
import type { Needs } from '../needs.ts'
import type { RecordView } from '../views.ts'
import { SHOWN_RECORDS, viewOf } from './shown.ts'

/** Of a topic with more, those that have had the most records are read. */
const MAX_PARTITIONS = 32
/** A compacted or transactional partition may never give its last offsets. */
const MAX_ROUNDS = 4

export async function latestRecords(
  { records, samples }: Needs,
  topic: string,
  ends: readonly (Ends | undefined)[],
  signal: AbortSignal,
): Promise<RecordView[]> {
  const wanted = ends
    .map(({ start, end } = { start: 0n, end: 0n }, partition) => {
      const offset = end - BigInt(SHOWN_RECORDS)
      return { topic, partition, offset: offset > start ? offset : start, end }
    })
    .filter(({ offset, end }) => offset < end)
    .sort((left, right) => Number(right.end - left.end))
    .slice(0, MAX_PARTITIONS)
  const unread = new Map(wanted.map(({ partition, end }) => [partition, end]))
  let newest: SinkRecord[] = []
  const reader = records.reader(wanted)
  try {
    for (let round = 0; round < MAX_ROUNDS && unread.size > 0; round++) {
      const reading = await reader.read(signal)
      newest = newest.concat(reading.records).sort(newestFirst).slice(0, SHOWN_RECORDS)
      for (const { partition, offset } of reading.positions) {
        if (offset >= (unread.get(partition) ?? 0n)) unread.delete(partition)
      }
    }
  } finally {
    reader.close()
  }
  return Promise.all(newest.map(async (one) => viewOf(one, await samples.valueJson(one))))
}

function newestFirst(left: SinkRecord, right: SinkRecord): number {
  return Number(right.timestamp - left.timestamp || right.offset - left.offset)
}
