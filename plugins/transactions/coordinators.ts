// Finds a transaction's coordinator and asks it, as the worker's own principal.
import {
  AddPartitionsToTxn,
  DescribeTransactions,
  FindCoordinator,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { TransactionRef } from '../gateway/service.ts'
import { isDenial, refusal } from './troubles.ts'
import type { Described } from './verdicts.ts'

const TRANSACTION_KEY = 1
const MAX_REMEMBERED = 10_000
const MOVING: readonly number[] = [
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
]
/** Later versions need ClusterAction, with which a principal can pass for a broker. */
const CLIENTS_ADD_VERSION = 3

export interface NamedPartitions {
  readonly name: string
  readonly partitions: readonly number[]
}

/** Error codes by topic name and partition. */
export type Codes = ReadonlyMap<string, ReadonlyMap<number, number>>

export interface Answer<T> {
  readonly brokerId: number
  readonly value: T
}

/** Each method throws `unavailable` when the coordinator has moved, and finds it anew next time. */
export class Coordinators {
  readonly #brokerIds = new Map<string, number>()

  add(
    kafka: KafkaClient,
    transaction: TransactionRef,
    topics: readonly NamedPartitions[],
  ): Promise<Answer<Codes>> {
    const request = {
      v3AndBelowTransactionalId: transaction.transactionalId,
      v3AndBelowProducerId: transaction.producerId,
      v3AndBelowProducerEpoch: transaction.producerEpoch,
      v3AndBelowTopics: topics.map(({ name, partitions }) => ({
        name,
        partitions: [...partitions],
      })),
    }
    return this.#ask(kafka, transaction, async (brokerId) => {
      const options = { brokerId, maxVersion: CLIENTS_ADD_VERSION }
      const response = await kafka.call(AddPartitionsToTxn, request, options)
      const codes = new Map<string, Map<number, number>>()
      for (const { name, resultsByPartition: results } of response.resultsByTopicV3AndBelow) {
        for (const result of results)
          check(`add ${name} to a transaction`, result.partitionErrorCode)
        codes.set(name, new Map(results.map((one) => [one.partitionIndex, one.partitionErrorCode])))
      }
      return codes
    })
  }

  describe(kafka: KafkaClient, transaction: TransactionRef): Promise<Answer<Described>> {
    const request = { transactionalIds: [transaction.transactionalId] }
    return this.#ask(kafka, transaction, async (brokerId) => {
      const response = await kafka.call(DescribeTransactions, request, { brokerId })
      const [described] = response.transactionStates
      if (!described) throw refusal('describe a transaction', ErrorCode.UNKNOWN_SERVER_ERROR)
      check('describe a transaction', described.errorCode)
      return described
    })
  }

  async #ask<T>(
    kafka: KafkaClient,
    { transactionalId }: TransactionRef,
    question: (brokerId: number) => Promise<T>,
  ): Promise<Answer<T>> {
    const brokerId = this.#brokerIds.get(transactionalId) ?? (await find(kafka, transactionalId))
    if (this.#brokerIds.size >= MAX_REMEMBERED) this.#brokerIds.clear()
    this.#brokerIds.set(transactionalId, brokerId)
    try {
      return { brokerId, value: await question(brokerId) }
    } catch (error) {
      this.#brokerIds.delete(transactionalId)
      throw error
    }
  }
}

async function find(kafka: KafkaClient, key: string): Promise<number> {
  const request = { key, keyType: TRANSACTION_KEY }
  const { errorCode, nodeId } = await kafka.call(FindCoordinator, request, { maxVersion: 3 })
  if (errorCode) throw refusal("name a transaction's coordinator", errorCode)
  return nodeId
}

/** Throws the errors that are about the worker or the coordinator, not about the transaction. */
function check(action: string, errorCode: number): void {
  if (MOVING.includes(errorCode) || isDenial(errorCode)) throw refusal(action, errorCode)
}
