// The markers that decisions owe to the log. Each partition's are numbered in one sequence, as a
// marker topic's offsets would be, so the log's cursor takes each once, whoever sends it and when.
import { sql } from 'kysely'
import type { Transaction } from '../../../runtime/services.ts'
import { bulkRows, greatest } from '../../../runtime/sql/portable.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import type { PartitionKey } from '../../offset-map/service.ts'
import type { Needs } from '../broker/needs.ts'
import type { Identity } from './state.ts'
import { tablesOf } from './tables.ts'

export interface Verdict extends Identity {
  readonly isCommit: boolean
}

export interface Owed extends PartitionKey, Verdict {
  readonly sourceOffset: bigint
}

const PLACE = { topic_id: 'text', partition: 'bigint', end_offset: 'bigint' } as const

/**
 * A partition's number stays locked until the commit, so whoever sees a marker sees the earlier ones.
 * The log's cursor is ahead of the numbers only after Kafka's marker topics, or after a restore.
 */
export async function owe(
  { database: { dialect }, offsets }: Pick<Needs, 'database' | 'offsets'>,
  transaction: Transaction,
  owner: string,
  keys: readonly PartitionKey[],
  { producerId, producerEpoch, isCommit }: Verdict,
): Promise<void> {
  const floors = []
  for (const [topicId, group] of groupBy(keys, (key) => key.topicId)) {
    const cursors = await offsets.markerCursors(topicId, transaction)
    for (const { partition } of group) {
      const cursor = cursors[partition]
      if (cursor !== undefined)
        floors.push({ topic_id: topicId, partition, end_offset: cursor + 1n })
    }
  }
  if (floors.length === 0) return
  const next = greatest(dialect, sql`ends.end_offset + 1`, sql`excluded.end_offset`)
  // Every decision locks in the same order.
  const { rows } = await sql<{ topic_id: string; partition: bigint; end_offset: bigint }>`
    insert into standalone_marker_ends as ends (topic_id, "partition", end_offset)
    select * from ${bulkRows(dialect, 'given', PLACE, floors)} where true order by 1, 2
    on conflict (topic_id, "partition") do update set end_offset = ${next}
    returning topic_id, "partition", end_offset`.execute(transaction)
  await sql`
    insert into standalone_markers
      (topic_id, "partition", source_offset, transactional_id, producer_id, producer_epoch, is_commit)
    select topic_id, "partition", end_offset - 1, ${owner}, cast(${producerId} as bigint),
      cast(${producerEpoch} as bigint), cast(${Number(isCommit)} as bigint)
    from ${bulkRows(dialect, 'given', PLACE, rows)}`.execute(transaction)
}

/** The owner's markers and all that come before them in their partitions, in order. */
export async function owedUpTo(handle: Transaction, owner: string): Promise<Owed[]> {
  const rows = await tablesOf(handle)
    .selectFrom('standalone_markers as own')
    .innerJoin('standalone_markers as one', (join) =>
      join
        .onRef('one.topic_id', '=', 'own.topic_id')
        .onRef('one.partition', '=', 'own.partition')
        .onRef('one.source_offset', '<=', 'own.source_offset'),
    )
    .where('own.transactional_id', '=', owner)
    .selectAll('one')
    .distinct()
    .orderBy('one.source_offset')
    .execute()
  return rows.map((row) => ({
    topicId: row.topic_id,
    partition: Number(row.partition),
    sourceOffset: row.source_offset,
    producerId: row.producer_id,
    producerEpoch: Number(row.producer_epoch),
    isCommit: row.is_commit === 1n,
  }))
}

/** Only once the log has them. */
export async function forgetOwed(handle: Transaction, owner: string): Promise<void> {
  await tablesOf(handle)
    .deleteFrom('standalone_markers')
    .where('transactional_id', '=', owner)
    .execute()
}
