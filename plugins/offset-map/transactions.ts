// Reads what a partition knows of transactions, and forgets the aborted ones that have left the WAL.
import { sql } from 'kysely'
import type { Transaction } from '../../runtime/services.ts'
import { nowMs } from '../../runtime/sql/portable.ts'
import { samePartition } from './bulk-statement.ts'
import { type MapContext, tablesOf } from './context.ts'
import { decodeProducerState, latestBatch, NO_TRANSACTIONS } from './producer-state.ts'
import { keyRow, toBounds, toKey } from './rows.ts'
import { type Aborts, nameOf, type PartitionKey, type ProducerView } from './service.ts'
import type { LockedPartition } from './statements.ts'
import type { BoundsRow, Tables } from './tables.ts'

const MAX_PRODUCERS_SHOWN = 10_000

export async function readAborts(
  { database }: MapContext,
  key: PartitionKey,
  from: bigint,
  to: bigint,
): Promise<Aborts | undefined> {
  type Row = BoundsRow & (Tables['log_aborted'] | { producer_id: null })
  // The last condition only ends the scan early.
  const { rows } = await sql<Row>`
    select p.*, a.producer_id, a.first_offset, a.marker_offset
    from log_partitions as p left join log_aborted as a on ${samePartition('a', 'p')}
      and a.marker_offset >= ${from} and a.first_offset < ${to}
      and a.marker_offset < p.longest_transaction
        + case when ${to} < p.high_watermark then ${to} else p.high_watermark end
    where p.topic_id = ${key.topicId} and p.partition_index = ${key.partition}
    order by a.first_offset`.execute(database.sql)
  const aborted = rows
    .filter((row) => row.producer_id !== null)
    .map((row) => ({
      producerId: row.producer_id,
      firstOffset: row.first_offset,
      markerOffset: row.marker_offset,
    }))
  return rows[0] && { bounds: toBounds(rows[0]), aborted }
}

/** For locked partitions whose `compacted_to` has just moved. */
export async function pruneAborted(
  transaction: Transaction,
  partitions: readonly LockedPartition[],
): Promise<void> {
  const [aborting] = partitions.filter((row) => row.last_abort !== null)
  if (aborting === undefined) return
  await sql`
    delete from log_aborted where topic_id = ${aborting.topic_id} and marker_offset < (
      select p.compacted_to from log_partitions as p
      where ${samePartition('p', 'log_aborted')})`.execute(transaction)
}

export async function readMarkerCursors(
  { database }: MapContext,
  topicId: string,
  handle = database.sql,
): Promise<bigint[]> {
  const rows = await tablesOf(handle)
    .selectFrom('log_partitions')
    .select('marker_cursor')
    .where('topic_id', '=', topicId)
    .orderBy('partition_index')
    .execute()
  return rows.map((row) => row.marker_cursor)
}

export async function readProducerViews(
  { database, producerExpiryMs }: MapContext,
  key: PartitionKey,
): Promise<ProducerView[]> {
  const { rows } = await sql<Tables['log_producers']>`
    select * from log_producers
    where topic_id = ${key.topicId} and partition_index = ${key.partition}
      and (opened_at is not null or active_ms > ${nowMs(database.dialect)} - ${producerExpiryMs})
    order by opened_at nulls last, active_ms desc, producer_id
    limit ${MAX_PRODUCERS_SHOWN}`.execute(database.sql)
  return rows.map((row) => {
    const state = decodeProducerState(row.state)
    const { coordinatorEpoch, markerTimestamp, openedAt } = state.transactions ?? NO_TRANSACTIONS
    const { lastSequence = -1, maxTimestamp = -1n } = latestBatch(state) ?? {}
    const endsInMarker = openedAt === undefined && markerTimestamp >= 0n
    return {
      producerId: row.producer_id,
      producerEpoch: state.epoch,
      lastSequence,
      lastTimestamp: endsInMarker ? markerTimestamp : maxTimestamp,
      coordinatorEpoch,
      openedAt,
    }
  })
}

export async function readOpenEpochs(
  { database, statements }: MapContext,
  producerId: bigint,
  keys: readonly PartitionKey[],
): Promise<(number | undefined)[]> {
  const wanted = keys.map((key) => ({ ...keyRow(key), producer_id: producerId }))
  const epochs = new Map<string, number>()
  for (const row of await statements.readProducers(database.sql, wanted)) {
    if (row.opened_at !== null) epochs.set(nameOf(toKey(row)), decodeProducerState(row.state).epoch)
  }
  return keys.map((key) => epochs.get(nameOf(key)))
}
