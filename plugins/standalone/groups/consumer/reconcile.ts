// Moves one member a step towards its target, so that no partition ever has two owners.
import { isDeepStrictEqual } from 'node:util'
import { type Assignment, common, isEmpty, NOTHING, union, without } from './assignment.ts'
import type { ConsumerGroup, Member } from './state.ts'

/** A heartbeat that reports nothing means that nothing has changed. */
function mayStillOwn(partitions: Assignment, owned: Assignment | undefined): boolean {
  return !isEmpty(owned === undefined ? partitions : common(partitions, owned))
}

function atEpoch(member: Member, epoch: number): Member {
  return epoch === member.epoch ? member : { ...member, epoch, previousEpoch: member.epoch }
}

export function isSettled(group: ConsumerGroup, member: Member): boolean {
  return (
    member.epoch === group.assignmentEpoch &&
    isEmpty(member.revoking) &&
    isDeepStrictEqual(member.assigned, member.target)
  )
}

/** A member first gives up what it must, and only then gets what the others have let go. */
export function reconcile(
  group: ConsumerGroup,
  member: Member,
  owned: Assignment | undefined,
  nowMs: number,
): Member {
  if (isSettled(group, member) || mayStillOwn(member.revoking, owned)) return member

  const revoking = without(member.assigned, member.target)
  if (mayStillOwn(revoking, owned)) {
    return {
      ...member,
      assigned: common(member.assigned, member.target),
      revoking,
      revokingSinceMs: nowMs,
    }
  }

  const others = group.members.filter(({ id }) => id !== member.id)
  const held = union(others.flatMap((other) => [other.assigned, other.revoking]))
  const next = {
    ...atEpoch(member, group.assignmentEpoch),
    assigned: without(member.target, held),
    revoking: NOTHING,
    revokingSinceMs: null,
  }
  return isDeepStrictEqual(next, member) ? member : next
}
