// Judges a coordinator's answers, and whether a topic may join transactions.
import type { DescribeTransactionsResponseTransactionState } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { TransactionRef } from '../gateway/service.ts'
import type { Marks, Topic } from '../topics/service.ts'

export type Described = Pick<
  DescribeTransactionsResponseTransactionState,
  'errorCode' | 'transactionState' | 'producerId' | 'producerEpoch' | 'topics'
>

/** What a verify-only AddPartitionsToTxn would answer. Without `partition`, any will do. */
export function verify(
  described: Described,
  transaction: TransactionRef,
  topic: string,
  partition?: number,
): number {
  const { errorCode, transactionState: state } = described
  if (errorCode === ErrorCode.TRANSACTIONAL_ID_NOT_FOUND) {
    return ErrorCode.INVALID_PRODUCER_ID_MAPPING
  }
  if (errorCode !== ErrorCode.NONE) return errorCode
  if (described.producerId !== transaction.producerId) return ErrorCode.INVALID_PRODUCER_ID_MAPPING
  if (described.producerEpoch !== transaction.producerEpoch) return ErrorCode.PRODUCER_FENCED
  if (state === 'PrepareCommit' || state === 'PrepareAbort') {
    return ErrorCode.CONCURRENT_TRANSACTIONS
  }
  const added = described.topics.find((one) => one.topic === topic)?.partitions ?? []
  const isAdded = partition === undefined ? added.length > 0 : added.includes(partition)
  return state === 'Ongoing' && isAdded ? ErrorCode.NONE : ErrorCode.INVALID_TXN_STATE
}

/** A rollback that has begun wins over a first transaction, and a cutover has to end first. */
export function takesTransactions(topic: Topic): boolean {
  return topic.phase === 'diskless' && !topic.deleted
}

/** Kafka cannot take transactional records back, so they end the way back. */
export function enrolledMarks(topic: Topic, markerTopicId: string): Marks {
  const marks = { ...topic.marks, transactional: true, markerTopicId } as const
  return marks.wayBack === 'open' ? { ...marks, wayBack: 'lost' } : marks
}
