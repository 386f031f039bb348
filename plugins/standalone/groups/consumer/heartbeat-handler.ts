// Answers ConsumerGroupHeartbeat: checks rights, and takes the group's lock only to change it.
import { randomBytes } from 'node:crypto'
import type { Failure } from '../../../../schemas/kafka/failure.ts'
import {
  ConsumerGroupHeartbeat,
  type ConsumerGroupHeartbeatRequest as Request,
} from '../../../../schemas/kafka/generated/consumer-group-heartbeat.ts'
import { group as groupNamed, topic } from '../../broker/access.ts'
import { type Call, type Handler, handler } from '../../broker/handler.ts'
import type { Needs } from '../../broker/needs.ts'
import { bare, refusal } from '../../broker/refusal.ts'
import { liveTopics } from '../../broker/view.ts'
import { guarded, isStorable } from '../guards.ts'
import type { Group } from '../kind.ts'
import type { GroupStore, Outcome } from '../store.ts'
import { type Beat, type Beaten, heartbeat, type Rules } from './heartbeat.ts'
import { holderOf } from './identify.ts'
import { Patterns, UnusablePattern } from './patterns.ts'
import { type ConsumerGroup, JOINING, memberOf, NEW_GROUP } from './state.ts'
import { validate } from './validate.ts'

type Answer = Beaten['answer']

const MEMBER_ID_BYTES = 16

function stateOf(stored: Group | undefined): ConsumerGroup {
  return stored?.type === 'consumer' ? (stored.state as ConsumerGroup) : NEW_GROUP
}

function check({ body, header, may }: Call<Request>): Failure | undefined {
  if (!may('read', groupNamed(body.groupId))) return refusal('GROUP_AUTHORIZATION_FAILED')
  if (body.subscribedTopicNames?.some((name) => !may('describe', topic(name)))) {
    return refusal('TOPIC_AUTHORIZATION_FAILED')
  }
  if (![body.groupId, body.memberId].every(isStorable)) {
    return refusal('INVALID_REQUEST', 'The group or member id is too long, or has a NUL character.')
  }
  return validate(body, header.apiVersion)
}

export function heartbeatHandler(
  { topics, scope }: Needs,
  store: GroupStore,
  rules: Rules,
): Handler {
  const patterns = new Patterns()

  async function beatOf(
    call: Call<Request>,
    request: Request,
    group: ConsumerGroup,
  ): Promise<Beat> {
    const member = holderOf(group, request.instanceId) ?? memberOf(group, request.memberId)
    const pattern = request.subscribedTopicRegex ?? member?.pattern ?? ''
    const existing = () => liveTopics(topics).map(({ name }) => name)
    const matching = pattern === '' ? [] : await patterns.matching(pattern, existing())
    return {
      request,
      clientId: call.header.clientId ?? '',
      clientHost: `/${call.client.host}`,
      matches: { pattern, names: matching.filter((name) => call.may('describe', topic(name))) },
    }
  }

  /**
   * Where there is no such group, Kafka answers a member with GROUP_ID_NOT_FOUND, which ends the
   * consumer. Here it is told to join, as every member must be after a `detach`.
   */
  function step(stored: Group | undefined, beat: Beat, nowMs: number): Outcome<Answer> {
    const { groupId, memberEpoch } = beat.request
    if (stored?.type !== 'consumer' && memberEpoch < JOINING) {
      return { answer: refusal('GROUP_ID_NOT_FOUND', `There is no consumer group ${groupId}.`) }
    }
    if (stored?.type === 'classic' && !store.rows.kindOf(stored).summary(stored.state).isEmpty) {
      const cause = `The group ${groupId} has members with group.protocol=classic. Stop them first.`
      return { answer: refusal('GROUP_ID_NOT_FOUND', cause) }
    }
    const before = stateOf(stored)
    const { group, answer } = heartbeat(before, beat, rules, nowMs)
    return group === before ? { answer } : { group: { type: 'consumer', state: group }, answer }
  }

  async function apply(call: Call<Request>, request: Request): Promise<Answer> {
    const stored = await store.read(request.groupId)
    const before = stateOf(stored)
    let beat = await beatOf(call, request, before)
    const trial = step(stored, beat, 0)
    if (!trial.group) return trial.answer
    // A worker that lags behind must not take a new topic away from the group.
    if (stateOf(trial.group).epoch > before.epoch) {
      await topics.refresh()
      beat = await beatOf(call, request, before)
    }
    return store.change(request.groupId, (locked, { nowMs }) => step(locked, beat, nowMs))
  }

  async function answer(call: Call<Request>): Promise<Answer> {
    const { groupId, memberEpoch } = call.body
    const memberId = call.body.memberId || randomBytes(MEMBER_ID_BYTES).toString('base64url')
    try {
      const answered = await apply(call, { ...call.body, memberId })
      if (!answered.errorCode && memberEpoch >= JOINING) store.heard(groupId, memberId)
      return answered
    } catch (error) {
      if (!(error instanceof UnusablePattern)) throw error
      return refusal('INVALID_REGULAR_EXPRESSION', error.message)
    }
  }

  return handler(
    ConsumerGroupHeartbeat,
    { min: 0, max: 1 },
    async (call) => check(call) ?? guarded<Answer>(scope.log, bare, () => answer(call)),
  )
}
