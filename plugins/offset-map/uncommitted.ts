// Finds the transactions whose records in the WAL must reach no file and no comparison.
import { sql } from 'kysely'
import type { Database } from '../../runtime/services.ts'
import { bulkRows } from '../../runtime/sql/portable.ts'
import type { Uncommitted } from '../../schemas/kafka/uncommitted.ts'
import { samePartition } from './bulk-statement.ts'
import { larger } from './rows.ts'
import type { WalExtent } from './service.ts'

const RANGE = { part: 'bigint', first: 'bigint', first_end: 'bigint', upto: 'bigint' } as const

/** Only the first extent's end tells if it is in the WAL: a mirror's log can start inside a batch. */
type Range = { part: number; first: bigint; first_end: bigint; upto: bigint }

interface Row {
  readonly part: bigint
  /** Null in the row that says that the range is still in the WAL. */
  readonly producer_id: bigint | null
  readonly first_offset: bigint
  readonly marker_offset: bigint | null
}

/** One statement, since a marker moves a transaction between the tables, and a swap forgets it. */
export async function readUncommitted(
  database: Database,
  topicId: string,
  extents: readonly WalExtent[],
): Promise<Map<number, Uncommitted[]> | undefined> {
  const ranges = new Map<number, Range>()
  for (const { partition: part, firstOffset, endOffset } of extents) {
    const own = { part, first: firstOffset, first_end: endOffset, upto: endOffset }
    const known = ranges.get(part) ?? own
    const lowest = known.first < firstOffset ? known : own
    ranges.set(part, { ...lowest, upto: larger(known.upto, endOffset) })
  }
  const { rows } = await sql<Row>`
    with in_wal as (
      select p.topic_id, p.partition_index, given.first, given.upto
      from ${bulkRows(database.dialect, 'given', RANGE, [...ranges.values()])}
      cross join log_partitions as p
      where p.topic_id = ${topicId} and p.partition_index = given.part
        and p.compacted_to < given.first_end)
    select r.partition_index as part, a.producer_id, a.first_offset, a.marker_offset
    from in_wal as r cross join log_aborted as a
    where ${samePartition('a', 'r')} and a.marker_offset >= r.first and a.first_offset < r.upto
    union all select r.partition_index, o.producer_id, o.opened_at, null
    from in_wal as r cross join log_producers as o
    where ${samePartition('o', 'r')} and o.opened_at is not null and o.opened_at < r.upto
    union all select partition_index, null, first, null from in_wal`.execute(database.sql)
  const found = new Map<number, Uncommitted[]>()
  for (const { part, producer_id: producerId, first_offset: firstOffset, marker_offset } of rows) {
    const listed = found.get(Number(part)) ?? []
    found.set(Number(part), listed)
    if (producerId === null) continue
    listed.push({ producerId, firstOffset, markerOffset: marker_offset ?? undefined })
  }
  return found.size === ranges.size ? found : undefined
}
