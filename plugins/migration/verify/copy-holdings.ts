// Decides how a copy table is compared with the log, and says what that leaves out.
import { unfilledFields } from './copied-rows.ts'
import type { Range } from './digests.ts'
import type { TableHoldings } from './pairs.ts'
import type { Reading } from './reading.ts'
import type { RowReading } from './stored-rows.ts'
import type { TableSide } from './table-side.ts'

/** A comparison by found rows takes a bit for each, so 32 MB. */
const MAX_FOUND_OFFSETS = 2 ** 28
const MAX_NAMED_COLUMNS = 20
const NOTES = {
  found:
    'The table takes upserts or has delete files, which verify does not apply. Each row in its data files was compared with its record. Not checked: that no row is missing, and that the live rows are the latest of each key.',
  newest: `Only the newest ${MAX_FOUND_OFFSETS} offsets, shared among the partitions, were compared with the table.`,
  trimmed: "The values of rows below the log's start were not compared: their records are gone.",
}

interface Reach {
  readonly log: readonly Range[]
  /** By partition, where the table is complete. */
  readonly ends: readonly number[]
  /** Whether every offset once had a record. */
  readonly isWhole: boolean
}

/** Adds to `notes` what it leaves out. */
export async function copyHoldings(
  reading: Reading,
  side: TableSide,
  { log, ends, isWhole }: Reach,
  notes: string[],
): Promise<TableHoldings> {
  const { topic, copyTables } = reading
  const rows = await rowReading(reading, side, notes)
  const firstOffsets = await copyTables.firstOffsets(topic)
  const ranges = ends.map((to, at) => ({ from: Number(firstOffsets.get(at) ?? 0), to }))
  const logStart = (partition: number): number => log[partition]?.from ?? 0
  if (ranges.some(({ from }, at) => from < logStart(at))) notes.push(NOTES.trimmed)
  if (!rows.plan.keyFieldIds && !side.hasDeletes()) {
    return { by: 'rows', ranges, isUnbroken: isWhole, rows }
  }
  notes.push(NOTES.found)
  const span = Math.floor(MAX_FOUND_OFFSETS / ranges.length)
  const isCut = ranges.some(({ from, to }, at) => to - Math.max(from, logStart(at)) > span)
  if (isCut) notes.push(NOTES.newest)
  const newest = ranges.map(({ from, to }) => ({ from: Math.max(from, to - span), to }))
  return { by: 'found rows', ranges: newest, isUnbroken: false, rows }
}

async function rowReading(
  { topic, copyTables, parquet, salt }: Reading,
  { metadata, ids }: TableSide,
  notes: string[],
): Promise<RowReading> {
  const plan = copyTables.planOf(topic, metadata)
  const unfilled = unfilledFields(plan, (await parquet.columns(topic.id)).columns)
  if (unfilled.size > 0) {
    const named = [...unfilled.values()].slice(0, MAX_NAMED_COLUMNS).join(', ')
    const more = unfilled.size > MAX_NAMED_COLUMNS ? ' and more' : ''
    notes.push(`The topic does not fill these columns, so they were not compared: ${named}${more}.`)
  }
  // A row's place is compared as such, and is in every part of a row group that is read.
  return { plan, salt, ids, skippedIds: new Set([...unfilled.keys(), ids.partition, ids.offset]) }
}
