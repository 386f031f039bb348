// Ending transactions, and the APIs with which operators look at them and abort them.
import {
  DescribeProducers,
  type DescribeProducersResponsePartitionResponse,
  DescribeTransactions,
  type Draft,
  EndTxn,
  WriteTxnMarkers,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type Gateway, handler } from '../handler.ts'
import { type Place, TRY_AGAIN } from '../router.ts'

export const endTxn = handler(EndTxn, { min: 0, max: 5 }, async ({ body, forward, gateway }) => {
  const response = await forward()
  if (response.errorCode === ErrorCode.NONE) gateway.transactions.ended(body)
  return response
})

export const describeTransactions = handler(
  DescribeTransactions,
  { min: 0, max: 0 },
  async (call) => {
    const { transactions } = call.gateway
    const response = await call.forward()
    for (const state of response.transactionStates) {
      const names = state.topics.flatMap(({ topic }) => transactions.standsFor(topic)?.name ?? [])
      if (names.length === 0) continue
      const visible = await call.session.vouch(call.header, names, 'describe')
      state.topics = state.topics.flatMap((listed) => {
        const name = transactions.standsFor(listed.topic)?.name
        if (name === undefined) return [listed]
        return visible.has(name) ? [{ ...listed, topic: name }] : []
      })
    }
    return response
  },
)

export const describeProducers = handler(DescribeProducers, { min: 0, max: 0 }, async (call) => {
  const place = await call.settle(call.body.topics, 'reads', 'read')
  const placed = call.body.topics.map((asked) => ({ asked, found: place(asked) }))
  // Kafka words a denial.
  const isForKafka = ({ found }: { found: Place }): boolean =>
    found.to === 'kafka' || found.to === 'denied'
  const inKafka = placed.filter(isForKafka)
  const response = await call.forward({ topics: inKafka.map(({ asked }) => asked) })
  const local = []
  // A partition may have thousands of producers, so a request that repeats it gets them once.
  const answered = new Set<string>()
  for (const { asked, found } of placed.filter((one) => !isForKafka(one))) {
    const partitions = []
    for (const partitionIndex of asked.partitionIndexes) {
      const key = `${partitionIndex} ${asked.name}`
      if (answered.has(key)) continue
      answered.add(key)
      partitions.push({
        partitionIndex,
        ...(await producersOf(call.gateway, found, partitionIndex)),
      })
    }
    local.push({ name: asked.name, partitions })
  }
  return { ...response, topics: [...response.topics, ...local] }
})

async function producersOf(
  { log, logger }: Gateway,
  { to, topic }: Place,
  partition: number,
): Promise<Draft<DescribeProducersResponsePartitionResponse>> {
  if (to !== 'log') return { errorCode: TRY_AGAIN }
  if (partition < 0 || partition >= topic.partitions) {
    return { errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION }
  }
  try {
    const producers = await log.producers({ topicId: topic.id, partition })
    const activeProducers = producers.map(({ openedAt = -1n, ...producer }) => ({
      ...producer,
      currentTxnStartOffset: openedAt,
    }))
    return { activeProducers, errorMessage: null }
  } catch (error) {
    logger.warn({ err: error, topic: topic.name }, 'Listing producers failed')
    return { errorCode: TRY_AGAIN }
  }
}

const MARKER_ERRORS = {
  log: ErrorCode.POLICY_VIOLATION,
  held: ErrorCode.NOT_LEADER_OR_FOLLOWER,
  unsure: ErrorCode.NOT_LEADER_OR_FOLLOWER,
  denied: ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
}

/** A marker would take an offset in the shell, and leave the log's transaction open. */
export const writeTxnMarkers = handler(WriteTxnMarkers, { min: 1, max: 2 }, async (call) => {
  const { body, gateway } = call
  const refs = body.markers.flatMap(({ topics }) => topics)
  const place = await call.settle(refs, 'writes', 'describe')
  const refused = body.markers.map(({ producerId, topics }) => ({
    producerId,
    topics: topics.flatMap((topic) => {
      const { to } = place(topic)
      if (to === 'kafka') return []
      const errorCode = MARKER_ERRORS[to]
      const partitions = topic.partitionIndexes.map((partitionIndex) => ({
        partitionIndex,
        errorCode,
      }))
      return [{ name: topic.name, partitions }]
    }),
  }))
  const diskless = refs.find((ref) => place(ref).to === 'log')
  if (diskless !== undefined) {
    // The response has no room for a message.
    gateway.logger.warn(
      { topic: diskless.name },
      'Only its coordinator can end a transaction in a diskless topic. Let it time out, or run "kafka-transactions.sh forceTerminateTransaction".',
    )
  }
  const markers = body.markers
    .map((marker) => ({
      ...marker,
      topics: marker.topics.filter((ref) => place(ref).to === 'kafka'),
    }))
    .filter(({ topics }) => topics.length > 0)
  const sent = markers.flatMap(({ topics }) => topics)
  const response = await gateway.inFlight.track(sent, call.forward({ markers }))
  for (const { producerId, topics } of refused.filter((one) => one.topics.length > 0)) {
    const answered = response.markers.find((one) => one.producerId === producerId)
    if (answered) answered.topics.push(...topics)
    else response.markers.push({ producerId, topics })
  }
  return response
})
