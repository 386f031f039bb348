// Answers JoinGroup, SyncGroup, Heartbeat and LeaveGroup by applying the pure steps to the store.
import { randomUUID } from 'node:crypto'
import type { Logger } from 'pino'
import { pause } from '../../../../runtime/waiting.ts'
import type { Api, Draft, RequestOf, ResponseOf } from '../../../../schemas/kafka/api.ts'
import { Heartbeat, JoinGroup, LeaveGroup, SyncGroup } from '../../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import { type Call, type Handler, handler } from '../../broker/handler.ts'
import { checkNamedAccess, guarded, isStorable } from '../guards.ts'
import type { GroupConfig } from '../settings.ts'
import type { GroupStore } from '../store.ts'
import { type Join, type JoinAnswer, type Joined, join, joinAnswer, refuseJoin } from './join.ts'
import { classicGroup, classicOf } from './kind.ts'
import { assign, heartbeat, leave, type SyncAnswer, syncAnswer } from './membership.ts'
import { memberOf } from './state.ts'

/** Of all the protocols that one member offers. */
const MAX_METADATA_BYTES = 2 ** 20
const MAX_PROTOCOLS = 64
const MAX_ID_PREFIX_LENGTH = 150
/** A timer may fire just before the database's clock agrees. */
const TIMER_SLACK_MS = 3

type CallOf<A> = Call<RequestOf<A>>

export function classicHandlers(store: GroupStore, config: GroupConfig, log: Logger): Handler[] {
  function forMembers<Request extends { groupId: string }, Response>(
    api: Api<Request, Response>,
    max: number,
    refuse: (errorCode: number) => NoInfer<Draft<Response>>,
    answer: (call: Call<Request>) => Promise<NoInfer<Draft<Response>>>,
  ): Handler {
    return handler(api, { min: 0, max }, async (call) => {
      const errorCode = checkNamedAccess(call, 'read', call.body.groupId)
      return errorCode ? refuse(errorCode) : guarded(log, refuse, () => answer(call))
    })
  }
  const refuse = (errorCode: number): { errorCode: number } => ({ errorCode })
  return [
    forMembers(
      JoinGroup,
      9,
      (errorCode) => withProtocolName(refuseJoin(errorCode, ''), 0),
      async (call) =>
        withProtocolName(await onJoin(store, config, log, call), call.header.apiVersion),
    ),
    forMembers(SyncGroup, 5, refuse, (call) => onSync(store, call)),
    forMembers(Heartbeat, 4, refuse, (call) => onHeartbeat(store, call)),
    forMembers(LeaveGroup, 5, refuse, (call) => onLeave(store, call)),
  ]
}

/** The name can be null only from version 7. */
function withProtocolName(answer: JoinAnswer, apiVersion: number): JoinAnswer {
  return apiVersion >= 7 ? answer : { ...answer, protocolName: answer.protocolName ?? '' }
}

function joinOf({ body, header, client }: CallOf<typeof JoinGroup>): Join {
  const { memberId, protocolType, sessionTimeoutMs, groupInstanceId: instanceId } = body
  const clientId = header.clientId ?? ''
  const prefix = [...(instanceId ?? clientId)].slice(0, MAX_ID_PREFIX_LENGTH).join('')
  const profile = {
    instanceId,
    clientId,
    clientHost: `/${client.host}`,
    sessionTimeoutMs,
    rebalanceTimeoutMs: body.rebalanceTimeoutMs < 0 ? sessionTimeoutMs : body.rebalanceTimeoutMs,
    protocols: body.protocols.map(({ name, metadata }) => ({
      name,
      metadata: metadata.toString('base64'),
    })),
  }
  const named = `${prefix}-${randomUUID()}`
  const freshId = isStorable(named) ? named : randomUUID()
  return { apiVersion: header.apiVersion, memberId, freshId, protocolType, profile }
}

function checkJoin(body: RequestOf<typeof JoinGroup>, config: GroupConfig, log: Logger): number {
  const { sessionTimeoutMs, protocols, groupId } = body
  if (
    sessionTimeoutMs < config['group.min.session.timeout.ms'] ||
    sessionTimeoutMs > config['group.max.session.timeout.ms']
  ) {
    return ErrorCode.INVALID_SESSION_TIMEOUT
  }
  const sizeBytes = protocols.reduce((sum, { metadata }) => sum + metadata.length, 0)
  if (sizeBytes <= MAX_METADATA_BYTES && protocols.length <= MAX_PROTOCOLS) return ErrorCode.NONE
  const limit = `${MAX_PROTOCOLS} protocols or ${MAX_METADATA_BYTES} bytes of subscriptions`
  log.warn(`A member of the group ${groupId} was refused for offering over ${limit}.`)
  return ErrorCode.INVALID_REQUEST
}

async function onJoin(
  store: GroupStore,
  config: GroupConfig,
  log: Logger,
  call: CallOf<typeof JoinGroup>,
): Promise<JoinAnswer> {
  const { groupId, memberId, groupInstanceId: instanceId } = call.body
  const errorCode = checkJoin(call.body, config, log)
  if (errorCode) return refuseJoin(errorCode, memberId)

  const request = joinOf(call)
  const initialDelayMs = config['group.initial.rebalance.delay.ms']
  const rules = { maxMembers: config['group.max.size'], initialDelayMs }
  const joined = await store.change<Joined>(groupId, (group, { nowMs }) => {
    const state = classicOf(group)
    if (
      group &&
      group.type !== 'classic' &&
      !store.rows.kindOf(group).summary(group.state).isEmpty
    ) {
      return {
        answer: { state, answer: refuseJoin(ErrorCode.INCONSISTENT_GROUP_PROTOCOL, memberId) },
      }
    }
    const answer = join(state, request, rules, nowMs)
    return { group: answer.state === state ? group : classicGroup(answer.state), answer }
  })
  const who = { memberId: memberId || request.freshId, instanceId }
  if (memberOf(joined.state, who.memberId)) store.heard(groupId, who.memberId)
  if (joined.answer) return joined.answer

  const { signal } = call.client
  if (joined.state.gatherUntilMs !== null) {
    // The sweep would end the delay too, but up to a second late.
    await pause(initialDelayMs + TIMER_SLACK_MS, signal)
    await store.expire(groupId)
  }
  return store.waitFor(groupId, signal, (group) => joinAnswer(classicOf(group), who))
}

async function onSync(store: GroupStore, call: CallOf<typeof SyncGroup>): Promise<SyncAnswer> {
  const { groupId, memberId, protocolType, protocolName, ...body } = call.body
  const who = { memberId, instanceId: body.groupInstanceId, generation: body.generationId }
  const sync = { ...who, protocolType, protocolName }
  if (classicOf(await store.read(groupId)).leaderId === memberId) {
    const assignments = new Map(
      body.assignments.map((one) => [one.memberId, one.assignment.toString('base64')]),
    )
    const answer = await store.change(groupId, (group, { nowMs }) => {
      const before = classicOf(group)
      const state = assign(before, sync, assignments, nowMs)
      return {
        group: state === before ? group : classicGroup(state),
        answer: syncAnswer(state, sync),
      }
    })
    if (answer && !answer.errorCode) store.heard(groupId, memberId)
    if (answer) return answer
  }
  let hasWaited = false
  return store.waitFor(groupId, call.client.signal, (group) => {
    const answer = syncAnswer(classicOf(group), sync)
    if (!answer?.errorCode) store.heard(groupId, memberId)
    // The generation was right when the member asked, and it has lost nothing but time.
    const isOvertaken = hasWaited && answer?.errorCode === ErrorCode.ILLEGAL_GENERATION
    hasWaited = true
    return isOvertaken ? { errorCode: ErrorCode.REBALANCE_IN_PROGRESS } : answer
  })
}

async function onHeartbeat(
  store: GroupStore,
  { body }: CallOf<typeof Heartbeat>,
): Promise<{ errorCode: number }> {
  const { groupId, memberId, groupInstanceId: instanceId, generationId: generation } = body
  const state = classicOf(await store.read(groupId))
  const errorCode = heartbeat(state, { memberId, instanceId, generation })
  if (!errorCode || errorCode === ErrorCode.REBALANCE_IN_PROGRESS) store.heard(groupId, memberId)
  return { errorCode }
}

async function onLeave(
  store: GroupStore,
  { body, header }: CallOf<typeof LeaveGroup>,
): Promise<Draft<ResponseOf<typeof LeaveGroup>>> {
  const isBatch = header.apiVersion >= 3
  const named = isBatch ? body.members : [{ memberId: body.memberId, groupInstanceId: null }]
  const leavers = named.map((one) => ({ memberId: one.memberId, instanceId: one.groupInstanceId }))
  const errorCodes = await store.change(body.groupId, (group, { nowMs }) => {
    const before = classicOf(group)
    const { state, errorCodes } = leave(before, leavers, nowMs)
    return { group: state === before ? group : classicGroup(state), answer: errorCodes }
  })
  if (!isBatch) return { errorCode: errorCodes[0] ?? ErrorCode.NONE }
  const members = named.map(({ memberId, groupInstanceId }, index) => ({
    memberId,
    groupInstanceId,
    errorCode: errorCodes[index] ?? ErrorCode.NONE,
  }))
  return { members }
}
