// A group of the classic protocol as it is stored, and the questions that every step asks of it.
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'

export interface Protocol {
  readonly name: string
  /** In base64. */
  readonly metadata: string
}

/** What a member says about itself when it joins. */
export interface Profile {
  readonly instanceId: string | null
  readonly clientId: string
  readonly clientHost: string
  readonly sessionTimeoutMs: number
  readonly rebalanceTimeoutMs: number
  /** The most preferred first. */
  readonly protocols: readonly Protocol[]
}

export interface Member extends Profile {
  readonly id: string
  /** In base64. */
  readonly assignment: string
  /** Its JoinGroup awaits the next generation. Meanwhile its session does not run. */
  readonly isWaiting: boolean
  readonly sessionSinceMs: number
}

/** A member id that was given out, and has yet to come back. */
export interface Invitation {
  readonly id: string
  readonly sinceMs: number
  readonly sessionTimeoutMs: number
}

export interface Classic {
  readonly phase: 'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Stable'
  readonly phaseSinceMs: number
  /** Set during the first rebalance after `Empty`, which waits until then for more members. */
  readonly gatherUntilMs: number | null
  readonly generation: number
  readonly protocolType: string
  readonly protocolName: string | null
  readonly leaderId: string | null
  readonly members: readonly Member[]
  readonly invitations: readonly Invitation[]
}

export interface Identity {
  readonly memberId: string
  readonly instanceId: string | null
}

export const EMPTY: Classic = {
  phase: 'Empty',
  phaseSinceMs: 0,
  gatherUntilMs: null,
  generation: 0,
  protocolType: '',
  protocolName: null,
  leaderId: null,
  members: [],
  invitations: [],
}

export function memberOf(state: Classic, memberId: string): Member | undefined {
  return state.members.find(({ id }) => id === memberId)
}

export function holderOf(state: Classic, instanceId: string | null): Member | undefined {
  if (instanceId === null) return undefined
  return state.members.find((member) => member.instanceId === instanceId)
}

export function checkMember(state: Classic, { memberId, instanceId }: Identity): number {
  const member = instanceId === null ? memberOf(state, memberId) : holderOf(state, instanceId)
  if (!member) return ErrorCode.UNKNOWN_MEMBER_ID
  return member.id === memberId ? ErrorCode.NONE : ErrorCode.FENCED_INSTANCE_ID
}

export function checkGeneration(state: Classic, who: Identity & { generation: number }): number {
  const isCurrent = who.generation === state.generation
  return checkMember(state, who) || (isCurrent ? ErrorCode.NONE : ErrorCode.ILLEGAL_GENERATION)
}

export function metadataOf(member: Profile, protocolName: string | null): string | undefined {
  return member.protocols.find(({ name }) => name === protocolName)?.metadata
}

export function isSpokenByAll(members: readonly Profile[], protocolName: string): boolean {
  return members.every((member) => metadataOf(member, protocolName) !== undefined)
}

/** Each member votes for the first of its protocols that all of them speak. */
export function electProtocol(members: readonly Profile[]): string | null {
  const names = members[0]?.protocols.map(({ name }) => name) ?? []
  const votes = new Map(names.filter((name) => isSpokenByAll(members, name)).map((one) => [one, 0]))
  for (const member of members) {
    const choice = member.protocols.find(({ name }) => votes.has(name))
    if (choice) votes.set(choice.name, (votes.get(choice.name) ?? 0) + 1)
  }
  return [...votes].sort(([, one], [, other]) => other - one)[0]?.[0] ?? null
}
