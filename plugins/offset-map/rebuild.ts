// Replaces all that the map says about one topic by what a recovery has found in the store.
import { sql } from 'kysely'
import type { Transaction } from '../../runtime/services.ts'
import { appendChange, lockChangeLog, nextSequence } from './change-log.ts'
import { type MapContext, tablesOf } from './context.ts'
import { dateFile, insertFile } from './files.ts'
import { recordLineage } from './merges.ts'
import { dropExtentReferences, isAmong } from './objects.ts'
import { addPartitions } from './partitions.ts'
import { TRANSACTIONS_TAG } from './producer-state.ts'
import { writePartition } from './rebuild-partition.ts'
import { requestReview } from './reviews.ts'
import { extentRow, larger } from './rows.ts'
import type { Extent, FoundFile, RebuiltLog, WalExtent } from './service.ts'
import type { Ceilings } from './tables.ts'

export async function rebuild(context: MapContext, log: RebuiltLog): Promise<void> {
  const { topicId, files, partitions } = log
  await context.database.transaction(async (transaction) => {
    await clear(context, transaction, log)
    await addPartitions(context, transaction, topicId, partitions.length)
    const ceilings = new Map<number, Ceilings>()
    const insert = async (extents: readonly Extent[], storedMs: number): Promise<void> => {
      const rows = extents.map((extent) =>
        extentRow(topicId, extent, raise(ceilings, extent, storedMs)),
      )
      await context.statements.insertExtents(transaction, rows)
    }
    for (const [index, found] of files.entries()) {
      const { file, spans, storedMs } = found
      await insertFile(context, transaction, topicId, file, spans.length)
      await insert(
        spans.map((span) => ({ ...span, kind: 'parquet', objectKey: file.key })),
        storedMs,
      )
      // Below zero, they all come before any file that the change log adds from now on.
      await enrol(context, transaction, topicId, found, BigInt(index - files.length))
    }
    const tail = partitions.flatMap(({ extents }) => extents)
    await insertWalObjects(context, transaction, tail)
    await insert(tail, Date.now())
    for (const [partition, rebuilt] of partitions.entries()) {
      await writePartition(context, transaction, topicId, partition, rebuilt, ceilings)
    }
    await requestReview(transaction, topicId)
  })
}

async function clear(
  { database }: MapContext,
  transaction: Transaction,
  { topicId, files, tableSequence }: RebuiltLog,
): Promise<void> {
  const tables = tablesOf(transaction)
  await lockChangeLog(transaction, topicId)
  const inWal = await tables
    .deleteFrom('log_extents')
    .where('topic_id', '=', topicId)
    .where('row_group', 'is', null)
    .returning('object_key')
    .execute()
  const references = inWal.map((row) => row.object_key)
  if (references.length > 0) await dropExtentReferences(database, transaction, topicId, references)
  // A file that is left without a row is one for the sweep.
  const keys = files.map(({ file }) => file.key)
  await sql`
    delete from log_objects where ${isAmong(database, keys)}
      or object_key in (select object_key from log_files where topic_id = ${topicId})`.execute(
    transaction,
  )
  for (const table of [
    'log_extents',
    'log_aborted',
    'log_files',
    'log_changes',
    'log_cleanings',
    'log_epochs',
  ] as const) {
    await tables.deleteFrom(table).where('topic_id', '=', topicId).execute()
  }
  // The backup's transactions may have ended since, and their producers have gone on unseen.
  await tables
    .deleteFrom('log_producers')
    .where('topic_id', '=', topicId)
    .where('state', 'like', `% ${TRANSACTIONS_TAG}%`)
    .execute()
  await tables
    .updateTable('log_change_counters')
    .set({ last_sequence: tableSequence })
    .where('topic_id', '=', topicId)
    .execute()
}

function raise(ceilings: Map<number, Ceilings>, extent: Extent, storedMs: number): Ceilings {
  const before = ceilings.get(extent.partition)
  const raised = {
    time_ceiling: larger(before?.time_ceiling ?? -1n, extent.maxTimestamp),
    committed_ms: larger(before?.committed_ms ?? 0n, BigInt(Math.floor(storedMs))),
  }
  ceilings.set(extent.partition, raised)
  return raised
}

/** Gives a file its age, its place among the others, and its standing with the table. */
async function enrol(
  { database }: MapContext,
  transaction: Transaction,
  topicId: string,
  { file, spans, standing }: FoundFile,
  place: bigint,
): Promise<void> {
  const tables = tablesOf(transaction)
  await dateFile(transaction, file.key)
  await recordLineage(database, transaction, { topicId, replaced: [], file, spans }, place)
  if (standing === 'held' || standing === 'expired') {
    const row = tables.updateTable('log_files').where('object_key', '=', file.key)
    await row.set({ left_table: 1n }).execute()
  }
  if (standing === 'expired') {
    const row = tables.updateTable('log_objects').where('object_key', '=', file.key)
    await row.set({ in_table: 0n }).execute()
  }
  if (standing !== 'pending') return
  await appendChange(transaction, topicId, {
    sequence: await nextSequence(transaction, topicId),
    added: [file],
    removed: [],
    sourceOffsets: new Map(spans.map(({ partition, endOffset }) => [partition, endOffset])),
  })
}

async function insertWalObjects(
  { statements }: MapContext,
  transaction: Transaction,
  extents: readonly WalExtent[],
): Promise<void> {
  const objects = new Map<string, { size_bytes: number; extent_count: number }>()
  for (const { objectKey, objectBytes } of extents) {
    const extent_count = (objects.get(objectKey)?.extent_count ?? 0) + 1
    objects.set(objectKey, { size_bytes: objectBytes, extent_count })
  }
  const fresh = { attempt: 0, in_table: 0, released_ms: null }
  const rows = [...objects].map(([object_key, counts]) => ({ object_key, ...fresh, ...counts }))
  await statements.insertObjects(transaction, rows)
}
