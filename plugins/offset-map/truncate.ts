// Takes back the end of a mirrored log. Only whole extents and whole files go, so the log may end
// earlier than was asked, also in other partitions, and the mirror then copies the rest again.
import { type RawBuilder, sql } from 'kysely'
import type { Database, Transaction } from '../../runtime/services.ts'
import { bulkRows } from '../../runtime/sql/portable.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { samePartition } from './bulk-statement.ts'
import { appendChange, lockChangeLog, nextSequence } from './change-log.ts'
import { forgetCleaning, restartIfCleaned } from './cleaned-truncation.ts'
import type { MapContext } from './context.ts'
import { readFiles } from './files.ts'
import { dropExtentReferences, isAmong } from './objects.ts'
import { endsBeforeLostVerdicts, rewindProducers } from './rewind-producers.ts'
import { keyRow } from './rows.ts'
import type { Truncated, Truncation } from './service.ts'
import type { LockedPartition } from './statements.ts'

/** By partition, the new high watermark. */
type Ends = Map<number, bigint>

export function truncate(context: MapContext, truncation: Truncation): Promise<Truncated> {
  const { database, topics, cluster, statements } = context
  const { topic, floors } = truncation
  return database.transaction(async (transaction) => {
    if ((await topics.epochsIn(transaction, [topic.id])).get(topic.id) !== topic.epoch) {
      throw new IcebridgeError('conflict', 'The route changed during a truncation.')
    }
    await cluster.fence(transaction, truncation.lease)
    await lockChangeLog(transaction, topic.id)
    const asked = new Map(truncation.ends.map((end) => [end.partition, end]))
    const ends = await endsBeforeLostVerdicts(transaction, truncation)
    let fileKeys = await widen(database, transaction, topic.id, ends)
    const restarts = await restartIfCleaned(transaction, topic.id, ends)
    if (restarts) fileKeys = await widen(database, transaction, topic.id, ends)
    const isLost = ([partition, end]: [number, bigint]): boolean =>
      end !== asked.get(partition)?.endOffset && end < (floors[partition] ?? 0n)
    if ([...ends].some(isLost)) return 'below-floor'
    if (fileKeys.length > 0 && !truncation.takesFiles) return 'in-files'
    if (restarts) await forgetCleaning(transaction, topic.id)

    const { rows } = await sql<{ object_key: string }>`
      delete from log_extents where (topic_id, partition_index, end_offset) in (
        select e.topic_id, e.partition_index, e.end_offset
        ${beyond(database, topic.id, ends)})
      returning object_key`.execute(transaction)
    const keys = [...ends.keys()].map((partition) => keyRow({ topicId: topic.id, partition }))
    const sourceOffsets: Ends = new Map()
    for (const row of await statements.lockPartitions(transaction, keys)) {
      const partition = Number(row.partition_index)
      const end = ends.get(partition) ?? row.high_watermark
      if (end < row.compacted_to) sourceOffsets.set(partition, end)
      await rewindPartition(transaction, row, end, asked.get(partition)?.leaderEpoch)
      await rewindProducers(context, transaction, row, end)
    }
    const references = rows.map((row) => row.object_key)
    if (rows.length > 0) await dropExtentReferences(database, transaction, topic.id, references)
    if (fileKeys.length > 0) {
      await removeFromTable(database, transaction, topic.id, fileKeys, sourceOffsets)
    }
    return 'done'
  })
}

function beyond(database: Database, topicId: string, ends: Ends): RawBuilder<unknown> {
  const given = [...ends].map(([part, upto]) => ({ part, upto }))
  return sql`
    from ${bulkRows(database.dialect, 'given', { part: 'bigint', upto: 'bigint' }, given)}
    cross join log_extents as e
    where e.topic_id = ${topicId} and e.partition_index = given.part and e.end_offset > given.upto`
}

/** Lowers `ends` until no extent or file lies on both sides, and returns the files beyond them. */
async function widen(
  database: Database,
  transaction: Transaction,
  topicId: string,
  ends: Ends,
): Promise<string[]> {
  // Where a log starts inside a batch, its first WAL extent begins before the WAL does.
  const walStart = sql`(
    select p.compacted_to from log_partitions as p where ${samePartition('p', 'e')})`
  const ownStart = sql`case when e.row_group is null and e.first_offset < ${walStart}
    then ${walStart} else e.first_offset end`
  for (;;) {
    const going = beyond(database, topicId, ends)
    const files = sql`select distinct e.object_key ${going} and e.row_group is not null`
    const firsts = await sql<{ partition_index: bigint; first_offset: bigint }>`
      select partition_index, min(first_offset) as first_offset from (
        select e.partition_index, ${ownStart} as first_offset ${going}
        union all select partition_index, first_offset from log_extents
        where row_group is not null and object_key in (${files})
      ) as affected group by partition_index`.execute(transaction)
    const lower = firsts.rows.filter(
      (row) => row.first_offset < (ends.get(Number(row.partition_index)) ?? Infinity),
    )
    for (const row of lower) ends.set(Number(row.partition_index), row.first_offset)
    if (lower.length > 0) continue
    const { rows } = await sql<{ object_key: string }>`${files}`.execute(transaction)
    return rows.map((row) => row.object_key)
  }
}

async function rewindPartition(
  transaction: Transaction,
  row: LockedPartition,
  end: bigint,
  lastEpoch = Number(row.leader_epoch),
): Promise<void> {
  const here = sql`topic_id = ${row.topic_id} and partition_index = ${row.partition_index}`
  const atMostEnd = (offset: bigint): bigint => (offset < end ? offset : end)
  await sql`
    delete from log_epochs
    where ${here} and (start_offset > ${end} or leader_epoch > ${lastEpoch})`.execute(transaction)
  await sql`
    update log_partitions set high_watermark = ${end}, log_start = ${atMostEnd(row.log_start)},
      compacted_to = ${atMostEnd(row.compacted_to)}, rescued_to = ${atMostEnd(row.rescued_to)},
      leader_epoch = coalesce((select max(leader_epoch) from log_epochs where ${here}), 0)
    where ${here}`.execute(transaction)
}

async function removeFromTable(
  database: Database,
  transaction: Transaction,
  topicId: string,
  keys: readonly string[],
  sourceOffsets: Ends,
): Promise<void> {
  // The table's retention may have removed some of them already.
  const { rows } = await sql<{ object_key: string }>`
    update log_files set left_table = 1 where ${isAmong(database, keys)} and left_table = 0
    returning object_key`.execute(transaction)
  const leaving = rows.map((row) => row.object_key)
  await appendChange(transaction, topicId, {
    sequence: await nextSequence(transaction, topicId),
    added: [],
    removed: await readFiles(database, transaction, leaving),
    sourceOffsets,
  })
}
