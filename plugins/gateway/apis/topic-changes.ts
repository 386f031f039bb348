// CreatePartitions and DeleteTopics: Kafka decides, and the log follows.
import { CreatePartitions, DeleteTopics } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type Failure, failureOf } from '../../../schemas/kafka/failure.ts'
import type { Topic } from '../../topics/service.ts'
import { type Gateway, shellHandler } from '../handler.ts'
import { RESERVED } from '../stand-ins.ts'
import { assertSteady } from './failure.ts'

/** A client may ask Kafka not to wait at all, and a trial would then only time out. */
const TRIAL_TIMEOUT_MS = 20_000

/** Kafka has made the change, so a failure here is only logged: the shells' task catches up. */
async function follow(gateway: Gateway, topic: Topic, change: Promise<unknown>): Promise<void> {
  await change.catch((error: unknown) => {
    gateway.logger.warn({ err: error, topic: topic.name }, 'Following a change in Kafka failed')
  })
}

export async function grow(gateway: Gateway, topic: Topic, partitions: number): Promise<void> {
  const { topics, offsets } = gateway
  if (partitions <= topic.partitions || !topics.isCurrent()) return
  const grown = topics.grow(topic.id, partitions, (transaction) =>
    offsets.addPartitions(transaction, topic.id, partitions),
  )
  await follow(gateway, topic, grown)
}

export function forget(gateway: Gateway, topic: Topic): Promise<void> {
  return follow(gateway, topic, gateway.topics.delete(topic.id))
}

export const createPartitions = shellHandler(CreatePartitions, { min: 0, max: 3 }, async (call) => {
  const { body, gateway } = call
  await gateway.router.locate(body.topics, 'writes')
  const refusals = new Map<string, Failure>()
  const topics = body.topics.filter(({ name }) => {
    try {
      const topic = gateway.topics.byName(name)
      if (topic !== undefined) assertSteady(gateway.topics, topic)
      if (gateway.standIns.has({ name })) refusals.set(name, RESERVED)
    } catch (error) {
      refusals.set(name, failureOf(error))
    }
    return !refusals.has(name)
  })
  const changed = call.forward({ ...body, topics }).then(async (response) => {
    for (const { name, errorCode } of body.validateOnly ? [] : response.results) {
      const topic = gateway.topics.byName(name)
      const count = topics.find((asked) => asked.name === name)?.count ?? 0
      if (topic !== undefined && errorCode === ErrorCode.NONE) await grow(gateway, topic, count)
    }
    return response
  })
  const response = await gateway.inFlight.track(topics, changed)
  if (refusals.size === 0) return response
  // Kafka's objection comes before ours, so that a client without the right learns nothing.
  const refused = body.topics.filter((topic) => !topics.includes(topic))
  const trial = await call.forward({
    topics: refused,
    validateOnly: true,
    timeoutMs: TRIAL_TIMEOUT_MS,
  })
  const results = trial.results.map((result) =>
    result.errorCode === ErrorCode.NONE ? { ...result, ...refusals.get(result.name) } : result,
  )
  return { ...response, results: [...response.results, ...results] }
})

export const deleteTopics = shellHandler(DeleteTopics, { min: 1, max: 6 }, async (call) => {
  const { body, gateway } = call
  const refs = [
    ...body.topicNames.map((name) => ({ name })),
    ...body.topics.map(({ name, topicId }) => ({ name: name ?? '', topicId })),
  ]
  await gateway.router.locate(refs, 'writes')
  // Looked up first, since the name may belong to a new topic by the time Kafka answers.
  const doomed = refs.flatMap((ref) => gateway.router.topicOf(ref) ?? [])
  const response = await call.forward({
    ...body,
    topicNames: body.topicNames.filter((name) => !gateway.standIns.has({ name })),
    topics: body.topics.filter((ref) => !gateway.standIns.has(ref)),
  })
  for (const { name, topicId, errorCode } of response.responses) {
    const topic = doomed.find((one) => one.id === topicId || one.name === name)
    if (topic !== undefined && errorCode === ErrorCode.NONE) await forget(gateway, topic)
    if (name && errorCode === ErrorCode.NONE) gateway.traffic.forget(name)
  }
  const refused = refs.filter((ref) => gateway.standIns.has(ref))
  return {
    ...response,
    responses: [...response.responses, ...refused.map((ref) => ({ ...ref, ...RESERVED }))],
  }
})
