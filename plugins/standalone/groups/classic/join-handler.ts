// Answers JoinGroup: checks its bounds, applies the pure step, and waits for the next generation.
import { randomUUID } from 'node:crypto'
import type { Logger } from 'pino'
import { pause } from '../../../../runtime/waiting.ts'
import type { JoinGroupRequest } from '../../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import type { Call } from '../../broker/handler.ts'
import { isStorable } from '../guards.ts'
import type { Group } from '../kind.ts'
import type { GroupConfig } from '../settings.ts'
import type { GroupStore } from '../store.ts'
import { type Join, type JoinAnswer, type Joined, join, joinAnswer, refuseJoin } from './join.ts'
import { classicGroup, classicOf } from './kind.ts'
import { memberOf } from './state.ts'

/** Of all the protocols that one member offers. */
const MAX_METADATA_BYTES = 2 ** 20
const MAX_PROTOCOLS = 64
const MAX_ID_PREFIX_LENGTH = 150
/** A timer may fire just before the database's clock agrees. */
const TIMER_SLACK_MS = 3

/** The name can be null only from version 7. */
export function withProtocolName(answer: JoinAnswer, apiVersion: number): JoinAnswer {
  return apiVersion >= 7 ? answer : { ...answer, protocolName: answer.protocolName ?? '' }
}

function joinOf({ body, header, client }: Call<JoinGroupRequest>): Join {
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

function checkJoin(body: JoinGroupRequest, config: GroupConfig, log: Logger): number {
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

/** An empty group of another kind becomes a classic one. */
function checkGroup(store: GroupStore, group: Group | undefined, memberId: string): number {
  if (!group) return memberId === '' ? ErrorCode.NONE : ErrorCode.UNKNOWN_MEMBER_ID
  const isOpen = group.type === 'classic' || store.rows.kindOf(group).summary(group.state).isEmpty
  return isOpen ? ErrorCode.NONE : ErrorCode.INCONSISTENT_GROUP_PROTOCOL
}

export async function onJoin(
  store: GroupStore,
  config: GroupConfig,
  log: Logger,
  call: Call<JoinGroupRequest>,
): Promise<JoinAnswer> {
  const { groupId, memberId, groupInstanceId: instanceId } = call.body
  const errorCode = checkJoin(call.body, config, log)
  if (errorCode) return refuseJoin(errorCode, memberId)

  const request = joinOf(call)
  const initialDelayMs = config['group.initial.rebalance.delay.ms']
  const rules = { maxMembers: config['group.max.size'], initialDelayMs }
  const joined = await store.change<Joined>(groupId, (group, { nowMs }) => {
    const state = classicOf(group)
    const refusal = checkGroup(store, group, memberId)
    if (refusal) return { answer: { state, answer: refuseJoin(refusal, memberId) } }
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
