// Enrols diskless partitions in Kafka's transactions, with their marker partitions in their place.
import { pause } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind, messageOf } from '../../schemas/errors.ts'
import { groupBy } from '../../schemas/group-by.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { produceRefusal } from '../../schemas/kafka/produce-refusals.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { Added, Admission, TopicPartition, TransactionRef } from '../gateway/service.ts'
import { passBarrier } from './barrier.ts'
import type { Answer, Codes, Coordinators, NamedPartitions } from './coordinators.ts'
import type { Drains } from './drain.ts'
import type { MarkerTopics } from './marker-topics.ts'
import { markerTopicOf } from './names.ts'
import { refusal } from './troubles.ts'
import { verify } from './verdicts.ts'

/** How long a request is tried here before the client is told to try again. */
const PATIENCE_MS = 2000
const MAX_PAUSE_MS = 100

/** One request about one transaction. */
export interface Enrolment {
  readonly kafka: KafkaClient
  readonly coordinators: Coordinators
  readonly markerTopics: MarkerTopics
  readonly drains: Drains
  readonly transaction: TransactionRef
  readonly signal: AbortSignal
}

/** Under TV1 a producer keeps its epoch, so only the barrier keeps two transactions apart. */
export async function add(
  enrolment: Enrolment,
  diskless: readonly TopicPartition[],
  classic: readonly NamedPartitions[],
): Promise<Added & { readonly ends: readonly bigint[] }> {
  const partitions = await prepare(enrolment, diskless)
  const byName = groupBy(partitions, ({ topic }) => markerTopicOf(topic))
  const standIns = [...byName].map(([name, group]) => ({
    name,
    partitions: group.map(({ partition }) => partition),
  }))
  const { brokerId, value: codes } = await persist(
    enrolment.signal,
    () => register(enrolment, standIns, classic),
    ({ value }) => worstCode(value, standIns) !== ErrorCode.CONCURRENT_TRANSACTIONS,
  )
  const errorCode = worstCode(codes, standIns)
  const ends = errorCode ? [] : await barrier(enrolment, brokerId, partitions)
  return { errorCode, classic: new Map([...codes].filter(([name]) => !byName.has(name))), ends }
}

/** The transaction's own marker has a higher epoch, which refuses a write that comes after it. */
export async function admitV2(
  enrolment: Enrolment,
  partitions: readonly TopicPartition[],
): Promise<Admission[]> {
  const { errorCode, ends } = await add(enrolment, partitions, [])
  if (errorCode) return partitions.map(() => produceRefusal(errorCode, true))
  return ends.map((markerCursor) => ({ permit: { markerCursor, isV2: true } }))
}

/**
 * The cursors are read before the coordinator is asked, so the transaction's own marker cannot lie
 * below them, and voids the permit. An ending transaction is not waited for: the next one would
 * then take in the late write.
 */
export async function admitV1(
  enrolment: Enrolment,
  partitions: readonly TopicPartition[],
): Promise<Admission[]> {
  const { kafka, coordinators, drains, transaction, signal } = enrolment
  const topics = new Map(partitions.map(({ topic }) => [topic.id, topic]))
  const cursors = new Map<string, bigint[]>()
  for (const [id, topic] of topics) cursors.set(id, await drains.of(topic).refresh())
  const { brokerId, value } = await persist(signal, () => coordinators.describe(kafka, transaction))
  const judged = partitions.map((one) => ({
    ...one,
    errorCode: verify(value, transaction, markerTopicOf(one.topic), one.partition),
  }))
  const verified = judged.filter(({ errorCode }) => errorCode === ErrorCode.NONE)
  await barrier(enrolment, brokerId, await prepare(enrolment, verified))
  return judged.map(({ topic, partition, errorCode }) => {
    if (errorCode) return produceRefusal(errorCode, false)
    return { permit: { markerCursor: cursors.get(topic.id)?.[partition] ?? 0n, isV2: false } }
  })
}

/** Tries again while Kafka moves or the result is not final, unless an operator has to act. */
export async function persist<T>(
  signal: AbortSignal,
  attempt: () => Promise<T>,
  isFinal: (result: T) => boolean = () => true,
): Promise<T> {
  const untilMs = performance.now() + PATIENCE_MS
  for (let pauseMs = 5; !signal.aborted; pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS)) {
    try {
      const result = await attempt()
      if (isFinal(result) || performance.now() >= untilMs) return result
    } catch (error) {
      if (isKind(error, 'invalid') || performance.now() >= untilMs) throw error
    }
    await pause(pauseMs, signal)
  }
  throw new IcebridgeError('unavailable', `The request was given up: ${messageOf(signal.reason)}`)
}

function prepare(
  { markerTopics, signal }: Enrolment,
  partitions: readonly TopicPartition[],
): Promise<TopicPartition[]> {
  const prepareOne = async ({ topic, partition }: TopicPartition): Promise<TopicPartition> => ({
    topic: await markerTopics.prepare(topic),
    partition,
  })
  return persist(signal, () => Promise.all(partitions.map(prepareOne)))
}

async function register(
  { kafka, coordinators, transaction }: Enrolment,
  standIns: readonly NamedPartitions[],
  classic: readonly NamedPartitions[],
): Promise<Answer<Codes>> {
  const answer = await coordinators.add(kafka, transaction, [...standIns, ...classic])
  const errorCode = worstCode(answer.value, standIns)
  // The client's topic exists: the coordinator has yet to hear of a new marker partition.
  if (errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) throw refusal('add markers', errorCode)
  return answer
}

function worstCode(codes: Codes, topics: readonly NamedPartitions[]): number {
  const all = topics.flatMap(({ name, partitions }) =>
    partitions.map((one) => codes.get(name)?.get(one) ?? ErrorCode.UNKNOWN_SERVER_ERROR),
  )
  const errors = all.filter((code) => code !== ErrorCode.NONE)
  return errors.find((code) => code !== ErrorCode.OPERATION_NOT_ATTEMPTED) ?? errors[0] ?? 0
}

async function barrier(
  { kafka, drains, transaction: { producerId }, signal }: Enrolment,
  coordinatorId: number,
  partitions: readonly TopicPartition[],
): Promise<bigint[]> {
  if (partitions.length === 0) return []
  return persist(signal, () =>
    passBarrier({ kafka, drains, producerId, coordinatorId }, partitions),
  )
}
