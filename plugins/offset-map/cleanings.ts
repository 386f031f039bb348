// What key compaction keeps in the map: how far each log is clean, and the swap of a cleaned file.
import { randomUUID } from 'node:crypto'
import { type Selectable, sql } from 'kysely'
import type { Database, Transaction } from '../../runtime/services.ts'
import { bulkRows } from '../../runtime/sql/portable.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { appendChange, lockChangeLog, nextSequence } from './change-log.ts'
import { type MapContext, tablesOf } from './context.ts'
import { FILE_IS_IN_LOG } from './drops.ts'
import { dateFile, fileIsCommitted, insertFile, leaveTable, readFiles } from './files.ts'
import { recordLineage } from './merges.ts'
import { dropExtentReferences } from './objects.ts'
import { requestReview } from './reviews.ts'
import type { Cleaned, CleaningProgress, CleaningView } from './service.ts'
import { deleteExtents, insertSpans } from './swap.ts'
import type { Tables } from './tables.ts'

const PROGRESS_VERSION = 1
const NO_PROGRESS: CleaningProgress = { cleanedTo: [], cleanedMs: 0, isCut: false, horizons: [] }

function encodeProgress(progress: CleaningProgress): string {
  return JSON.stringify({ version: PROGRESS_VERSION, ...progress })
}

function decodeProgress(text: string): CleaningProgress {
  const { version, ...progress }: CleaningProgress & { version: number } = JSON.parse(text)
  if (version === PROGRESS_VERSION) return progress
  const message = `A newer worker wrote a cleaning's progress in version ${version}. Upgrade this one.`
  throw new IcebridgeError('conflict', message)
}

export async function readCleaningView(database: Database, topicId: string): Promise<CleaningView> {
  const stored = await tablesOf(database.sql)
    .selectFrom('log_cleanings')
    .select('progress')
    .where('topic_id', '=', topicId)
    .executeTakeFirst()
  const progress = stored && decodeProgress(stored.progress)
  const partitions = await tablesOf(database.sql)
    .selectFrom('log_partitions')
    .select('partition_index')
    .where('topic_id', '=', topicId)
    .execute()
  const given = partitions.map(({ partition_index: part }) => ({
    part,
    upto: progress?.cleanedTo[Number(part)] ?? 0,
  }))
  type Row = Selectable<Tables['log_files']> & { dirty_bytes: bigint | null; is_in_log: bigint }
  // A merge can join clean rows and dirty ones in an extent. The dirty ones have few gaps.
  const { rows } = await sql<Row>`
    select f.*, d.dirty_bytes, case when ${FILE_IS_IN_LOG} then 1 else 0 end as is_in_log
    from log_files as f join log_objects as o on o.object_key = f.object_key left join (
      select e.object_key, cast(sum(case when e.row_count <= e.end_offset - given.upto
        then e.log_bytes else e.log_bytes * (e.end_offset - given.upto) / e.row_count
        end) as bigint) as dirty_bytes
      from ${bulkRows(database.dialect, 'given', { part: 'bigint', upto: 'bigint' }, given)}
      cross join log_extents as e
      where e.topic_id = ${topicId} and e.partition_index = given.part
        and e.end_offset > given.upto and e.row_count > 0
      group by e.object_key
    ) as d on d.object_key = f.object_key
    where f.topic_id = ${topicId} and o.extent_count > 0
    order by f.first_sequence`.execute(database.sql)
  const files = rows.map((row) => ({
    key: row.object_key,
    rowCount: Number(row.row_count),
    logBytes: Number(row.log_bytes),
    dirtyBytes: row.dirty_bytes === null ? 0 : Math.max(1, Number(row.dirty_bytes)),
    earliestMs: Number(row.earliest_ms),
    latestMs: Number(row.newest_ms),
    isInLog: Number(row.is_in_log) === 1,
    hasLeftTable: row.left_table === 1n,
  }))
  return { progress, files }
}

export function beginCleaning(database: Database, topicId: string): Promise<string> {
  const pass = randomUUID()
  return database.transaction(async (transaction) => {
    await lockChangeLog(transaction, topicId)
    await tablesOf(transaction)
      .insertInto('log_cleanings')
      .values({ topic_id: topicId, pass, progress: encodeProgress(NO_PROGRESS) })
      .onConflict((conflict) => conflict.column('topic_id').doUpdateSet({ pass }))
      .execute()
    return pass
  })
}

export async function finishCleaning(
  database: Database,
  topicId: string,
  pass: string,
  progress: CleaningProgress,
): Promise<void> {
  await tablesOf(database.sql)
    .updateTable('log_cleanings')
    .set({ progress: encodeProgress(progress) })
    .where((row) => row.and({ topic_id: topicId, pass }))
    .execute()
}

/** Under the change log's lock. A file that the table has let go has a successor outside it too. */
export function swapCleaned(context: MapContext, cleaned: Cleaned): Promise<boolean> {
  const { database } = context
  const { topicId, replaced, successor } = cleaned
  const references = replaced.map(({ objectKey }) => objectKey)
  const keys = [...new Set(references)]
  return database.transaction(async (transaction) => {
    await lockChangeLog(transaction, topicId)
    if (!(await isWhole(transaction, keys, replaced.length))) {
      return successor !== undefined && fileIsCommitted(transaction, successor.file.key)
    }
    if (successor) {
      const { file, spans } = successor
      if (!(await insertFile(context, transaction, topicId, file, spans.length))) return false
    }
    const removedRows = await deleteExtents(context, transaction, cleaned)
    if (successor) {
      const swap = { topicId, replaced, ...successor }
      await insertSpans(context, transaction, swap, removedRows)
      await dateFile(transaction, successor.file.key)
      await recordLineage(database, transaction, swap, 0n)
    }
    const added = successor ? [successor.file] : []
    if (await leaveTable(database, transaction, keys)) {
      const removed = await readFiles(database, transaction, keys)
      const sequence = await nextSequence(transaction, topicId)
      const change = { sequence, added, removed, sourceOffsets: new Map() }
      await appendChange(transaction, topicId, change)
    } else if (successor) {
      await keepOutOfTable(transaction, successor.file.key)
    }
    await dropExtentReferences(database, transaction, topicId, references)
    await requestReview(transaction, topicId)
    return true
  })
}

/** Whether this is one file, with exactly so many extents. They only ever go all together. */
async function isWhole(
  transaction: Transaction,
  [key, ...others]: readonly string[],
  extentCount: number,
): Promise<boolean> {
  if (key === undefined || others.length > 0) return false
  const row = await tablesOf(transaction)
    .selectFrom('log_objects')
    .select('extent_count')
    .where('object_key', '=', key)
    .executeTakeFirst()
  return row?.extent_count === BigInt(extentCount)
}

async function keepOutOfTable(transaction: Transaction, key: string): Promise<void> {
  await sql`update log_files set left_table = 1 where object_key = ${key}`.execute(transaction)
  await sql`update log_objects set in_table = 0 where object_key = ${key}`.execute(transaction)
}
