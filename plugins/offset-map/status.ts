// The fields that the offset map adds to a topic's status.
import { type AliasedRawBuilder, sql } from 'kysely'
import type { Database } from '../../runtime/services.ts'
import { bulkRows } from '../../runtime/sql/portable.ts'
import type { Reporter } from '../topics/service.ts'
import { FILE_IS_IN_LOG } from './drops.ts'
import { isAmong } from './objects.ts'
import { toBounds } from './rows.ts'
import type { Bounds, OffsetMap } from './service.ts'
import type { BoundsRow } from './tables.ts'

type FileCounts = Record<'count' | 'bytes' | 'in_log' | 'only_in_table', bigint | null>
type ReleasedBytes = Record<'waiting' | 'undeletable', bigint | null>

/** The table `wanted`, of the column `id`. */
function wanted(
  { dialect }: Database,
  topicIds: readonly string[],
): AliasedRawBuilder<{ id: string }, 'wanted'> {
  return bulkRows(
    dialect,
    'wanted',
    { id: 'text' },
    topicIds.map((id) => ({ id })),
  )
}

export async function readBoundsOfAll(
  database: Database,
  topicIds: readonly string[],
): Promise<Map<string, Bounds[]>> {
  const { rows } = await sql<BoundsRow & { topic_id: string }>`
    select p.* from ${wanted(database, topicIds)} cross join log_partitions as p
    where p.topic_id = wanted.id order by p.partition_index`.execute(database.sql)
  const bounds = new Map(rows.map((row): [string, Bounds[]] => [row.topic_id, []]))
  for (const row of rows) bounds.get(row.topic_id)?.push(toBounds(row))
  return bounds
}

async function countFiles(
  database: Database,
  topicIds: readonly string[],
): Promise<Map<string, FileCounts>> {
  const { rows } = await sql<FileCounts & { topic_id: string }>`
    select topic_id, count(*) as count, sum(size_bytes) as bytes,
      sum(size_bytes) filter (where is_in_log) as in_log,
      sum(size_bytes) filter (where is_in_table and not is_in_log) as only_in_table
    from (
      select f.topic_id, f.size_bytes, ${FILE_IS_IN_LOG} as is_in_log,
        f.left_table = 0 and o.in_table = 1 as is_in_table
      from ${wanted(database, topicIds)} cross join log_files as f cross join log_objects as o
      where f.topic_id = wanted.id and o.object_key = f.object_key
    ) as files group by topic_id`.execute(database.sql)
  return new Map(rows.map((row) => [row.topic_id, row]))
}

async function countReleased(database: Database): Promise<Map<string | null, ReleasedBytes>> {
  const { rows } = await sql<ReleasedBytes & { last_topic_id: string | null }>`
    select last_topic_id,
      sum(size_bytes) filter (where refused = 0) as waiting,
      sum(size_bytes) filter (where refused = 1) as undeletable
    from log_objects where released_ms is not null group by last_topic_id`.execute(database.sql)
  return new Map(rows.map((row) => [row.last_topic_id, row]))
}

export async function unreleasedBytes(
  database: Database,
  topicIds: readonly string[],
  keys: readonly string[],
): Promise<Map<string, [number, number]>> {
  const { rows } = await sql<{ topic_id: string; among: bigint | null; total: bigint }>`
    select topic_id, sum(size_bytes) filter (where ${isAmong(database, keys)}) as among,
      sum(size_bytes) as total
    from (
      select f.topic_id, f.object_key, f.size_bytes
      from ${wanted(database, topicIds)} cross join log_files as f cross join log_objects as o
      where f.topic_id = wanted.id and o.object_key = f.object_key
        and f.left_table = 1 and o.in_table = 1 and not ${FILE_IS_IN_LOG}
    ) as files group by topic_id`.execute(database.sql)
  return new Map(
    rows.map((row) => {
      const among = Number(row.among ?? 0)
      return [row.topic_id, [among, Number(row.total) - among]]
    }),
  )
}

export function statusReporter(database: Database, map: OffsetMap): Reporter {
  return async (topics) => {
    const ids = topics.map(({ id }) => id)
    const backlogs = new Map((await map.backlog()).map((entry) => [entry.topicId, entry]))
    const released = await countReleased(database)
    const allFiles = await countFiles(database, ids)
    const allBounds = await map.boundsOfAll(ids)
    const nowMs = Date.now()
    const fields = new Map<string, Record<string, unknown>>()
    for (const id of ids) {
      const { walBytes = 0, oldestCommitMs = nowMs } = backlogs.get(id) ?? {}
      const files = allFiles.get(id)
      const bounds = allBounds.get(id) ?? []
      fields.set(id, {
        wal_bytes: walBytes,
        compaction_backlog_ms: Math.max(nowMs - oldestCommitMs, 0),
        parquet_bytes: Number(files?.bytes ?? 0),
        parquet_files: Number(files?.count ?? 0),
        held_in_log_bytes: Number(files?.in_log ?? 0),
        held_only_in_table_bytes: Number(files?.only_in_table ?? 0),
        held_for_compaction_bytes: walBytes,
        held_for_grace_period_bytes: Number(released.get(id)?.waiting ?? 0),
        held_undeletable_bytes: Number(released.get(id)?.undeletable ?? 0),
        offsets: bounds.map(({ logStart, highWatermark, compactedTo }, partition) => ({
          partition,
          log_start: logStart,
          high_watermark: highWatermark,
          compacted_to: compactedTo,
        })),
      })
    }
    return fields
  }
}
