// Decides which offsets each two sides should both have. No I/O.
import type { Range } from './digests.ts'
import type { RowReading } from './stored-rows.ts'

/** `sequence` stands for every offset, once. */
export type Side = 'kafka' | 'log' | 'table' | 'sequence'

export interface Pair {
  /** The same side twice is only read. */
  readonly sides: readonly [Side, Side]
  /** `found rows` passes over the offsets that the table lacks, so the table must be read first. */
  readonly by: 'records' | 'rows' | 'found rows' | 'live rows' | 'offsets'
  /** By partition. None is empty. */
  readonly ranges: ReadonlyMap<number, Range>
}

export interface TableHoldings {
  readonly by: Pair['by']
  /** By partition, from where Icebridge wrote to where the table is complete. */
  readonly ranges: readonly Range[]
  /** Whether every offset in those ranges once had a record, and the table has let none go. */
  readonly isUnbroken: boolean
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
}

export function pairsOf({ log, kafka, table }: Holdings): Pair[] {
  const pairs: Pair[] = [{ sides: ['log', 'log'], by: 'records', ranges: overlaps(log, log) }]
  if (kafka) pairs.push({ sides: ['kafka', 'log'], by: 'records', ranges: overlaps(kafka, log) })
  if (table) {
    pairs.push({ sides: ['log', 'table'], by: table.by, ranges: overlaps(log, table.ranges) })
  }
  if (table?.upserted) {
    // The log has all that the snapshot has, even if it had less when it was looked at.
    const kept = log.map(({ from }) => ({ from, to: Infinity }))
    pairs.push({ sides: ['log', 'table'], by: 'live rows', ranges: overlaps(kept, table.upserted) })
  }
  if (table?.isUnbroken) {
    const trimmed = log.map(({ from }) => ({ from: 0, to: from }))
    const ranges = overlaps(trimmed, table.ranges)
    pairs.push({ sides: ['sequence', 'table'], by: 'offsets', ranges })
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
