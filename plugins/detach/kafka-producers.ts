// Reads Kafka's transactional ids, and how far its producer ids have come.
import {
  DescribeTransactions,
  InitProducerId,
  ListTransactions,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { batchesOf, check, type KafkaClient } from '../classic/service.ts'
import type { ImportedTransactor } from '../standalone/service.ts'

/** Brokers take ids in blocks of 1,000, and one that is away may hold a later block than the rest. */
const MARGIN = 1_000_000_000n
const UNFINISHED = ['Ongoing', 'PrepareCommit', 'PrepareAbort', 'PrepareEpochFence']
const OUTCOMES: Readonly<Record<string, 'commit' | 'abort'>> = {
  CompleteCommit: 'commit',
  CompleteAbort: 'abort',
}
const RIGHT = 'Describe on the transactional ids'

export interface ListedTransaction {
  readonly transactionalId: string
  readonly transactionState: string
}

async function listAt(
  kafka: KafkaClient,
  brokerId: number,
  stateFilters: string[],
): Promise<ListedTransaction[]> {
  const answer = await kafka.call(ListTransactions, { stateFilters }, { brokerId })
  check(answer.errorCode, 'list its transactions', RIGHT)
  return answer.transactionStates
}

export function unfinishedAt(kafka: KafkaClient, brokerId: number): Promise<ListedTransaction[]> {
  return listAt(kafka, brokerId, UNFINISHED)
}

export async function transactionalIdsAt(
  kafka: KafkaClient,
  brokerId: number,
): Promise<ImportedTransactor[]> {
  const ids = (await listAt(kafka, brokerId, [])).map(({ transactionalId }) => transactionalId)
  const found: ImportedTransactor[] = []
  for (const transactionalIds of batchesOf(ids)) {
    const answer = await kafka.call(DescribeTransactions, { transactionalIds }, { brokerId })
    for (const state of answer.transactionStates) {
      const { errorCode, transactionalId, producerId, producerEpoch, transactionState } = state
      if (errorCode === ErrorCode.TRANSACTIONAL_ID_NOT_FOUND) continue
      const code = UNFINISHED.includes(transactionState) ? ErrorCode.CONCURRENT_TRANSACTIONS : 0
      check(errorCode || code, `settle the transactional id ${transactionalId}`, RIGHT)
      const [timeoutMs, outcome] = [state.transactionTimeoutMs, OUTCOMES[transactionState]]
      found.push({ transactionalId, producerId, producerEpoch, timeoutMs, outcome })
    }
  }
  return found
}

/** Uses up one id. */
export async function nextProducerIdAt(kafka: KafkaClient, brokerId: number): Promise<bigint> {
  const request = { transactionalId: null, transactionTimeoutMs: 0 }
  const { errorCode, producerId } = await kafka.call(InitProducerId, request, { brokerId })
  check(errorCode, 'give out a producer id', 'IdempotentWrite on the cluster')
  return producerId
}

export function producerIdFloor(seen: readonly bigint[]): bigint {
  return seen.reduce((most, id) => (id > most ? id : most), 0n) + MARGIN
}
