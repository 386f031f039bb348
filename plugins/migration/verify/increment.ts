// Decides what a scheduled run compares, and what its report means. No I/O.
import { differenceLines } from '../../../schemas/endings.ts'
import type { Place, Range } from './digests.ts'
import type { Report } from './report.ts'

export const ALARM = 'table-differs'
/** How many offsets one run compares at the most, over all partitions. */
export const MAX_OFFSETS = 5_000_000
const MAX_NAMED = 3

/** How far a topic's scheduled runs have come. */
export interface Cursor {
  /** Another table is compared from its beginning. */
  readonly tableUuid: string
  /** By partition, the first offset that has not been compared. */
  readonly offsets: readonly number[]
  /** The table's files up to this sequence number hold only lower offsets. */
  readonly sequence: number
  /** Where log and table differed, and have not been found equal since. One for each partition. */
  readonly disputed: readonly Place[]
  /** Less than `MAX_OFFSETS` after a run that took too long. */
  readonly maxOffsets: number
  /** Of both sides, in the latest run that had something to compare. */
  readonly recordsRead: number
  readonly ranAt?: string
  /** Why the latest run came to no verdict. */
  readonly error?: string | undefined
}

export function firstCursor(tableUuid: string): Cursor {
  const bounds = { maxOffsets: MAX_OFFSETS, recordsRead: 0 }
  return { tableUuid, offsets: [], sequence: 0, disputed: [], ...bounds }
}

/** By partition, the next offsets that both sides should have. Each gets its share of the bound. */
export function windowsOf(
  { offsets, maxOffsets }: Pick<Cursor, 'offsets' | 'maxOffsets'>,
  log: readonly Range[],
  table: readonly Range[],
): Range[] {
  const waiting = log.map((inLog, partition) => {
    const inTable = table[partition] ?? { from: 0, to: 0 }
    const to = Math.min(inLog.to, inTable.to)
    return { from: Math.min(to, Math.max(offsets[partition] ?? 0, inLog.from, inTable.from)), to }
  })
  const total = waiting.reduce((sum, { from, to }) => sum + to - from, 0)
  if (total <= maxOffsets) return waiting
  const share = maxOffsets / total
  return waiting.map(({ from, to }) => ({ from, to: from + Math.ceil((to - from) * share) }))
}

export function hasReached(offsets: readonly number[], ends: ReadonlyMap<number, bigint>): boolean {
  return [...ends].every(([partition, end]) => (offsets[partition] ?? 0) >= end)
}

/** An offset that was not compared again, as when the log has let it go, stays disputed. */
export function disputedAfter(before: readonly Place[], { comparisons, differs }: Report): Place[] {
  const isCompared = ({ partition, offset }: Place): boolean =>
    comparisons.some(
      ({ sides, from, to, ...each }) =>
        each.partition === partition && sides.includes('table') && from <= offset && offset < to,
    )
  const kept = before.filter((place) => !isCompared(place))
  if (!differs) return kept
  const found = comparisons.flatMap(({ partition, difference }) =>
    difference ? { partition, offset: difference.offset } : [],
  )
  return [...new Map([...found, ...kept].map((place) => [place.partition, place])).values()]
}

/** For a full verification. What it found in Kafka does not count here. */
export function findsTableEqual({ comparisons, problems }: Report): boolean {
  const ours = comparisons.filter(({ sides }) => !sides.includes('kafka'))
  return problems.length === 0 && ours.every(({ difference }) => difference === null)
}

export function alarmOf(report: Report): string {
  const { name, table, problems } = report
  const findings = [...differenceLines(report), ...problems]
  return [
    `The log and the table ${table} disagree.`,
    ...findings.slice(0, MAX_NAMED),
    ...(findings.length > MAX_NAMED ? [`And ${findings.length - MAX_NAMED} more.`] : []),
    `Run "icebridge verify ${name}" for the whole report. Restore a missing or damaged file from`,
    "the bucket's versions or a backup, or undo the other writer's change to the table.",
  ].join(' ')
}
