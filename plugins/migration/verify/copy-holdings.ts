// Decides how a copy table is compared with the log, and says what that leaves out.
import { unfilledFields } from './copied-rows.ts'
import type { Range } from './digests.ts'
import { MAX_FOUND_OFFSETS, newestOf, type TableHoldings } from './pairs.ts'
import type { Reading } from './reading.ts'
import type { RowReading } from './stored-rows.ts'
import type { TableSide } from './table-side.ts'
import type { TableFile } from './thread.ts'

const MAX_NAMED_COLUMNS = 20
const NOTES = {
  deletes:
    'The table has delete files that verify cannot apply. Each row in its data files was compared with its record. Not checked: which rows are live, or that none is missing.',
  upsert:
    'Live rows were not checked for a key that has a null in it, or that occurs in several partitions.',
  newest: `Only the newest ${MAX_FOUND_OFFSETS} offsets, shared among the partitions, had their values compared.`,
  trimmed: "The values of rows below the log's start were not compared: their records are gone.",
}

interface Reach {
  readonly log: readonly Range[]
  /** By partition, where the table is complete. */
  readonly ends: readonly number[]
  /** Whether no setting lets a record be skipped. */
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
  const isKeyed = deletesOnlyBy(rows.plan.keyFieldIds, side)
  notes.push(isKeyed ? NOTES.upsert : NOTES.deletes)
  const newest = newestOf(ranges)
  const isCut = newest.some(({ from }, at) => from > Math.max(ranges[at]?.from ?? 0, logStart(at)))
  if (isCut) notes.push(NOTES.newest)
  const upserted = ranges.map(({ from }, at) => ({ from, to: Number(rows.plan.from.get(at) ?? 0) }))
  return { by: 'found rows', ranges: newest, isUnbroken: false, rows, ...(isKeyed && { upserted }) }
}

function deletesOnlyBy(keyIds: readonly number[] | undefined, { files }: TableSide): boolean {
  const spelled = (ids: readonly number[] = []): string => [...new Set(ids)].sort().join()
  const isByKey = ({ kind, equalityIds }: TableFile): boolean =>
    kind !== 'deletes' || spelled(equalityIds) === spelled(keyIds)
  return keyIds !== undefined && files.every(isByKey)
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
