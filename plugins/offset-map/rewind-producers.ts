// Keeps producers and transactions right when a mirror's log is cut back, or jumps ahead.
import { sql } from 'kysely'
import type { Transaction } from '../../runtime/services.ts'
import { type MapContext, tablesOf } from './context.ts'
import { ProducerLedger } from './producer-ledger.ts'
import {
  decodeProducerState,
  encodeProducerState,
  NO_TRANSACTIONS,
  type ProducerState,
  truncated,
} from './producer-state.ts'
import { saveProducers } from './producers.ts'
import { larger, toKey } from './rows.ts'
import type { Truncation } from './service.ts'
import type { LockedPartition } from './statements.ts'
import type { Tables } from './tables.ts'

/** Below every real one, so that the next batch or marker to be copied sets it. */
const UNKNOWN_EPOCH = -1

/**
 * By partition, an end before which no transaction began whose marker Kafka may have lost. Such a
 * transaction is undecided again, and its records must leave the files or come back into the WAL.
 */
export async function endsBeforeLostVerdicts(
  transaction: Transaction,
  { topic, ends, floors }: Truncation,
): Promise<Map<number, bigint>> {
  const rows = await tablesOf(transaction)
    .selectFrom('log_partitions')
    .select(['partition_index', 'longest_transaction'])
    .where('topic_id', '=', topic.id)
    .execute()
  const longest = new Map(rows.map((row) => [Number(row.partition_index), row.longest_transaction]))
  return new Map(
    ends.map(({ partition, endOffset }) => {
      const safe = larger(endOffset - (longest.get(partition) ?? 0n), floors[partition] ?? 0n)
      return [partition, safe < endOffset ? safe : endOffset]
    }),
  )
}

/** An aborted transaction that loses its marker is open until that has been copied again. */
export async function rewindProducers(
  { statements }: MapContext,
  transaction: Transaction,
  row: LockedPartition,
  end: bigint,
): Promise<void> {
  const { topic_id, partition_index } = row
  const here = sql`topic_id = ${topic_id} and partition_index = ${partition_index}`
  const before = await sql<Tables['log_producers']>`
    delete from log_producers where ${here} returning *`.execute(transaction)
  const unmarked = await sql<Tables['log_aborted']>`
    delete from log_aborted where ${here} and marker_offset >= ${end}
    returning *`.execute(transaction)

  const states = new Map<bigint, ProducerState>()
  for (const { producer_id, state } of before.rows) {
    const left = truncated(decodeProducerState(state), end)
    if (left) states.set(producer_id, left)
  }
  for (const { producer_id, first_offset } of unmarked.rows) {
    const openedAt = larger(first_offset, row.compacted_to)
    if (openedAt >= end) continue
    const state = states.get(producer_id) ?? { epoch: UNKNOWN_EPOCH, batches: [] }
    const transactions = { ...(state.transactions ?? NO_TRANSACTIONS), openedAt }
    states.set(producer_id, { ...state, transactions })
  }

  const activeMs = new Map(before.rows.map((one) => [one.producer_id, one.active_ms]))
  const rows = [...states].map(([producer_id, state]) => ({
    topic_id,
    partition_index,
    producer_id,
    state: encodeProducerState(state),
    active_ms: activeMs.get(producer_id) ?? row.now_ms,
    opened_at: state.transactions?.openedAt ?? null,
  }))
  await statements.writeProducers(transaction, rows)
  await sql`
    update log_partitions set first_open = (select min(opened_at) from log_producers where ${here})
    where ${here}`.execute(transaction)
}

/**
 * For a log that skips to `end`. Its open transactions may have ended in what it skips, and would
 * stay open for ever. Nobody can tell how they ended, so their records count as aborted.
 */
export async function abortSkipped(
  context: MapContext,
  transaction: Transaction,
  row: LockedPartition,
  end: bigint,
): Promise<void> {
  if (row.first_open === null) return
  const ledger = new ProducerLedger(toKey(row), row)
  for (const open of await context.statements.readOpenProducers(transaction, [row])) {
    ledger.producers.set(open.producer_id, decodeProducerState(open.state))
    ledger.close(open.producer_id, end - 1n, false)
  }
  await saveProducers(context, transaction, [ledger], row.now_ms)
}
