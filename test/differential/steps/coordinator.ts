// What a transactional producer asks of its coordinator.
import {
  AddPartitionsToTxn,
  DescribeTransactions,
  type DescribeTransactionsResponseTransactionState,
  EndTxn,
  FindCoordinator,
  InitProducerId,
} from '../../../schemas/kafka/codec.ts'
import { only } from '../../interop/gateway/wire.ts'
import type { Dice } from '../../support/dice.ts'
import { eventually } from '../../support/eventually.ts'
import { PATIENCE } from '../client.ts'
import { ask, type Script } from '../step.ts'
import { Producer } from './producer.ts'
import { boundsOf, CLASSIC_TOPIC, PARTITIONS, pickPartitions, TOPIC } from './topic.ts'

/** Kafka's greatest, so that none times out. */
const TIMEOUT_MS = 900_000
const TRANSACTION_COORDINATOR = 1

/** Waits until the producer's markers are in both logs. */
export function* settle({ alias }: Producer): Script<DescribeTransactionsResponseTransactionState> {
  const settled = yield* ask({
    name: 'DescribeTransactions',
    args: { alias },
    play: (client) =>
      eventually(async () => {
        const transactionalIds = [client.name(alias)]
        const answer = await client.call(DescribeTransactions, 0, { transactionalIds })
        const state = only(answer.transactionStates)
        for (const { partitions } of state.topics) partitions.sort()
        return !state.transactionState.startsWith('Prepare') && state
      }, PATIENCE),
  })
  for (const partition of PARTITIONS) yield* boundsOf(partition)
  return settled
}

/** Starts the producer, or a successor that fences it and aborts its transaction. */
export function* initialise(producer: Producer): Script {
  const { alias } = producer
  const { producerEpoch } = yield* ask({
    name: 'InitProducerId',
    args: { alias },
    async play(client) {
      const transactionalId = client.name(alias)
      await client.call(FindCoordinator, 3, {
        key: transactionalId,
        keyType: TRANSACTION_COORDINATOR,
      })
      const request = { transactionalId, transactionTimeoutMs: TIMEOUT_MS }
      const answer = await client.call(InitProducerId, 4, request)
      client.producerIds.set(alias, answer.producerId)
      return answer
    },
  })
  producer.moveTo(producerEpoch)
  producer.open.clear()
  yield* settle(producer)
}

export function* startTransactional(alias: string, version: 1 | 2): Script<Producer> {
  const producer = new Producer(alias, version)
  yield* initialise(producer)
  return producer
}

export function* add(dice: Dice, { alias }: Producer, partitions: number[], epoch: number): Script {
  const version = dice.between(0, 3)
  const topics = [{ topic: TOPIC, partitions }]
  if (dice.oneIn(4)) topics.push({ topic: CLASSIC_TOPIC, partitions: pickPartitions(dice) })
  yield {
    name: 'AddPartitionsToTxn',
    args: { version, alias, epoch, topics },
    play: (client) =>
      client.call(AddPartitionsToTxn, version, {
        v3AndBelowTransactionalId: client.name(alias),
        v3AndBelowProducerId: client.producerIds.get(alias),
        v3AndBelowProducerEpoch: epoch,
        v3AndBelowTopics: topics.map((one) => ({ ...one, name: client.name(one.topic) })),
      }),
  }
}

export function* end(dice: Dice, producer: Producer, epoch = producer.epoch): Script {
  const { alias, transactionVersion } = producer
  const version = transactionVersion === 2 ? 5 : dice.between(0, 4)
  const committed = dice.oneIn(2)
  const answer = yield* ask({
    name: 'EndTxn',
    args: { version, alias, epoch, committed },
    play: (client) =>
      client.call(EndTxn, version, {
        transactionalId: client.name(alias),
        producerId: client.producerIds.get(alias),
        producerEpoch: epoch,
        committed,
      }),
  })
  if (answer.errorCode !== 0) return
  producer.open.clear()
  if (transactionVersion === 2) producer.moveTo(answer.producerEpoch)
}
