// Finds extents by offset and by time.
import { type SelectQueryBuilder, sql } from 'kysely'
import type { Database } from '../../runtime/services.ts'
import {
  type BulkStatement,
  bulkStatement,
  PARTITION_COLUMNS,
  samePartition,
} from './bulk-statement.ts'
import { tablesOf } from './context.ts'
import { toBounds, toExtent } from './rows.ts'
import type { Extent, OffsetMap, Position, Stretch } from './service.ts'
import type { BoundsRow, ExtentRow, Tables } from './tables.ts'

type Lookups = Pick<OffsetMap, 'locate' | 'locateTime' | 'locateLatest'>
type LocatedRow = BoundsRow & { slot: bigint } & (ExtentRow | { object_key: null })

const POSITION = {
  ...PARTITION_COLUMNS,
  slot: 'bigint',
  from_offset: 'bigint',
} as const

type Locating = BulkStatement<typeof POSITION, LocatedRow>

/** SQLite takes no column as a subquery's limit, so each limit gets its own statement. */
function locating(database: Database, maxExtents: number): Locating {
  const following = sql`
    from log_extents as x
    where ${samePartition('x', 'given')} and x.end_offset > given.from_offset
    order by x.end_offset limit ${sql.lit(maxExtents)}`
  const extents =
    database.dialect === 'postgres'
      ? sql`lateral (select x.* ${following}) as e on true`
      : sql`log_extents as e
          on ${samePartition('e', 'given')} and e.end_offset in (select x.end_offset ${following})`
  // One statement, so that the bounds and the extents are of the same instant.
  return bulkStatement(
    database,
    POSITION,
    (given) => sql<LocatedRow>`
      select given.slot, p.log_start, p.high_watermark, p.leader_epoch, p.compacted_to,
        p.first_open, p.last_abort, e.*
      from ${given} cross join log_partitions as p left join ${extents}
      where ${samePartition('p', 'given')} order by given.slot, e.end_offset`,
  )
}

function toStretch(
  position: Position,
  rows: LocatedRow[],
  maxExtents: number,
): Stretch | undefined {
  if (rows[0] === undefined) return undefined
  const bounds = toBounds(rows[0])
  const extents = rows.flatMap((row) => (row.object_key === null ? [] : [toExtent(row)]))
  const { topicId, partition, offset } = position
  const to = extents[maxExtents - 1]?.endOffset ?? bounds.highWatermark
  return { topicId, partition, bounds, from: offset < to ? offset : to, to, extents }
}

export function createLookups(database: Database): Lookups {
  const statements = new Map<number, Locating>()
  type Query = SelectQueryBuilder<Tables, 'log_extents', Tables['log_extents']>
  const first = async (
    from: Position,
    narrow: (query: Query) => Query,
  ): Promise<Extent | undefined> => {
    const following = tablesOf(database.sql)
      .selectFrom('log_extents')
      .selectAll()
      .where('topic_id', '=', from.topicId)
      .where('partition_index', '=', BigInt(from.partition))
      .where('end_offset', '>', from.offset)
    const row = await narrow(following).orderBy('end_offset').limit(1).executeTakeFirst()
    return row && toExtent(row)
  }

  return {
    async locate(positions, maxExtents) {
      const statement = statements.get(maxExtents) ?? locating(database, maxExtents)
      statements.set(maxExtents, statement)
      const given = positions.map((position, slot) => ({
        topic_id: position.topicId,
        partition_index: position.partition,
        slot,
        from_offset: position.offset,
      }))
      const rows = positions.map((): LocatedRow[] => [])
      for (const row of await statement(database.sql, given)) rows[Number(row.slot)]?.push(row)
      return positions.map((position, slot) => toStretch(position, rows[slot] ?? [], maxExtents))
    },
    locateTime: (from, timestamp) =>
      first(from, (query) =>
        query
          .where('time_ceiling', '>=', timestamp)
          .where('max_timestamp', '>=', timestamp)
          .orderBy('time_ceiling'),
      ),
    locateLatest: (from, rank) =>
      first(from, (query) => query.orderBy('max_timestamp', 'desc').offset(rank)),
  }
}
