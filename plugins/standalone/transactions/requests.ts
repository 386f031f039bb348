// What a producer asks of its coordinator.
import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  type AddPartitionsToTxnRequest,
  EndTxn,
  InitProducerId,
  type InitProducerIdRequest,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { CLUSTER, type Rights, topic, transactionalId } from '../broker/access.ts'
import { type Call, type Handler, handler } from '../broker/handler.ts'
import type { Needs } from '../broker/needs.ts'
import { checkAccess } from '../groups/guards.ts'
import type { Coordinator } from './coordinator.ts'
import { takeProducerId } from './producer-ids.ts'
import { theGroup } from './seam.ts'
import { identityOf, NOBODY, type Outcome } from './state.ts'
import { end, enlist, initialise } from './steps.ts'

const NOT_YOURS = { errorCode: ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED }
/** The first version of each request whose senders know PRODUCER_FENCED. */
const FENCED_SINCE = { init: 4, addOffsets: 2, end: 2 }
/** From this version of EndTxn on, every transaction has its own epoch. */
const FIRST_BUMPING_VERSION = 5

function mayUse(call: Rights, id: string): boolean {
  return call.may('write', transactionalId(id))
}

function worded({ header }: Call<unknown>, fencedSince: number, { errorCode, granted }: Outcome) {
  const isTooOld = errorCode === ErrorCode.PRODUCER_FENCED && header.apiVersion < fencedSince
  return {
    errorCode: isTooOld ? ErrorCode.INVALID_PRODUCER_EPOCH : errorCode,
    ...(granted ?? NOBODY),
  }
}

export function initProducerId(
  { database, scope }: Pick<Needs, 'database' | 'scope'>,
  coordinator: Coordinator,
  maxTimeoutMs: number,
): Handler {
  async function idempotent(): Promise<Outcome> {
    try {
      const producerId = await database.transaction((sql) => takeProducerId(sql, database.dialect))
      return { errorCode: ErrorCode.NONE, granted: { producerId, producerEpoch: 0 } }
    } catch (error) {
      return { errorCode: coordinator.failed(error) }
    }
  }

  async function answer(call: Call<InitProducerIdRequest>): Promise<Outcome> {
    const { transactionalId: id, transactionTimeoutMs: timeoutMs } = call.body
    if (id !== null && !mayUse(call, id)) return NOT_YOURS
    if (id === null && !call.may('idempotent-write', CLUSTER)) {
      return { errorCode: ErrorCode.CLUSTER_AUTHORIZATION_FAILED }
    }
    const hasId = call.body.producerId !== NOBODY.producerId
    const hasEpoch = call.body.producerEpoch !== NOBODY.producerEpoch
    if (hasId !== hasEpoch || id === '') return { errorCode: ErrorCode.INVALID_REQUEST }
    if (id === null) return idempotent()
    if (timeoutMs <= 0 || timeoutMs > maxTimeoutMs) {
      return { errorCode: ErrorCode.INVALID_TRANSACTION_TIMEOUT }
    }
    const claimed = hasId ? identityOf(call.body) : undefined
    const outcome = await coordinator.ask(id, initialise(timeoutMs, claimed))
    if (outcome.granted) {
      const { producerEpoch } = outcome.granted
      const { host } = call.client
      scope.log.info({ transactionalId: id, producerEpoch, host }, 'A producer has a new epoch')
    }
    return outcome
  }

  return handler(InitProducerId, { min: 0, max: 5 }, async (call) =>
    worded(call, FENCED_SINCE.init, await answer(call)),
  )
}

export function addOffsetsToTxn(coordinator: Coordinator): Handler {
  return handler(AddOffsetsToTxn, { min: 0, max: 4 }, async (call) => {
    const { transactionalId: id, groupId } = call.body
    if (!mayUse(call, id)) return NOT_YOURS
    const errorCode = checkAccess(call, 'read', groupId)
    if (errorCode) return { errorCode }
    const outcome = await coordinator.ask(id, enlist(call.body, theGroup(groupId)))
    return { errorCode: worded(call, FENCED_SINCE.addOffsets, outcome).errorCode }
  })
}

export function endTxn(coordinator: Coordinator): Handler {
  return handler(EndTxn, { min: 0, max: 5 }, async (call) => {
    const { transactionalId: id, committed } = call.body
    const step = end(call.body, committed, call.header.apiVersion >= FIRST_BUMPING_VERSION)
    const outcome = mayUse(call, id) ? await coordinator.ask(id, step) : NOT_YOURS
    return worded(call, FENCED_SINCE.end, outcome)
  })
}

/**
 * The gateway adds the partitions that exist through `Transactions`. What it sends here is to be
 * refused, or is its probe of a client's right to the id. Later versions are for brokers.
 */
export function addPartitionsToTxn({ topics }: Pick<Needs, 'topics'>): Handler {
  function faultOf(call: Call<AddPartitionsToTxnRequest>, name: string, partition: number): number {
    if (!mayUse(call, call.body.v3AndBelowTransactionalId)) return NOT_YOURS.errorCode
    if (!call.may('write', topic(name))) return ErrorCode.TOPIC_AUTHORIZATION_FAILED
    const exists = partition >= 0 && partition < (topics.byName(name)?.partitions ?? 0)
    return exists ? ErrorCode.NONE : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
  }

  return handler(AddPartitionsToTxn, { min: 0, max: 3 }, async (call) => {
    const asked = call.body.v3AndBelowTopics
    const hasFault = asked.some(({ name, partitions }) =>
      partitions.some((partition) => faultOf(call, name, partition)),
    )
    // With none, a topic or a right has appeared since the gateway looked, and the client asks again.
    const { OPERATION_NOT_ATTEMPTED, COORDINATOR_LOAD_IN_PROGRESS } = ErrorCode
    const otherwise = hasFault ? OPERATION_NOT_ATTEMPTED : COORDINATOR_LOAD_IN_PROGRESS
    const resultsByTopicV3AndBelow = asked.map(({ name, partitions }) => ({
      name,
      resultsByPartition: partitions.map((partitionIndex) => ({
        partitionIndex,
        partitionErrorCode: faultOf(call, name, partitionIndex) || otherwise,
      })),
    }))
    return { resultsByTopicV3AndBelow }
  })
}
