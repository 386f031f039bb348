// JoinGroup as a pure step, and the answer that a waiting member reads from a later state.
import type { Draft } from '../../../../schemas/kafka/api.ts'
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import type { JoinGroupResponse } from '../../../../schemas/kafka/generated/join-group.ts'
import { rebalance, rebalanceTimeoutMs } from './rebalance.ts'
import {
  type Classic,
  checkMember,
  electProtocol,
  holderOf,
  type Identity,
  isSpokenByAll,
  type Member,
  memberOf,
  metadataOf,
  type Profile,
} from './state.ts'

const FIRST_VERSION_WITH_INVITATIONS = 4
const FIRST_VERSION_THAT_SKIPS_ASSIGNMENT = 9

export type JoinAnswer = Draft<JoinGroupResponse>

export interface Join {
  readonly apiVersion: number
  /** Empty for a newcomer, which is given `freshId`. */
  readonly memberId: string
  readonly freshId: string
  readonly protocolType: string
  readonly profile: Profile
}

export interface JoinRules {
  readonly maxMembers: number
  readonly initialDelayMs: number
}

export interface Joined {
  readonly state: Classic
  /** Absent while the member must wait for `joinAnswer`. */
  readonly answer?: JoinAnswer | undefined
}

export function refuseJoin(errorCode: number, memberId: string): JoinAnswer {
  return { errorCode, memberId, generationId: -1, protocolName: null }
}

export function join(state: Classic, request: Join, rules: JoinRules, nowMs: number): Joined {
  const { memberId, freshId, profile } = request
  const refuse = (code: number, id = memberId): Joined => ({ state, answer: refuseJoin(code, id) })
  if (!fits(state, request)) return refuse(ErrorCode.INCONSISTENT_GROUP_PROTOCOL)

  const isInvited = profile.instanceId === null && state.invitations.some((i) => i.id === memberId)
  if (memberId !== '' && !isInvited) {
    const member = memberOf(state, memberId)
    const errorCode = checkMember(state, { memberId, instanceId: profile.instanceId })
    return errorCode || !member ? refuse(errorCode) : rejoin(state, member, profile, nowMs)
  }

  const predecessor = holderOf(state, profile.instanceId)
  if (predecessor) return replace(state, predecessor, request, nowMs)
  if (state.members.length >= rules.maxMembers) return refuse(ErrorCode.GROUP_MAX_SIZE_REACHED, '')

  const needsInvitation =
    profile.instanceId === null && request.apiVersion >= FIRST_VERSION_WITH_INVITATIONS
  if (isInvited || !needsInvitation) return admit(state, request, rules, nowMs)
  // Beyond the bound the oldest is forgotten, and its holder starts again.
  const invitation = { id: freshId, sinceMs: nowMs, sessionTimeoutMs: profile.sessionTimeoutMs }
  return {
    state: { ...state, invitations: [...state.invitations, invitation].slice(-rules.maxMembers) },
    answer: refuseJoin(ErrorCode.MEMBER_ID_REQUIRED, freshId),
  }
}

/** Undefined for as long as the member has to wait. */
export function joinAnswer(state: Classic, who: Identity): JoinAnswer | undefined {
  const errorCode = checkMember(state, who)
  if (errorCode) return refuseJoin(errorCode, who.memberId)
  return memberOf(state, who.memberId)?.isWaiting ? undefined : welcome(state, who.memberId)
}

function welcome(state: Classic, memberId: string): JoinAnswer {
  const { generation, protocolType, protocolName, leaderId } = state
  const members = (memberId === leaderId ? state.members : []).flatMap((member) => {
    const metadata = metadataOf(member, protocolName)
    if (metadata === undefined) return []
    const groupInstanceId = member.instanceId
    return { memberId: member.id, groupInstanceId, metadata: Buffer.from(metadata, 'base64') }
  })
  const leader = leaderId ?? ''
  return { generationId: generation, protocolType, protocolName, leader, memberId, members }
}

function fits(state: Classic, { protocolType, profile }: Join): boolean {
  const isSameType =
    state.phase === 'Empty' ? protocolType !== '' : protocolType === state.protocolType
  return isSameType && profile.protocols.some(({ name }) => isSpokenByAll(state.members, name))
}

function swap(state: Classic, old: Member, member: Member): Classic {
  return {
    ...state,
    leaderId: state.leaderId === old.id ? member.id : state.leaderId,
    members: state.members.map((one) => (one === old ? member : one)),
  }
}

function admit(state: Classic, request: Join, rules: JoinRules, nowMs: number): Joined {
  const id = request.memberId || request.freshId
  const member = { ...request.profile, id, assignment: '', isWaiting: true, sessionSinceMs: nowMs }
  const next: Classic = {
    ...state,
    protocolType: request.protocolType,
    members: [...state.members, member],
    invitations: state.invitations.filter((invitation) => invitation.id !== id),
  }
  const isFirst = state.phase === 'Empty'
  const isGathering = isFirst ? rules.initialDelayMs > 0 : state.gatherUntilMs !== null
  const latestMs = (isFirst ? nowMs : state.phaseSinceMs) + rebalanceTimeoutMs(next)
  const gatherUntilMs = isGathering ? Math.min(nowMs + rules.initialDelayMs, latestMs) : null
  return { state: rebalance({ ...next, gatherUntilMs }, nowMs) }
}

/** One that has nothing new to say has only missed its answer, unless it leads a stable group. */
function rejoin(state: Classic, member: Member, profile: Profile, nowMs: number): Joined {
  const isUnchanged = JSON.stringify(member.protocols) === JSON.stringify(profile.protocols)
  const isFollower = state.phase === 'Stable' && member.id !== state.leaderId
  if (isUnchanged && (isFollower || state.phase === 'CompletingRebalance')) {
    return { state, answer: welcome(state, member.id) }
  }
  const updated = { ...member, ...profile, instanceId: member.instanceId, isWaiting: true }
  return { state: rebalance(swap(state, member, updated), nowMs) }
}

/** A static member has restarted. Its new id fences the old one, and inherits the assignment. */
function replace(state: Classic, old: Member, request: Join, nowMs: number): Joined {
  const member = { ...old, ...request.profile, id: request.freshId, sessionSinceMs: nowMs }
  const next = swap(state, old, member)
  if (state.phase !== 'Stable' || electProtocol(next.members) !== state.protocolName) {
    return { state: rebalance(swap(state, old, { ...member, isWaiting: true }), nowMs) }
  }
  const answer = welcome(next, member.id)
  if (request.apiVersion >= FIRST_VERSION_THAT_SKIPS_ASSIGNMENT) {
    return { state: next, answer: { ...answer, skipAssignment: next.leaderId === member.id } }
  }
  // An older client would assign if it knew that it leads, and a stable group would ignore that.
  return { state: next, answer: { ...answer, leader: state.leaderId ?? '', members: [] } }
}
