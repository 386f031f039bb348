// What is stored of a group under the consumer protocol (KIP-848).
import type { Assignment } from './assignment.ts'
import type { AssignorName } from './assignors.ts'

export const STATE_VERSION = 1

/** Member epochs with a meaning of their own. */
export const JOINING = 0
export const LEAVING = -1
/** A static member that will be back, and keeps its partitions until its session ends. */
export const AWAY = -2

export interface Member {
  readonly id: string
  readonly instanceId: string | null
  readonly rackId: string | null
  readonly clientId: string
  readonly clientHost: string
  readonly rebalanceTimeoutMs: number
  readonly joinedMs: number

  readonly assignor: AssignorName | null
  /** Sorted. These topics need not exist. */
  readonly names: readonly string[]
  /** Empty for none. */
  readonly pattern: string
  /** Sorted. The topics that match the pattern, and that this member may describe. */
  readonly matches: readonly string[]

  /** The assignment epoch that it has reached. */
  readonly epoch: number
  /** Still accepted, in case the answer that raised the epoch was lost. */
  readonly previousEpoch: number
  /** What the assignor means it to have. */
  readonly target: Assignment
  /** What it has been told that it has. */
  readonly assigned: Assignment
  /** What it has been told to give up. Nobody else gets these until it confirms, or is removed. */
  readonly revoking: Assignment
  readonly revokingSinceMs: number | null
}

export interface SubscribedTopic {
  readonly id: string
  readonly name: string
  readonly partitions: number
}

export interface ConsumerGroup {
  /** Rises whenever the assignor's input changes. */
  readonly epoch: number
  /** The group epoch for which the members' targets were made. */
  readonly assignmentEpoch: number
  /** As they were at `epoch`, by name. */
  readonly topics: readonly SubscribedTopic[]
  readonly members: readonly Member[]
}

export const NEW_GROUP: ConsumerGroup = { epoch: 0, assignmentEpoch: 0, topics: [], members: [] }

export function memberOf(group: ConsumerGroup, id: string | null): Member | undefined {
  return group.members.find((member) => member.id === id)
}

/** Puts `next` in the place of `member`, or at the end if that is not in the group. */
export function withMember(group: ConsumerGroup, member: Member, next: Member): ConsumerGroup {
  const index = group.members.indexOf(member)
  if (index < 0) return { ...group, members: [...group.members, next] }
  return next === member ? group : { ...group, members: group.members.with(index, next) }
}
