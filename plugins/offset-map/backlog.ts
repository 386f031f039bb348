// What still lies in WAL objects. A partition's WAL extents are those that end after `compacted_to`.
import { type RawBuilder, sql } from 'kysely'
import type { Database } from '../../runtime/services.ts'
import { greatest } from '../../runtime/sql/portable.ts'
import { samePartition } from './bulk-statement.ts'
import { toExtent } from './rows.ts'
import type { Backlog, WalExtent } from './service.ts'
import type { ExtentRow } from './tables.ts'

const MAX_EXTENTS_PER_JOB = 100_000

const IN_WAL = sql`${samePartition('e', 'p')} and e.end_offset > p.compacted_to`
/** Unlike the last stable offset, this does not follow the log's start past an open transaction. */
const IS_STABLE = sql<boolean>`(p.first_open is null or e.end_offset <= p.first_open)`

interface BacklogRow {
  readonly topic_id: string
  readonly wal_bytes: bigint
  readonly oldest_ms: bigint
  readonly held_bytes: bigint
  readonly oldest_stable_ms: bigint | null
}

export async function readBacklog(database: Database): Promise<Backlog[]> {
  const { rows } = await sql<BacklogRow>`
    select topic_id, sum(wal_bytes) as wal_bytes, min(oldest_ms) as oldest_ms,
      coalesce(sum(held_bytes), 0) as held_bytes, min(oldest_stable_ms) as oldest_stable_ms
    from (
      select p.topic_id,
        (select sum(e.log_bytes) from log_extents as e where ${IN_WAL}) as wal_bytes,
        (select e.committed_ms from log_extents as e where ${IN_WAL}
          order by e.end_offset limit 1) as oldest_ms,
        (select sum(e.log_bytes) from log_extents as e
          where ${IN_WAL} and e.end_offset > p.first_open) as held_bytes,
        (select case when ${IS_STABLE} then e.committed_ms end from log_extents as e
          where ${IN_WAL} order by e.end_offset limit 1) as oldest_stable_ms
      from log_partitions as p where p.compacted_to < p.high_watermark
    ) as waiting group by topic_id`.execute(database.sql)
  return rows.map((row) => ({
    topicId: row.topic_id,
    walBytes: Number(row.wal_bytes),
    oldestCommitMs: Number(row.oldest_ms),
    stableBytes: Number(row.wal_bytes) - Number(row.held_bytes),
    oldestStableMs: row.oldest_stable_ms === null ? undefined : Number(row.oldest_stable_ms),
  }))
}

export function readWalExtents(
  database: Database,
  topicId: string,
  maxBytes: number,
  takesUndecided = false,
): Promise<WalExtent[]> {
  const isWanted = sql<boolean>`e.end_offset > p.compacted_to and ${takesUndecided ? sql`true` : IS_STABLE}`
  return readOldest(database, topicId, maxBytes, isWanted)
}

export function readUnrescued(
  database: Database,
  topicId: string,
  maxBytes: number,
  heldSinceMs?: number,
): Promise<WalExtent[]> {
  const start = greatest(database.dialect, sql.ref('p.compacted_to'), sql.ref('p.rescued_to'))
  const isHeld =
    heldSinceMs === undefined
      ? sql`true`
      : sql`e.end_offset > p.first_open and e.committed_ms <= ${BigInt(Math.floor(heldSinceMs))}`
  return readOldest(database, topicId, maxBytes, sql`e.end_offset > ${start} and ${isHeld}`)
}

/** Commit times never fall along a partition, so the oldest extents are a prefix of each. */
async function readOldest(
  database: Database,
  topicId: string,
  maxBytes: number,
  isWanted: RawBuilder<boolean>,
): Promise<WalExtent[]> {
  const oldestFirst = sql`order by e.committed_ms, e.partition_index, e.end_offset`
  const { rows } = await sql<ExtentRow>`
    select * from (
      select e.*, sum(e.log_bytes) over (${oldestFirst}) as running_bytes from (
        select e.* from log_partitions as p cross join log_extents as e
        where p.topic_id = ${topicId} and ${samePartition('e', 'p')} and ${isWanted}
        ${oldestFirst} limit ${MAX_EXTENTS_PER_JOB}
      ) as e
    ) as counted
    where running_bytes <= ${maxBytes} or running_bytes = log_bytes
    order by partition_index, end_offset`.execute(database.sql)
  return rows.map(toExtent).filter((extent) => extent.kind === 'wal')
}
