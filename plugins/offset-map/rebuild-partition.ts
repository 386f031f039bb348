// Writes one recovered partition's bounds, leader epochs, producers and open transactions.
import type { Transaction } from '../../runtime/services.ts'
import { type MapContext, tablesOf } from './context.ts'
import {
  encodeProducerState,
  NO_TRANSACTIONS,
  type ProducerState,
  remember,
} from './producer-state.ts'
import { keyRow } from './rows.ts'
import type { RebuiltPartition } from './service.ts'
import type { Ceilings } from './tables.ts'

export async function writePartition(
  { statements }: MapContext,
  transaction: Transaction,
  topicId: string,
  partition: number,
  rebuilt: RebuiltPartition,
  ceilings: ReadonlyMap<number, Ceilings>,
): Promise<void> {
  const { logStart, highWatermark, epochs, extents, openedAt } = rebuilt
  const key = keyRow({ topicId, partition })
  await tablesOf(transaction)
    .updateTable('log_partitions')
    .set({
      log_start: logStart,
      high_watermark: highWatermark,
      leader_epoch: BigInt(epochs.at(-1)?.leaderEpoch ?? 0),
      compacted_to: extents[0]?.firstOffset ?? highWatermark,
      rescued_to: 0n,
      first_open: [...openedAt.values()].sort((left, right) => Number(left - right))[0] ?? null,
      last_abort: null,
      marker_cursor: rebuilt.markerCursor,
      longest_transaction: rebuilt.longestTransaction,
      ...ceilings.get(partition),
    })
    .where('topic_id', '=', topicId)
    .where('partition_index', '=', BigInt(partition))
    .execute()
  await statements.insertEpochs(
    transaction,
    epochs.map(({ leaderEpoch, startOffset }) => ({
      ...key,
      leader_epoch: leaderEpoch,
      start_offset: startOffset,
    })),
  )
  await statements.writeProducers(
    transaction,
    [...producerStates(rebuilt)].map(([producer_id, state]) => ({
      ...key,
      producer_id,
      state: encodeProducerState(state),
      active_ms: Date.now(),
      opened_at: state.transactions?.openedAt ?? null,
    })),
  )
}

function producerStates({
  producedBatches,
  openedAt,
}: RebuiltPartition): Map<bigint, ProducerState> {
  const states = new Map<bigint, ProducerState>()
  for (const header of producedBatches) {
    const { producerId: id, isTransactional } = header
    const state = remember(states.get(id), header, header.baseOffset)
    const transactions = { ...NO_TRANSACTIONS, openedAt: openedAt.get(id) }
    states.set(id, isTransactional ? { ...state, transactions } : state)
  }
  return states
}
