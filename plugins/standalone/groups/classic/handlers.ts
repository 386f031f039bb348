// Answers JoinGroup, SyncGroup, Heartbeat and LeaveGroup by applying the pure steps to the store.
import type { Logger } from 'pino'
import type { Api, Draft, RequestOf, ResponseOf } from '../../../../schemas/kafka/api.ts'
import { Heartbeat, JoinGroup, LeaveGroup, SyncGroup } from '../../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import { type Call, type Handler, handler } from '../../broker/handler.ts'
import { checkNamedAccess, guarded } from '../guards.ts'
import type { GroupConfig } from '../settings.ts'
import type { GroupStore } from '../store.ts'
import { refuseJoin } from './join.ts'
import { onJoin, withProtocolName } from './join-handler.ts'
import { classicGroup, classicOf } from './kind.ts'
import { assign, heartbeat, leave, type SyncAnswer, syncAnswer } from './membership.ts'

type CallOf<A> = Call<RequestOf<A>>

export function classicHandlers(store: GroupStore, config: GroupConfig, log: Logger): Handler[] {
  function forMembers<Request extends { groupId: string }, Response>(
    api: Api<Request, Response>,
    max: number,
    refusal: (errorCode: number, call: Call<Request>) => NoInfer<Draft<Response>>,
    answer: (call: Call<Request>) => Promise<NoInfer<Draft<Response>>>,
  ): Handler {
    return handler(api, { min: 0, max }, async (call) => {
      const refuse = (errorCode: number): Draft<Response> => refusal(errorCode, call)
      const errorCode = checkNamedAccess(call, 'read', call.body.groupId)
      return errorCode ? refuse(errorCode) : guarded(log, refuse, () => answer(call))
    })
  }
  const refuse = (errorCode: number): { errorCode: number } => ({ errorCode })
  return [
    forMembers(
      JoinGroup,
      9,
      (errorCode, { body, header }) =>
        withProtocolName(refuseJoin(errorCode, body.memberId), header.apiVersion),
      async (call) =>
        withProtocolName(await onJoin(store, config, log, call), call.header.apiVersion),
    ),
    forMembers(SyncGroup, 5, refuse, (call) => onSync(store, call)),
    forMembers(Heartbeat, 4, refuse, (call) => onHeartbeat(store, call)),
    forMembers(LeaveGroup, 5, refuse, (call) => onLeave(store, call)),
  ]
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
