// The consumer protocol's rules for a group's state, its offsets and its timeouts.
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import type { Committer, GroupKind, Moment } from '../kind.ts'
import { isSettled } from './reconcile.ts'
import { type ConsumerGroup, type Member, memberOf, STATE_VERSION } from './state.ts'
import { subscribedNames, withoutMembers } from './target.ts'

/** The first version of OffsetCommit whose senders understand STALE_MEMBER_EPOCH. */
const COMMIT_VERSION = 9

export function stateName(group: ConsumerGroup): string {
  if (group.members.length === 0) return 'Empty'
  if (group.epoch > group.assignmentEpoch) return 'Assigning'
  return group.members.every((member) => isSettled(group, member)) ? 'Stable' : 'Reconciling'
}

function checkCommit(group: ConsumerGroup, committer: Committer): number {
  const { memberId, instanceId, generation, isTransactional, apiVersion } = committer
  if (generation < 0 && group.members.length === 0) return ErrorCode.NONE
  // Old transactional producers cannot say for which member they commit.
  const isNameless = generation === -1 && memberId === '' && instanceId === null
  if (isTransactional && isNameless) return ErrorCode.NONE
  const member = memberOf(group, memberId)
  if (!member) return ErrorCode.UNKNOWN_MEMBER_ID
  if (!isTransactional && apiVersion < COMMIT_VERSION) return ErrorCode.UNSUPPORTED_VERSION
  if (generation === member.epoch) return ErrorCode.NONE
  return isTransactional ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH
}

function checkFetch(group: ConsumerGroup, memberId: string | null, memberEpoch: number): number {
  if (memberId === null && memberEpoch < 0) return ErrorCode.NONE
  const member = memberOf(group, memberId)
  if (!member) return ErrorCode.UNKNOWN_MEMBER_ID
  return memberEpoch === member.epoch ? ErrorCode.NONE : ErrorCode.STALE_MEMBER_EPOCH
}

export function consumerKind(sessionTimeoutMs: number): GroupKind<ConsumerGroup> {
  /** When the member is removed, for its silence or for holding on to partitions. */
  function deadlineMs(member: Member, moment: Moment): number {
    const silentMs = Math.max(member.joinedMs, moment.heardMs(member.id)) + sessionTimeoutMs
    const askedMs = Math.max(member.revokingSinceMs ?? Infinity, moment.awakeSinceMs)
    return Math.min(silentMs, askedMs + member.rebalanceTimeoutMs)
  }

  return {
    type: 'consumer',
    version: STATE_VERSION,
    summary: (group) => ({
      state: stateName(group),
      protocolType: 'consumer',
      isEmpty: group.members.length === 0,
    }),
    checkCommit,
    checkFetch,
    subscribedTopics: (group) => subscribedNames(group.members),
    dueMs(group, moment) {
      if (group.members.length === 0) return undefined
      return group.members.reduce((due, one) => Math.min(due, deadlineMs(one, moment)), Infinity)
    },
    expire(group, moment) {
      const late = group.members.filter((member) => deadlineMs(member, moment) <= moment.nowMs)
      return withoutMembers(group, late)
    },
  }
}
