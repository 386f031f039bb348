// Creates partitions, and reads and moves their bounds.

import { sql } from 'kysely'
import type { Transaction } from '../../runtime/services.ts'
import { bulkRows } from '../../runtime/sql/portable.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { type MapContext, tablesOf } from './context.ts'
import { requestReview } from './reviews.ts'
import { abortSkipped } from './rewind-producers.ts'
import { keyRow, larger, toBounds } from './rows.ts'
import { type Bounds, type EpochStart, nameOf, type PartitionKey, type Seal } from './service.ts'

export async function addPartitions(
  { database }: MapContext,
  transaction: Transaction,
  topicId: string,
  partitions: number,
): Promise<void> {
  const numbers = Array.from({ length: partitions }, (_, number) => ({ number }))
  await sql`
    insert into log_partitions (topic_id, partition_index, log_start, high_watermark, leader_epoch,
      compacted_to, time_ceiling, committed_ms)
    select ${topicId}, number, 0, 0, 0, 0, -1, 0
    from ${bulkRows(database.dialect, 'given', { number: 'bigint' }, numbers)} where true
    on conflict do nothing`.execute(transaction)
}

export async function readBounds({ database }: MapContext, topicId: string): Promise<Bounds[]> {
  const rows = await tablesOf(database.sql)
    .selectFrom('log_partitions')
    .selectAll()
    .where('topic_id', '=', topicId)
    .orderBy('partition_index')
    .execute()
  return rows.map(toBounds)
}

export async function readEpochs(
  { database }: MapContext,
  key: PartitionKey,
): Promise<EpochStart[]> {
  const rows = await tablesOf(database.sql)
    .selectFrom('log_epochs')
    .select(['leader_epoch', 'start_offset'])
    .where('topic_id', '=', key.topicId)
    .where('partition_index', '=', BigInt(key.partition))
    .orderBy('leader_epoch')
    .execute()
  return rows.map((row) => ({
    leaderEpoch: Number(row.leader_epoch),
    startOffset: row.start_offset,
  }))
}

export function trim(
  context: MapContext,
  key: PartitionKey,
  logStart: bigint,
  skip: boolean,
): Promise<Bounds> {
  const { database, statements } = context
  return database.transaction(async (transaction) => {
    const [row] = await statements.lockPartitions(transaction, [keyRow(key)])
    if (row === undefined) {
      throw new IcebridgeError('missing', `The log has no partition ${nameOf(key)}.`)
    }
    const end = skip ? larger(row.high_watermark, logStart) : row.high_watermark
    if (end > row.high_watermark) await abortSkipped(context, transaction, row, end)
    const moved = {
      log_start: larger(row.log_start, logStart < end ? logStart : end),
      high_watermark: end,
      compacted_to: row.compacted_to === row.high_watermark ? end : row.compacted_to,
    }
    const after = await tablesOf(transaction)
      .updateTable('log_partitions')
      .set(moved)
      .where('topic_id', '=', row.topic_id)
      .where('partition_index', '=', row.partition_index)
      .returningAll()
      .executeTakeFirstOrThrow()
    await requestReview(transaction, key.topicId)
    return toBounds(after)
  })
}

export async function seal(
  { statements }: MapContext,
  transaction: Transaction,
  topicId: string,
  seals: readonly Seal[],
): Promise<void> {
  const keys = seals.map(({ partition }) => keyRow({ topicId, partition }))
  const locked = await statements.lockPartitions(transaction, keys)
  const rows = new Map(locked.map((row) => [Number(row.partition_index), row]))
  const sealed = seals.map(({ partition, endOffset, leaderEpoch }) => {
    const row = rows.get(partition)
    if (row?.high_watermark !== endOffset) {
      const found = row === undefined ? 'is not mirrored' : `is mirrored to ${row.high_watermark}`
      const message = `Partition ${partition} ${found}, so it cannot be sealed at ${endOffset}.`
      throw new IcebridgeError('conflict', message)
    }
    const leader_epoch = larger(row.leader_epoch, BigInt(leaderEpoch))
    return { ...row, leader_epoch, start_offset: endOffset, isNew: leader_epoch > row.leader_epoch }
  })
  await statements.updatePartitions(transaction, sealed)
  await statements.insertEpochs(
    transaction,
    sealed.filter(({ isNew }) => isNew),
  )
}
