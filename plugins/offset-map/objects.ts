// Counts who refers to each object, and says which objects may be deleted.
import { type RawBuilder, sql } from 'kysely'
import type { Database, Transaction } from '../../runtime/services.ts'
import { bulkRows, nowMs, rowLock } from '../../runtime/sql/portable.ts'
import { type MapContext, tablesOf } from './context.ts'
import { requestReview } from './reviews.ts'

/**
 * How long a deleted object's row tells a repeated commit that it went through. A later repeat is
 * refused, and a repeated swap finds its extents gone.
 */
export const REMEMBER_COMMITTED_MS = 120_000
/** A swap has no age limit, so an abandoned file is remembered for longer than a job can stall. */
const REMEMBER_ABANDONED_MS = 30 * 86_400_000

export function isAmong({ dialect }: Database, keys: readonly string[]): RawBuilder<boolean> {
  const rows = keys.map((key) => ({ key }))
  return sql`object_key in (select given.key from ${bulkRows(dialect, 'given', { key: 'text' }, rows)})`
}

/** Topics share WAL objects, so whoever changes several takes their locks in key order first. */
async function lockObjects(
  database: Database,
  transaction: Transaction,
  keys: readonly string[],
): Promise<void> {
  if (database.dialect === 'sqlite') return
  await sql`
    select 1 from log_objects where ${isAmong(database, keys)}
    order by object_key ${rowLock(database.dialect, 'update')}`.execute(transaction)
}

function changeObjects(
  database: Database,
  keys: readonly string[],
  change: (transaction: Transaction, among: RawBuilder<boolean>) => Promise<unknown>,
): Promise<void> {
  return database.transaction(async (transaction) => {
    await lockObjects(database, transaction, keys)
    await change(transaction, isAmong(database, keys))
  })
}

/** Takes one reference away for each time a key is listed. Returns the objects left with none. */
export async function dropExtentReferences(
  database: Database,
  transaction: Transaction,
  topicId: string,
  keys: readonly string[],
): Promise<Set<string>> {
  const counts = new Map<string, number>()
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1)
  await lockObjects(database, transaction, [...counts.keys()])
  const given = [...counts].map(([key, dropped]) => ({ key, dropped }))
  const { rows } = await sql<{ object_key: string; extent_count: bigint }>`
    update log_objects set
      extent_count = extent_count - given.dropped,
      last_topic_id = ${topicId},
      released_ms = case
        when extent_count = given.dropped and in_table = 0 then ${nowMs(database.dialect)} end
    from ${bulkRows(database.dialect, 'given', { key: 'text', dropped: 'bigint' }, given)}
    where object_key = given.key
    returning object_key, extent_count`.execute(transaction)
  return new Set(rows.filter((row) => row.extent_count === 0n).map((row) => row.object_key))
}

export function releaseFromTable(
  database: Database,
  topicId: string,
  keys: readonly string[],
): Promise<void> {
  return changeObjects(database, keys, async (transaction, among) => {
    await sql`
      update log_objects set
        in_table = 0,
        released_ms = case when extent_count = 0 then ${nowMs(database.dialect)} end
      where ${among} and in_table = 1 and exists (
        select 1 from log_files as f
        where f.object_key = log_objects.object_key and f.topic_id = ${topicId})`.execute(
      transaction,
    )
    await requestReview(transaction, topicId)
  })
}

export async function releaseAllFromTable(database: Database, topicId: string): Promise<void> {
  const { rows } = await sql<{ object_key: string }>`
    select f.object_key from log_files as f cross join log_objects as o
    where f.topic_id = ${topicId} and o.object_key = f.object_key and o.in_table = 1`.execute(
    database.sql,
  )
  const keys = rows.map((row) => row.object_key)
  await releaseFromTable(database, topicId, keys)
}

export async function collectable(
  database: Database,
  graceMs: number,
  limit: number,
): Promise<string[]> {
  const rows = await tablesOf(database.sql)
    .selectFrom('log_objects')
    .select('object_key')
    .where('released_ms', '<=', sql<bigint>`(select ${nowMs(database.dialect)} - ${graceMs})`)
    .orderBy('released_ms')
    .limit(limit)
    .execute()
  return rows.map((row) => row.object_key)
}

export function postpone(database: Database, keys: readonly string[]): Promise<void> {
  return changeObjects(database, keys, (transaction, among) =>
    sql`
      update log_objects set released_ms = ${nowMs(database.dialect)}, refused = 1
      where ${among} and released_ms is not null`.execute(transaction),
  )
}

export function forget(database: Database, keys: readonly string[]): Promise<void> {
  return changeObjects(database, keys, async (transaction, among) => {
    const { rows } = await sql<{ object_key: string }>`
      update log_objects set
        released_ms = null,
        remembered_until_ms = ${nowMs(database.dialect)} + case when attempt is null
          then ${sql.lit(REMEMBER_ABANDONED_MS)} else ${sql.lit(REMEMBER_COMMITTED_MS)} end
      where ${among} and released_ms is not null
      returning object_key`.execute(transaction)
    const forgotten = rows.map((row) => row.object_key)
    await sql`delete from log_files where ${isAmong(database, forgotten)}`.execute(transaction)
  })
}

export function abandon({ database }: MapContext, keys: readonly string[]): Promise<string[]> {
  const given = keys.toSorted().map((key) => ({ key }))
  return database.transaction(async (transaction) => {
    await sql`
      insert into log_objects (object_key, extent_count, in_table, released_ms)
      select given.key, 0, 0, ${nowMs(database.dialect)}
      from ${bulkRows(database.dialect, 'given', { key: 'text' }, given)} where true
      on conflict do nothing`.execute(transaction)
    const { rows } = await sql<{ object_key: string }>`
      select object_key from log_objects
      where ${isAmong(database, keys)} and attempt is null`.execute(transaction)
    return rows.map((row) => row.object_key)
  })
}

/** Drops the rows of objects that were deleted long ago. */
export async function deleteForgottenObjects(database: Database): Promise<void> {
  await sql`
    delete from log_objects
    where remembered_until_ms <= (select ${nowMs(database.dialect)})`.execute(database.sql)
}
