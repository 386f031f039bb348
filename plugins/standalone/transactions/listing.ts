// DescribeTransactions and ListTransactions.
import { nowMs } from '../../../runtime/sql/portable.ts'
import { isKind } from '../../../schemas/errors.ts'
import {
  DescribeTransactions,
  type DescribeTransactionsResponseTransactionState,
  type Draft,
  ListTransactions,
  type ListTransactionsRequest,
  type ListTransactionsResponse,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type Rights, topic, transactionalId } from '../broker/access.ts'
import { type Call, type Handler, handler } from '../broker/handler.ts'
import type { Needs } from '../broker/needs.ts'
import { leadersOf } from '../broker/roll.ts'
import { liveById, type View } from '../broker/view.ts'
import { Patterns } from '../groups/consumer/patterns.ts'
import type { Coordinator } from './coordinator.ts'
import { identityOf, PHASES } from './state.ts'
import { tablesOf } from './tables.ts'

type Description = Draft<DescribeTransactionsResponseTransactionState>

/** Kafka has two more, in which it never shows an id. */
const KNOWN_STATES: readonly string[] = [...PHASES, 'PrepareEpochFence', 'Dead']

export function describeTransactions(
  { topics }: Pick<Needs, 'topics'>,
  coordinator: Coordinator,
): Handler {
  async function describe(call: Rights, id: string): Promise<Description> {
    if (!call.may('describe', transactionalId(id))) {
      return { errorCode: ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED }
    }
    if (id === '') return { errorCode: ErrorCode.INVALID_REQUEST }
    const state = await coordinator.store.read(id)
    if (state === undefined) return { errorCode: ErrorCode.TRANSACTIONAL_ID_NOT_FOUND }
    return {
      ...identityOf(state),
      transactionState: state.phase,
      transactionTimeoutMs: state.timeoutMs,
      transactionStartTimeMs: BigInt(state.startedMs),
      topics: Object.entries(state.partitions).flatMap(([topicId, partitions]) => {
        const name = liveById(topics, topicId)?.name
        const isVisible = name !== undefined && call.may('describe', topic(name))
        return isVisible ? [{ topic: name, partitions: [...partitions] }] : []
      }),
    }
  }

  return handler(DescribeTransactions, { min: 0, max: 0 }, async (call) => {
    const transactionStates: Description[] = []
    for (const id of new Set(call.body.transactionalIds)) {
      const found = await describe(call, id).catch((error: unknown) => ({
        errorCode: coordinator.failed(error),
      }))
      transactionStates.push({ transactionalId: id, ...found })
    }
    return { transactionStates }
  })
}

/** Clients ask every broker and add up the answers, so each lists only its share. */
export function listTransactions(
  { database }: Pick<Needs, 'database'>,
  coordinator: Coordinator,
  view: View,
): Handler {
  async function list(
    call: Call<ListTransactionsRequest>,
  ): Promise<Draft<ListTransactionsResponse>> {
    const { stateFilters, durationFilter, transactionalIdPattern: pattern } = call.body
    const { brokerId } = call.client
    const states = new Set(stateFilters)
    const producerIds = new Set(call.body.producerIdFilters)
    const all = await tablesOf(database.sql)
      .selectFrom('standalone_transactors')
      .select(['transactional_id as id', 'producer_id', 'phase', 'started_ms'])
      .select(nowMs(database.dialect).as('now_ms'))
      .execute()
    const rows = all.filter(
      ({ id, producer_id, phase, started_ms, now_ms }) =>
        (states.size === 0 || states.has(phase)) &&
        (producerIds.size === 0 || producerIds.has(producer_id)) &&
        (durationFilter < 0n || now_ms - started_ms > durationFilter) &&
        (brokerId === undefined || brokerId === leadersOf(view.roll(), id)(0)) &&
        call.may('describe', transactionalId(id)),
    )
    const ids = rows.map(({ id }) => id)
    const matching = new Set(pattern ? await new Patterns().matching(pattern, ids) : ids)
    return {
      unknownStateFilters: [...states].filter((state) => !KNOWN_STATES.includes(state)),
      transactionStates: rows
        .filter(({ id }) => matching.has(id))
        .map(({ id, producer_id, phase }) => ({
          transactionalId: id,
          producerId: producer_id,
          transactionState: phase,
        })),
    }
  }

  return handler(ListTransactions, { min: 0, max: 2 }, (call) =>
    list(call).catch((error: unknown) => ({
      errorCode: isKind(error, 'invalid')
        ? ErrorCode.INVALID_REGULAR_EXPRESSION
        : coordinator.failed(error),
    })),
  )
}
