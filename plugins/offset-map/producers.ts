// Loads, saves and expires producer state.
import { sql } from 'kysely'
import type { Transaction } from '../../runtime/services.ts'
import { nowMs } from '../../runtime/sql/portable.ts'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import type { MapContext } from './context.ts'
import type { PartitionDraft } from './partition-draft.ts'
import type { ProducerLedger } from './producer-ledger.ts'
import { decodeProducerState, encodeProducerState, latestTimestamp } from './producer-state.ts'
import { keyRow, larger, toKey } from './rows.ts'
import { nameOf, type PartitionKey, type Upload } from './service.ts'

const MAX_EXPIRED_AT_ONCE = 10_000

/** The caller holds the partitions' locks, which also guard their producers. */
export async function loadProducers(
  { statements, producerExpiryMs }: MapContext,
  transaction: Transaction,
  upload: Upload,
  drafts: ReadonlyMap<string, PartitionDraft>,
  clockMs: bigint,
): Promise<void> {
  const wanted = new Map<
    string,
    { topic_id: string; partition_index: number; producer_id: bigint }
  >()
  const concluding = new Map<string, PartitionKey>()
  const want = (key: PartitionKey, { producerId, isControl }: BatchHeader): void => {
    if (producerId < 0n) return
    if (isControl) concluding.set(nameOf(key), key)
    const row = { topic_id: key.topicId, partition_index: key.partition, producer_id: producerId }
    wanted.set(`${nameOf(key)}/${producerId}`, row)
  }
  for (const batch of upload.produced) want(batch, batch.header)
  for (const run of upload.mirrored.flatMap(({ runs }) => runs)) {
    for (const header of run.headers) want(run, header)
  }
  const expiredUpToMs = clockMs - BigInt(producerExpiryMs)
  const named = await statements.readProducers(transaction, [...wanted.values()])
  // Where a transaction ends, the oldest of the others sets the last stable offset.
  const open = await statements.readOpenProducers(transaction, [...concluding.values()].map(keyRow))
  for (const row of named.concat(open)) {
    if (row.active_ms <= expiredUpToMs && row.opened_at === null) continue
    const ledger = drafts.get(nameOf(toKey(row)))?.ledger
    ledger?.producers.set(row.producer_id, decodeProducerState(row.state))
  }
}

/** Runs no statement about transactions unless one has begun or ended, or a marker was passed. */
export async function saveProducers(
  { statements }: MapContext,
  transaction: Transaction,
  ledgers: readonly ProducerLedger[],
  committedMs: bigint,
): Promise<void> {
  const rows = ledgers.flatMap(({ key, changed }) =>
    [...changed].map(([producerId, state]) => ({
      topic_id: key.topicId,
      partition_index: key.partition,
      producer_id: producerId,
      state: encodeProducerState(state),
      // Kafka counts from the batch's timestamp alone, and so forgets a backfill's producer at once.
      active_ms: larger(latestTimestamp(state) ?? committedMs, committedMs),
      opened_at: state.transactions?.openedAt ?? null,
    })),
  )
  await statements.writeProducers(transaction, rows)
  const transactional = ledgers.filter((ledger) => ledger.hasMoved)
  if (transactional.length === 0) return
  await statements.updateTransactions(
    transaction,
    transactional.map((ledger) => ({ ...keyRow(ledger.key), ...ledger.row() })),
  )
  const aborted = transactional.flatMap(({ key, aborted }) =>
    aborted.map(({ producerId, firstOffset, markerOffset }) => ({
      ...keyRow(key),
      producer_id: producerId,
      first_offset: firstOffset,
      marker_offset: markerOffset,
    })),
  )
  await statements.insertAborted(transaction, aborted)
}

/** Only frees space: a commit ignores expired state whether or not this has run. */
export async function deleteExpiredProducers(context: MapContext): Promise<void> {
  const { dialect, sql: handle } = context.database
  const skipBusy = sql.raw(dialect === 'postgres' ? 'for update skip locked' : '')
  while (!context.signal.aborted) {
    const { numAffectedRows } = await sql`
      delete from log_producers where (topic_id, partition_index, producer_id) in (
        select topic_id, partition_index, producer_id from log_producers
        where active_ms <= ${nowMs(dialect)} - ${context.producerExpiryMs} and opened_at is null
        limit ${MAX_EXPIRED_AT_ONCE} ${skipBusy})`.execute(handle)
    if ((numAffectedRows ?? 0n) < MAX_EXPIRED_AT_ONCE) return
  }
}
