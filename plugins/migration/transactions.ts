// Asks Kafka which transactions stand between a topic and its cutover.
import { unlessAborted } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import {
  DescribeProducers,
  type DescribeProducersResponseProducerState,
  DescribeTransactions,
  ListTransactions,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode, errorName } from '../../schemas/kafka/error-codes.ts'
import type { Classic, KafkaClient } from '../classic/service.ts'
import type { UpstreamTopic } from '../gateway/service.ts'
import { partitionsByLeader } from '../mirror/service.ts'
import { someOf } from './plan/finding.ts'

/** A coordinator drops a partition from a transaction only when its marker is written. */
const UNFINISHED = ['Ongoing', 'PrepareCommit', 'PrepareAbort', 'PrepareEpochFence']
const IDS_PER_REQUEST = 1000
const GLANCE_MS = 1000

type Producer = DescribeProducersResponseProducerState & { readonly partition: number }

/** A producer that has ended a transaction has a coordinator epoch, and one inside it a start. */
export async function transactionalProducers(
  kafka: KafkaClient,
  layout: UpstreamTopic,
): Promise<Producer[]> {
  const unanswered = (partition: number | undefined, why: string): Error => {
    const message = `Kafka cannot list the producers of partition ${partition} of ${layout.name}: ${why}.`
    return new IcebridgeError('unavailable', message)
  }
  const answers = partitionsByLeader(layout).map(async ([brokerId, led]) => {
    const partitionIndexes = led.map(({ partition }) => partition)
    if (brokerId < 0) throw unanswered(partitionIndexes[0], 'it has no leader')
    const request = { topics: [{ name: layout.name, partitionIndexes }] }
    const { topics } = await kafka.call(DescribeProducers, request, { brokerId })
    return topics.flatMap((topic) => topic.partitions)
  })
  return (await Promise.all(answers)).flat().flatMap((answer) => {
    const { errorCode, partitionIndex: partition, activeProducers } = answer
    if (errorCode) throw unanswered(partition, errorName(errorCode))
    return activeProducers
      .filter((one) => one.coordinatorEpoch >= 0 || one.currentTxnStartOffset >= 0n)
      .map((producer) => ({ ...producer, partition }))
  })
}

/** The transactional ids that one broker coordinates, and that still owe the topic a marker. */
async function unfinishedAt(kafka: KafkaClient, name: string, brokerId: number): Promise<string[]> {
  const refuseOn = (errorCode: number): void => {
    if (errorCode === ErrorCode.NONE) return
    const message = `Broker ${brokerId} cannot list its transactions: ${errorName(errorCode)}.`
    throw new IcebridgeError('unavailable', message)
  }
  const request = { stateFilters: UNFINISHED, producerIdFilters: [] }
  const listed = await kafka.call(ListTransactions, request, { brokerId })
  refuseOn(listed.errorCode)
  const ids = listed.transactionStates.map(({ transactionalId }) => transactionalId)
  const found: string[] = []
  while (ids.length > 0) {
    const transactionalIds = ids.splice(0, IDS_PER_REQUEST)
    const described = await kafka.call(DescribeTransactions, { transactionalIds }, { brokerId })
    for (const { errorCode, transactionalId, topics } of described.transactionStates) {
      if (errorCode !== ErrorCode.TRANSACTIONAL_ID_NOT_FOUND) refuseOn(errorCode)
      if (topics.some(({ topic }) => topic === name)) found.push(transactionalId)
    }
  }
  return found
}

/**
 * For a topic whose partitions have seen no transaction, and so must not depend on brokers that
 * have none of them. A transaction that this misses has no record there, and its first is refused.
 */
export async function glanceAtTransactions(classic: Classic, name: string): Promise<string[]> {
  const brokerIds = await classic.brokerIds().catch(() => [])
  const inTime = AbortSignal.timeout(GLANCE_MS)
  const answers = brokerIds.map((brokerId) =>
    unlessAborted(unfinishedAt(classic, name, brokerId), inTime, 'Listing').catch(() => []),
  )
  return (await Promise.all(answers)).flat()
}

export function unfinishedMessage(transactionalIds: readonly string[]): string {
  return `The transaction of ${someOf(transactionalIds)} has not finished.`
}

/** Throws `unavailable` while a coordinator or a partition knows of an unfinished transaction. */
export async function checkQuiet(classic: Classic, layout: UpstreamTopic): Promise<void> {
  const answers = (await classic.brokerIds()).map((brokerId) =>
    unfinishedAt(classic, layout.name, brokerId),
  )
  const ids = (await Promise.all(answers)).flat()
  if (ids.length > 0) throw new IcebridgeError('unavailable', unfinishedMessage(ids))
  const producers = await transactionalProducers(classic, layout)
  const open = producers.find(({ currentTxnStartOffset }) => currentTxnStartOffset >= 0n)
  if (open === undefined) return
  throw new IcebridgeError(
    'unavailable',
    `Producer ${open.producerId} has a transaction open at offset ${open.currentTxnStartOffset} of ` +
      `partition ${open.partition}, which no coordinator lists. If it hangs, abort it with kafka-transactions.sh.`,
  )
}
