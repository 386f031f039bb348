// Finds the member that a heartbeat speaks for, or the reason why it may not.

import type { Failure } from '../../../../schemas/kafka/failure.ts'
import type { ConsumerGroupHeartbeatRequest as Request } from '../../../../schemas/kafka/generated/consumer-group-heartbeat.ts'
import { refusal } from '../../broker/refusal.ts'
import { fromList, isEmpty, NOTHING, without } from './assignment.ts'
import { AWAY, type ConsumerGroup, JOINING, type Member, memberOf } from './state.ts'

export function holderOf(group: ConsumerGroup, instanceId: string | null): Member | undefined {
  if (instanceId === null) return undefined
  return group.members.find((member) => member.instanceId === instanceId)
}

function newMember(id: string, joinedMs: number): Member {
  return {
    id,
    instanceId: null,
    rackId: null,
    clientId: '',
    clientHost: '',
    rebalanceTimeoutMs: -1,
    joinedMs,
    assignor: null,
    names: [],
    pattern: '',
    matches: [],
    epoch: JOINING,
    previousEpoch: JOINING,
    target: NOTHING,
    assigned: NOTHING,
    revoking: NOTHING,
    revokingSinceMs: null,
  }
}

/** A new member, the same one again, or the static member whose place the sender takes. */
export function joiner(
  group: ConsumerGroup,
  { memberId, instanceId }: Request,
  maxSize: number,
  nowMs: number,
): Member | Failure {
  const known = memberOf(group, memberId)
  const holder = holderOf(group, instanceId)
  if (holder && holder !== known && (holder.epoch !== AWAY || known)) {
    const remedy = 'Give each consumer its own group.instance.id, or wait for that session to end.'
    return refusal('UNRELEASED_INSTANCE_ID', `Member ${holder.id} is ${instanceId}. ${remedy}`)
  }
  if (!holder && !known && group.members.length >= maxSize) {
    const cause = `The group has the ${maxSize} members that group.consumer.max.size allows.`
    return refusal('GROUP_MAX_SIZE_REACHED', cause)
  }
  return holder ?? known ?? newMember(memberId, nowMs)
}

/** The previous epoch passes, unless the sender claims partitions that are no longer its own. */
function isInStep(member: Member, { memberEpoch, topicPartitions }: Request): boolean {
  if (memberEpoch < JOINING || memberEpoch === member.epoch) return true
  if (member.epoch === AWAY || memberEpoch !== member.previousEpoch) return false
  return topicPartitions !== null && isEmpty(without(fromList(topicPartitions), member.assigned))
}

/** For a heartbeat that does not join. */
export function sender(group: ConsumerGroup, request: Request): Member | Failure {
  const { memberId, instanceId, memberEpoch } = request
  const member = instanceId === null ? memberOf(group, memberId) : holderOf(group, instanceId)
  if (!member) return refusal('UNKNOWN_MEMBER_ID', `${memberId} is not a member, and must join.`)
  if (member.id !== memberId) {
    return refusal('FENCED_INSTANCE_ID', `Member ${member.id} has taken over as ${instanceId}.`)
  }
  if (isInStep(member, request)) return member
  const cause = `The member is at epoch ${member.epoch}, not ${memberEpoch}`
  return refusal('FENCED_MEMBER_EPOCH', `${cause}. It must give up its partitions and join again.`)
}
