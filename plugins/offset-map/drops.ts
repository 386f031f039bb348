// Drops the extents that nobody needs. Each drop holds the change log's lock, as a swap does, so a
// compaction or a merge either comes first or finds its extents gone.
import { type RawBuilder, sql } from 'kysely'
import type { Transaction } from '../../runtime/services.ts'
import { bulkRows, rowLock } from '../../runtime/sql/portable.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { Topic } from '../topics/service.ts'
import { samePartition } from './bulk-statement.ts'
import { lockChangeLog } from './change-log.ts'
import { type MapContext, tablesOf } from './context.ts'
import { LOG_IS_HELD } from './holds.ts'
import { dropExtentReferences, isAmong } from './objects.ts'
import { review } from './reviews.ts'
import { toExtent } from './rows.ts'
import type { Extent, WalExtent } from './service.ts'
import { advanceCompaction, deleteExtents } from './swap.ts'
import type { ExtentRow } from './tables.ts'

const MAX_FILES_AT_ONCE = 100
const MAX_EXTENTS_AT_ONCE = 5000

/** Whether a consumer can still fetch from the file `f`. */
export const FILE_IS_IN_LOG = sql<boolean>`exists (
  select 1 from log_extents as e cross join log_partitions as p
  where e.object_key = f.object_key and e.row_group is not null
    and ${samePartition('e', 'p')} and e.end_offset > p.log_start)`

/** Runs `page` in one short transaction after another, for as long as it says that more is left. */
async function inPages(
  { database, signal }: MapContext,
  topicId: string,
  page: (transaction: Transaction) => Promise<boolean>,
): Promise<void> {
  for (let more = true; more; ) {
    signal.throwIfAborted()
    more = await database.transaction(async (transaction) => {
      await lockChangeLog(transaction, topicId)
      return page(transaction)
    })
  }
}

/** `condition` may refer to the file `f` and to its object `o`. */
function dropFiles(
  context: MapContext,
  topicId: string,
  condition: RawBuilder<boolean>,
): Promise<void> {
  const { database } = context
  return inPages(context, topicId, async (transaction) => {
    const files = await sql<{ object_key: string }>`
      select f.object_key from log_files as f cross join log_objects as o
      where f.topic_id = ${topicId} and o.object_key = f.object_key and o.extent_count > 0
        and ${condition}
      limit ${MAX_FILES_AT_ONCE}`.execute(transaction)
    const keys = files.rows.map((row) => row.object_key)
    if (keys.length === 0) return false
    const extents = await sql<{ object_key: string }>`
      delete from log_extents where ${isAmong(database, keys)} and row_group is not null
      returning object_key`.execute(transaction)
    const references = extents.rows.map((row) => row.object_key)
    await dropExtentReferences(database, transaction, topicId, references)
    return keys.length === MAX_FILES_AT_ONCE
  })
}

/** A file that only the table needs keeps its extents, so that it can still be merged. */
export function dropUnneededFiles(context: MapContext, topicId: string): Promise<void> {
  const isUnneeded = sql<boolean>`
    (f.left_table = 1 or o.in_table = 0) and not ${FILE_IS_IN_LOG} and not ${LOG_IS_HELD}`
  return review(context.database, topicId, () => dropFiles(context, topicId, isUnneeded))
}

export function discardTrimmedWal(context: MapContext, topicId: string): Promise<void> {
  return inPages(context, topicId, async (transaction) => {
    const { rows } = await sql<ExtentRow>`
      select e.* from log_partitions as p cross join log_extents as e
      where p.topic_id = ${topicId} and ${samePartition('e', 'p')}
        and e.end_offset > p.compacted_to and e.end_offset <= p.log_start
      order by e.partition_index, e.end_offset limit ${MAX_EXTENTS_AT_ONCE}`.execute(transaction)
    if (rows.length === 0) return false
    await dropWal(context, transaction, topicId, rows.map(toExtent))
    return rows.length === MAX_EXTENTS_AT_ONCE
  })
}

export function discardWal(
  context: MapContext,
  topicId: string,
  extents: readonly WalExtent[],
): Promise<boolean> {
  const { database } = context
  const columns = { part: 'bigint', upto: 'bigint', source: 'text' } as const
  const given = extents.map(({ partition, endOffset, objectKey }) => ({
    part: partition,
    upto: endOffset,
    source: objectKey,
  }))
  return database.transaction(async (transaction) => {
    await lockChangeLog(transaction, topicId)
    const { rows } = await sql`
      select 1 from ${bulkRows(database.dialect, 'given', columns, given)} cross join log_extents
      where topic_id = ${topicId} and partition_index = given.part
        and end_offset = given.upto and object_key = given.source`.execute(transaction)
    if (rows.length !== extents.length) return false
    await dropWal(context, transaction, topicId, extents)
    return true
  })
}

async function dropWal(
  context: MapContext,
  transaction: Transaction,
  topicId: string,
  replaced: readonly Extent[],
): Promise<void> {
  await deleteExtents(context, transaction, { topicId, replaced })
  await advanceCompaction(context, transaction, { topicId, replaced })
  const keys = replaced.map(({ objectKey }) => objectKey)
  await dropExtentReferences(context.database, transaction, topicId, keys)
}

export async function dropLog(
  context: MapContext,
  topicId: string,
  awaitsTable = false,
): Promise<void> {
  const isCaughtUp = sql<boolean>`not exists (select 1 from log_changes where topic_id = ${topicId})`
  await dropFiles(context, topicId, awaitsTable ? isCaughtUp : sql<boolean>`true`)
  await context.database.transaction(async (transaction) => {
    await lockChangeLog(transaction, topicId)
    const tables = tablesOf(transaction)
    const extents = tables.selectFrom('log_extents').where('topic_id', '=', topicId)
    if (await extents.select('end_offset').limit(1).executeTakeFirst()) return
    await dropPartitions(context, transaction, topicId)
  })
}

/** The topic may get a new log afterwards, so each page checks that this is still the old one. */
export async function eraseLog(
  context: MapContext,
  { id, epoch }: Pick<Topic, 'id' | 'epoch'>,
): Promise<void> {
  const { database, topics } = context
  const erasePage = async (transaction: Transaction): Promise<boolean> => {
    if ((await topics.epochsIn(transaction, [id])).get(id) !== epoch) {
      throw new IcebridgeError('conflict', 'The route changed while the log was being erased.')
    }
    await lockChangeLog(transaction, id)
    const { rows } = await sql<{ object_key: string }>`
      delete from log_extents where (topic_id, partition_index, end_offset) in (
        select topic_id, partition_index, end_offset from log_extents where topic_id = ${id}
        limit ${MAX_EXTENTS_AT_ONCE})
      returning object_key`.execute(transaction)
    const keys = rows.map((row) => row.object_key)
    if (keys.length === 0) await dropPartitions(context, transaction, id)
    else await dropExtentReferences(database, transaction, id, keys)
    return keys.length > 0
  }
  while (await database.transaction(erasePage)) context.signal.throwIfAborted()
}

async function dropPartitions(
  { database }: MapContext,
  transaction: Transaction,
  topicId: string,
): Promise<void> {
  await sql`
    select 1 from log_partitions where topic_id = ${topicId}
    order by partition_index ${rowLock(database.dialect, 'update')}`.execute(transaction)
  for (const table of [
    'log_partitions',
    'log_cleanings',
    'log_epochs',
    'log_producers',
    'log_aborted',
    'log_row_faults',
  ] as const) {
    await tablesOf(transaction).deleteFrom(table).where('topic_id', '=', topicId).execute()
  }
}
