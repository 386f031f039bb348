// One ConsumerGroupHeartbeat, as a pure step from a group to the next group and an answer.
import { isDeepStrictEqual } from 'node:util'
import type { Draft } from '../../../../schemas/kafka/api.ts'
import type {
  ConsumerGroupHeartbeatRequest as Request,
  ConsumerGroupHeartbeatResponse as Response,
} from '../../../../schemas/kafka/generated/consumer-group-heartbeat.ts'
import { isRefusal } from '../../broker/refusal.ts'
import { fromList, NOTHING, toList } from './assignment.ts'
import { isAssignor } from './assignors.ts'
import { joiner, sender } from './identify.ts'
import { reconcile } from './reconcile.ts'
import { AWAY, type ConsumerGroup, JOINING, type Member, memberOf, withMember } from './state.ts'
import { retarget, type TopicFinder, withoutMembers } from './target.ts'

export interface Beat {
  /** Valid, and with a member id. */
  readonly request: Request
  readonly clientId: string
  readonly clientHost: string
  /** The topics that a pattern names now, for this client. */
  readonly matches: { readonly pattern: string; readonly names: readonly string[] }
}

export interface Rules {
  readonly heartbeatIntervalMs: number
  readonly maxSize: number
  readonly findTopic: TopicFinder
}

export interface Beaten {
  /** The same object if nothing has changed. */
  readonly group: ConsumerGroup
  readonly answer: Draft<Response>
}

/** A request leaves out whatever is as before. */
function updated(member: Member, beat: Beat, nowMs: number): Member {
  const { request, clientId, clientHost, matches } = beat
  const { serverAssignor, subscribedTopicNames: names, rebalanceTimeoutMs } = request
  const pattern = request.subscribedTopicRegex ?? member.pattern
  const next: Member = {
    ...member,
    ...(member.epoch === AWAY && { epoch: JOINING, previousEpoch: JOINING, joinedMs: nowMs }),
    id: request.memberId,
    instanceId: request.instanceId ?? member.instanceId,
    rackId: request.rackId ?? member.rackId,
    clientId,
    clientHost,
    rebalanceTimeoutMs: rebalanceTimeoutMs === -1 ? member.rebalanceTimeoutMs : rebalanceTimeoutMs,
    assignor: serverAssignor && isAssignor(serverAssignor) ? serverAssignor : member.assignor,
    names: names ? [...new Set(names)].sort() : member.names,
    pattern,
    matches: matches.pattern === pattern ? matches.names.toSorted() : member.matches,
  }
  return isDeepStrictEqual(next, member) ? member : next
}

function hasNewWishes(before: Member, after: Member): boolean {
  const subscriptionOf = ({ names, pattern, matches }: Member) => [names, pattern, matches]
  if (before.epoch !== JOINING && before.assignor !== after.assignor) return true
  return !isDeepStrictEqual(subscriptionOf(before), subscriptionOf(after))
}

/** A client sends every field when it joins, and when it may have missed an answer. */
function isFull(request: Request): boolean {
  const hasTopics = request.subscribedTopicNames !== null || request.subscribedTopicRegex !== null
  return hasTopics && request.rebalanceTimeoutMs !== -1 && request.topicPartitions !== null
}

function leave(group: ConsumerGroup, member: Member, { memberId, memberEpoch }: Request): Beaten {
  const answer = { memberId, memberEpoch }
  if (memberEpoch !== AWAY) return { group: withoutMembers(group, [member]), answer }
  const away = { ...member, epoch: AWAY, revoking: NOTHING, revokingSinceMs: null }
  return { group: withMember(group, member, away), answer }
}

export function heartbeat(group: ConsumerGroup, beat: Beat, rules: Rules, nowMs: number): Beaten {
  const { request } = beat
  const before =
    request.memberEpoch === JOINING
      ? joiner(group, request, rules.maxSize, nowMs)
      : sender(group, request)
  if (isRefusal(before)) return { group, answer: before }
  if (request.memberEpoch < JOINING) return leave(group, before, request)

  const wishing = updated(before, beat, nowMs)
  const isWished = group.epoch === 0 || hasNewWishes(before, wishing)
  const targeted = retarget(withMember(group, before, wishing), isWished, rules.findTopic)

  const member = memberOf(targeted, wishing.id) ?? wishing
  const owned = request.topicPartitions ? fromList(request.topicPartitions) : undefined
  const after = reconcile(targeted, member, owned, nowMs)
  const isNews = isFull(request) || !isDeepStrictEqual(after.assigned, before.assigned)
  return {
    group: withMember(targeted, member, after),
    answer: {
      memberId: after.id,
      memberEpoch: after.epoch,
      heartbeatIntervalMs: rules.heartbeatIntervalMs,
      assignment: isNews ? { topicPartitions: toList(after.assigned) } : null,
    },
  }
}
