// What a verification answers, as JSON and in words. No I/O.
import type { Phase } from '../../topics/service.ts'
import type { Compared } from './compare.ts'
import type { Pair, Side } from './pairs.ts'
import type { Difference } from './tally.ts'

export interface Comparison {
  readonly partition: number
  /** One side alone was only read. */
  readonly sides: readonly Side[]
  readonly by: Pair['by']
  readonly from: number
  /** Exclusive. */
  readonly to: number
  readonly counts: readonly number[]
  readonly checksums: readonly string[]
  readonly difference: { readonly offset: number; readonly message: string } | null
}

export interface Report {
  readonly name: string
  readonly phase: Phase
  readonly table: string | null
  readonly snapshot_id: string | null
  readonly differs: boolean
  readonly comparisons: readonly Comparison[]
  /** Files that are missing or damaged. */
  readonly problems: readonly string[]
  /** What was not compared, and why. */
  readonly notes: readonly string[]
}

export type Verification = { readonly id: string; readonly started_at: string } & (
  | { readonly state: 'running'; readonly records_read: number; readonly records_due: number }
  | { readonly state: 'done'; readonly report: Report }
  | { readonly state: 'failed'; readonly error: string }
)

const NAMES: Record<Side, string> = {
  kafka: 'Kafka',
  log: 'the log',
  table: 'the table',
  sequence: 'the sequence',
}

export function comparisonOf({ pair, partition, from, to, ...found }: Compared): Comparison {
  const sides = [...new Set(pair.sides)]
  const { difference } = found
  return {
    partition,
    sides,
    by: pair.by,
    from,
    to,
    counts: found.counts.slice(0, sides.length),
    checksums: found.checksums
      .slice(0, sides.length)
      .map((sum) => sum.toString(16).padStart(8, '0')),
    difference: difference
      ? { offset: difference.from, message: describe(pair, difference) }
      : null,
  }
}

function describe({ sides, by }: Pair, { from, to, counts, unreadable }: Difference): string {
  const [left, right] = [NAMES[sides[0]], NAMES[sides[1]]]
  if (unreadable !== undefined) return `${NAMES[sides[unreadable]]} cannot be read there`
  if (to - from > 1) return `${left} and ${right} differed between it and ${to}, which are now gone`
  if (by === 'live rows' && counts[1] <= 1) {
    return counts[0] === 0
      ? "its row is live in the table, and is not its key's latest"
      : "it is its key's latest, and has no live row in the table"
  }
  if (counts[0] === counts[1]) {
    return by === 'records'
      ? `${left} and ${right} have different records`
      : "the table's row differs from the log's record"
  }
  if (counts[1] > 1) return `${right} has it ${counts[1]} times`
  if (counts[0] > 1) return `${left} has it ${counts[0]} times`
  return counts[0] === 0 ? `${left} lacks it, and ${right} has it` : `${right} lacks it`
}
