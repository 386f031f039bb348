// Decides which offsets each two sides should both have. No I/O.
import type { Range } from './digests.ts'
import type { RowReading } from './stored-rows.ts'

/** `sequence` stands for every offset, once. */
export type Side = 'kafka' | 'log' | 'table' | 'sequence'

export interface Pair {
  /** The same side twice is only read. */
  readonly sides: readonly [Side, Side]
  /** `found rows` passes over the offsets that the table lacks, so the table must be read first. */
  readonly by: 'records' | 'rows' | 'found rows' | 'live rows' | 'offsets' | 'repeats'
  /** The sides from which key compaction may have removed a record that the other still has. */
  readonly mayLack?: readonly Side[]
  /** By partition. None is empty. */
  readonly ranges: ReadonlyMap<number, Range>
}

export interface TableHoldings {
  readonly by: Pair['by']
  /** By partition, from where Icebridge wrote to where the table is complete. */
  readonly ranges: readonly Range[]
  /** Whether the table has had a row for every record in those ranges, and has let none go. */
  readonly isUnbroken: boolean
  /** Whether transactions or key compaction have left gaps, in which no row is due. */
  readonly hasGaps?: boolean
  /** For a copy table. */
  readonly rows?: RowReading
  /** For an upsert table whose deletes can be applied: by partition, all that its snapshot has taken. */
  readonly upserted?: readonly Range[]
}

/** By partition. A side that cannot be compared is absent. */
export interface Holdings {
  readonly log: readonly Range[]
  readonly kafka: readonly Range[] | undefined
  readonly table: TableHoldings | undefined
  readonly isCompacted?: boolean
}

/** A set of a table's offsets takes a bit for each, so 32 MB. */
export const MAX_FOUND_OFFSETS = 2 ** 28

/** By partition, the newest offsets, as many as such a set can take. */
export function newestOf(ranges: readonly Range[]): Range[] {
  const span = Math.floor(MAX_FOUND_OFFSETS / ranges.length)
  return ranges.map(({ from, to }) => ({ from: Math.max(from, to - span), to }))
}

export function pairsOf({ log, kafka, table, isCompacted }: Holdings): Pair[] {
  const cleaned = (...mayLack: Side[]): Pick<Pair, 'mayLack'> => (isCompacted ? { mayLack } : {})
  const pairs: Pair[] = [{ sides: ['log', 'log'], by: 'records', ranges: overlaps(log, log) }]
  if (kafka) {
    const ranges = overlaps(kafka, log)
    pairs.push({ sides: ['kafka', 'log'], by: 'records', ranges, ...cleaned('kafka', 'log') })
  }
  if (table) {
    // The log is read after the snapshot was taken, so it is cleaned at least as far.
    const ranges = overlaps(log, table.ranges)
    pairs.push({ sides: ['log', 'table'], by: table.by, ranges, ...cleaned('log') })
  }
  if (table?.upserted) {
    // The log has all that the snapshot has, even if it had less when it was looked at.
    const kept = log.map(({ from }) => ({ from, to: Infinity }))
    pairs.push({ sides: ['log', 'table'], by: 'live rows', ranges: overlaps(kept, table.upserted) })
  }
  if (table?.isUnbroken) {
    const trimmed = log.map(({ from }) => ({ from: 0, to: from }))
    const below = overlaps(trimmed, table.ranges)
    const newest = newestOf(log.map((_, partition) => below.get(partition) ?? { from: 0, to: 0 }))
    const ranges = table.hasGaps ? overlaps(newest, newest) : below
    pairs.push({ sides: ['sequence', 'table'], by: table.hasGaps ? 'repeats' : 'offsets', ranges })
  }
  return pairs
}

function overlaps(left: readonly Range[], right: readonly Range[]): Map<number, Range> {
  const ranges = new Map<number, Range>()
  for (const [partition, range] of left.entries()) {
    const from = Math.max(range.from, right[partition]?.from ?? 0)
    const to = Math.min(range.to, right[partition]?.to ?? 0)
    if (from < to) ranges.set(partition, { from, to })
  }
  return ranges
}
