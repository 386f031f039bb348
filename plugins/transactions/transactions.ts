// Serves the gateway's questions about transactions, with Kafka as their coordinator.
import type { Scope } from '../../runtime/plugin.ts'
import { isKind, messageOf } from '../../schemas/errors.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { tryAgain } from '../../schemas/kafka/produce-refusals.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { TopicPartition, TransactionRef, Transactions } from '../gateway/service.ts'
import { Coordinators } from './coordinators.ts'
import type { Drains } from './drain.ts'
import { add, admitV1, admitV2, type Enrolment, persist } from './enrolment.ts'
import type { MarkerTopics } from './marker-topics.ts'
import { topicIdIn } from './names.ts'
import type { Needs } from './needs.ts'
import { BLOCKED, setAlarm } from './troubles.ts'
import { verify } from './verdicts.ts'

/** A broker answers one request of a connection at a time, and an addition waits for replicas. */
const LANES = 4

export interface Parts {
  readonly markerTopics: MarkerTopics
  readonly drains: Drains
  ended(producerId: bigint): void
}

export function kafkaTransactions(scope: Scope, needs: Needs, parts: Parts): Transactions {
  const { topics, classic } = needs
  const coordinators = new Coordinators()
  const lanes = Array.from({ length: LANES }, () => classic.dedicated())
  for (const lane of lanes) scope.defer(() => lane.close())

  const laneOf = ({ producerId }: TransactionRef): KafkaClient =>
    lanes[Number(producerId % BigInt(LANES))] ?? classic
  const enrolment = (transaction: TransactionRef, signal: AbortSignal): Enrolment => {
    return { ...parts, kafka: laneOf(transaction), coordinators, transaction, signal }
  }

  /** The client is told to try again whatever went wrong, so a missing right needs an alarm. */
  async function watched<T>(
    partitions: readonly TopicPartition[],
    work: Promise<T>,
    onFailure: (message: string) => T,
  ): Promise<T> {
    const ids = [...new Set(partitions.map(({ topic }) => topic.id))]
    const alarm = (message?: string): Promise<unknown> =>
      Promise.all(ids.map((id) => setAlarm(topics, id, BLOCKED, message)))
    try {
      const result = await work
      void alarm()
      return result
    } catch (error) {
      if (isKind(error, 'invalid')) await alarm(error.message)
      scope.log.debug({ err: error }, 'A transaction has to wait')
      return onFailure(messageOf(error))
    }
  }

  return {
    add(transaction, diskless, others, signal) {
      const errorCode = ErrorCode.COORDINATOR_NOT_AVAILABLE
      const work = add(enrolment(transaction, signal), diskless, others)
      return watched(diskless, work, () => ({
        errorCode,
        classic: new Map(
          others.map(({ name, partitions }) => [
            name,
            new Map(partitions.map((partition) => [partition, errorCode])),
          ]),
        ),
        ends: [],
      }))
    },
    admit(transaction, partitions, isV2, signal) {
      const work = (isV2 ? admitV2 : admitV1)(enrolment(transaction, signal), partitions)
      return watched(partitions, work, (message) => partitions.map(() => tryAgain(message)))
    },
    async includes(transaction, topic) {
      const kafka = laneOf(transaction)
      const { value } = await persist(scope.signal, () => coordinators.describe(kafka, transaction))
      return verify(value, transaction, topic) === ErrorCode.NONE
    },
    ended: ({ producerId }) => parts.ended(producerId),
    standsFor(name) {
      const id = topicIdIn(name)
      return id === undefined ? undefined : topics.byId(id)
    },
  }
}
