// Replaces extents by the rows of a Parquet file: WAL extents in a compaction, files in a merge.
import { sql } from 'kysely'
import type { Transaction } from '../../runtime/services.ts'
import { bulkRows } from '../../runtime/sql/portable.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { RowFaults } from '../../schemas/rows/value-writer.ts'
import { samePartition } from './bulk-statement.ts'
import { appendChange, nextSequence } from './change-log.ts'
import { type MapContext, tablesOf } from './context.ts'
import { dateFile, fileIsCommitted, insertFile, leaveTable, readFiles } from './files.ts'
import { recordLineage } from './merges.ts'
import { dropExtentReferences } from './objects.ts'
import { addRowFaults } from './row-faults.ts'
import { extentRow, keyRow } from './rows.ts'
import type { DataFile, Extent, RowSpan } from './service.ts'
import type { Ceilings } from './tables.ts'
import { pruneAborted } from './transactions.ts'

export interface Swap {
  readonly topicId: string
  readonly replaced: readonly Extent[]
  readonly file: DataFile
  readonly spans: readonly RowSpan[]
  readonly faults?: RowFaults | undefined
}

type Removal = Pick<Swap, 'topicId' | 'replaced'>
type RemovedRow = Ceilings & { partition_index: bigint; end_offset: bigint }

/** Thrown to roll the transaction back, with the answer for the caller. */
class NothingToDo extends Error {
  readonly swapped: boolean

  constructor(swapped: boolean) {
    super('The swap changes nothing')
    this.swapped = swapped
  }
}

export async function swap(context: MapContext, request: Swap): Promise<boolean> {
  try {
    await context.database.transaction((transaction) => applySwap(context, transaction, request))
    return true
  } catch (error) {
    if (error instanceof NothingToDo) return error.swapped
    throw error
  }
}

async function applySwap(
  context: MapContext,
  transaction: Transaction,
  request: Swap,
): Promise<void> {
  const { topicId, replaced, file, spans } = request
  const sequence = await nextSequence(transaction, topicId)
  if (!(await insertFile(context, transaction, topicId, file, spans.length))) {
    throw new NothingToDo(await fileIsCommitted(transaction, file.key))
  }
  const removedRows = await deleteExtents(context, transaction, request)
  if (removedRows.length !== replaced.length) throw new NothingToDo(false)
  const merged = replaced.filter(({ kind }) => kind === 'parquet').map(({ objectKey }) => objectKey)
  // Merging a file that the table's retention has removed would bring its rows back.
  if (!(await leaveTable(context.database, transaction, merged))) throw new NothingToDo(false)
  await insertSpans(context, transaction, request, removedRows)
  await dateFile(transaction, file.key)
  await recordLineage(context.database, transaction, request, sequence)
  if (request.faults) await addRowFaults(transaction, topicId, request.faults)

  // Producers wait from here on, so the bulk of the work came first.
  const sourceOffsets = await advanceCompaction(context, transaction, request)
  const keys = replaced.map(({ objectKey }) => objectKey)
  const emptied = await dropExtentReferences(context.database, transaction, topicId, keys)
  if (!merged.every((key) => emptied.has(key))) {
    throw new IcebridgeError('invalid', 'A merge must replace whole files, or rows would repeat.')
  }
  const removed = await readFiles(context.database, transaction, merged)
  await appendChange(transaction, topicId, { sequence, added: [file], removed, sourceOffsets })
}

export async function deleteExtents(
  { database }: MapContext,
  transaction: Transaction,
  { topicId, replaced }: Removal,
): Promise<RemovedRow[]> {
  const columns = { topic: 'text', part: 'bigint', upto: 'bigint', object: 'text' } as const
  const given = replaced.map(({ partition, endOffset, objectKey }) => ({
    topic: topicId,
    part: partition,
    upto: endOffset,
    object: objectKey,
  }))
  const { rows } = await sql<RemovedRow>`
    delete from log_extents
    where (topic_id, partition_index, end_offset, object_key) in (
      select topic, part, upto, object from ${bulkRows(database.dialect, 'given', columns, given)})
    returning partition_index, end_offset, time_ceiling, committed_ms`.execute(transaction)
  return rows
}

/** A span takes over the ceilings of the extent in which it ends, so they still never fall. */
export async function insertSpans(
  { statements }: MapContext,
  transaction: Transaction,
  { topicId, file, spans }: Swap,
  removed: RemovedRow[],
): Promise<void> {
  const byPartition = new Map<number, RemovedRow[]>()
  for (const row of removed.sort((left, right) => Number(left.end_offset - right.end_offset))) {
    const rows = byPartition.get(Number(row.partition_index)) ?? []
    byPartition.set(Number(row.partition_index), rows)
    rows.push(row)
  }
  const rows = spans.map((span) => {
    const source = byPartition.get(span.partition)?.find((row) => row.end_offset >= span.endOffset)
    if (source === undefined) {
      throw new IcebridgeError('invalid', `${file.key} has rows beyond the extents it replaces.`)
    }
    return extentRow(topicId, { ...span, kind: 'parquet', objectKey: file.key }, source)
  })
  await statements.insertExtents(transaction, rows)
}

/** Moves `compacted_to` up to the first extent still in the WAL, and returns the new values. */
export async function advanceCompaction(
  { statements }: MapContext,
  transaction: Transaction,
  { topicId, replaced }: Removal,
): Promise<Map<number, bigint>> {
  const inWal = replaced.filter(({ kind }) => kind === 'wal')
  const partitions = [...new Set(inWal.map(({ partition }) => partition))]
  if (partitions.length === 0) return new Map()
  const keys = partitions.map((partition) => keyRow({ topicId, partition }))
  const locked = await statements.lockPartitions(transaction, keys)
  const rows = await tablesOf(transaction)
    .selectFrom('log_partitions as p')
    .select([
      'partition_index',
      sql<bigint>`coalesce((
        select e.first_offset from log_extents as e
        where ${samePartition('e', 'p')} and e.end_offset > p.compacted_to and e.row_group is null
        order by e.end_offset limit 1), p.high_watermark)`.as('wal_start'),
    ])
    .where('topic_id', '=', topicId)
    .execute()
  const walStarts = new Map(rows.map((row) => [Number(row.partition_index), row.wal_start]))
  if (inWal.some(({ partition, endOffset }) => (walStarts.get(partition) ?? 0n) < endOffset)) {
    throw new IcebridgeError('invalid', "A swap must take a partition's oldest WAL extents first.")
  }
  const moved = locked.map((row) => ({
    ...row,
    compacted_to: walStarts.get(Number(row.partition_index)) ?? row.compacted_to,
  }))
  await statements.updatePartitions(transaction, moved)
  await pruneAborted(transaction, locked)
  return new Map(moved.map((row) => [Number(row.partition_index), row.compacted_to]))
}
