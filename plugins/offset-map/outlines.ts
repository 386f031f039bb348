// Reads what a recovery needs to know of the map: bounds, WAL extents and settled uploads.
import { sql } from 'kysely'
import type { Database } from '../../runtime/services.ts'
import { bulkRows } from '../../runtime/sql/portable.ts'
import { isCompacted, type Topic } from '../topics/service.ts'
import { samePartition } from './bulk-statement.ts'
import { tablesOf } from './context.ts'
import { isAmong } from './objects.ts'
import { toBounds, toExtent, toKey } from './rows.ts'
import { type EpochStart, nameOf, type Outline, type WalExtent } from './service.ts'

const COMPACTED_MS = sql<bigint | null>`case when p.compacted_to = p.high_watermark
  then p.committed_ms else (
    select e.committed_ms from log_extents as e
    where ${samePartition('e', 'p')} and e.end_offset <= p.compacted_to
    order by e.end_offset desc limit 1) end`

/** By topic id, then by partition number. */
export async function readOutlines(
  database: Database,
  topicId: string | undefined,
): Promise<Map<string, Outline[]>> {
  const tables = tablesOf(database.sql)
  const isWanted = topicId === undefined ? sql<boolean>`true` : sql<boolean>`topic_id = ${topicId}`
  const partitions = await tables
    .selectFrom('log_partitions as p')
    .selectAll()
    .select(COMPACTED_MS.as('compacted_ms'))
    .where(isWanted)
    .orderBy('partition_index')
    .execute()
  const starts = tables.selectFrom('log_epochs').selectAll().where(isWanted).orderBy('leader_epoch')
  const histories = new Map<string, EpochStart[]>()
  for (const row of await starts.execute()) {
    const history = histories.get(nameOf(toKey(row))) ?? []
    histories.set(nameOf(toKey(row)), history)
    history.push({ leaderEpoch: Number(row.leader_epoch), startOffset: row.start_offset })
  }
  const outlines = new Map<string, Outline[]>()
  for (const row of partitions) {
    const { logStart, highWatermark, compactedTo } = toBounds(row)
    const ofTopic = outlines.get(row.topic_id) ?? []
    outlines.set(row.topic_id, ofTopic)
    ofTopic.push({
      logStart,
      highWatermark,
      compactedTo,
      epochs: histories.get(nameOf(toKey(row))) ?? [],
      compactedMs: Number(row.compacted_ms ?? 0),
      markerCursor: row.marker_cursor,
      longestTransaction: row.longest_transaction,
    })
  }
  return outlines
}

export async function readCleanableFiles(
  database: Database,
  topics: readonly Topic[],
): Promise<Map<string, string[]>> {
  const given = topics.map((topic) => ({ topic: topic.id, compacted: Number(isCompacted(topic)) }))
  const { rows } = await sql<{ topic: string; object_key: string | null }>`
    select given.topic, f.object_key
    from ${bulkRows(database.dialect, 'given', { topic: 'text', compacted: 'bigint' }, given)}
    left join log_files as f on f.topic_id = given.topic and exists (
      select 1 from log_objects as o where o.object_key = f.object_key and o.extent_count > 0)
    where given.compacted = 1 or given.topic in (select topic_id from log_cleanings)`.execute(
    database.sql,
  )
  const files = new Map<string, string[]>()
  for (const { topic, object_key: key } of rows) {
    const keys = files.get(topic) ?? []
    files.set(topic, keys)
    if (key !== null) keys.push(key)
  }
  return files
}

export async function readAllWalExtents(database: Database, topicId: string): Promise<WalExtent[]> {
  const rows = await tablesOf(database.sql)
    .selectFrom('log_extents')
    .selectAll()
    .where('topic_id', '=', topicId)
    .where('row_group', 'is', null)
    .execute()
  return rows.map(toExtent).filter((extent) => extent.kind === 'wal')
}

export async function readKnownObjects(
  database: Database,
  keys: readonly string[],
): Promise<string[]> {
  const rows = await tablesOf(database.sql)
    .selectFrom('log_objects')
    .select('object_key')
    .where(isAmong(database, keys))
    .execute()
  return rows.map((row) => row.object_key)
}
