// How a classic group goes from one generation to the next, and the timeouts that push it on.
import type { Moment } from '../kind.ts'
import { type Classic, electProtocol, type Invitation, type Member } from './state.ts'

/** Asks every member to join again, and goes on to the next generation if all have. */
export function rebalance(state: Classic, nowMs: number): Classic {
  if (state.phase === 'PreparingRebalance') return completeIfReady(state, nowMs)
  const isAssigned = state.phase !== 'CompletingRebalance'
  const members = isAssigned
    ? state.members
    : state.members.map((one) => ({ ...one, assignment: '' }))
  return completeIfReady(
    { ...state, members, phase: 'PreparingRebalance', phaseSinceMs: nowMs },
    nowMs,
  )
}

/** Removes members and invitations. Only the loss of a member starts a rebalance. */
export function dismiss(state: Classic, ids: ReadonlySet<string>, nowMs: number): Classic {
  if (ids.size === 0) return state
  const members = state.members.filter(({ id }) => !ids.has(id))
  const invitations = state.invitations.filter(({ id }) => !ids.has(id))
  const next = { ...state, members, invitations }
  const hasLostMembers = members.length < state.members.length
  return hasLostMembers ? rebalance(next, nowMs) : completeIfReady(next, nowMs)
}

function completeIfReady(state: Classic, nowMs: number): Classic {
  if (state.phase !== 'PreparingRebalance') return state
  const isReady =
    state.gatherUntilMs === null &&
    state.invitations.length === 0 &&
    state.members.every((member) => member.isWaiting)
  return isReady || state.members.length === 0 ? complete(state, nowMs) : state
}

/** A static member that has not joined keeps its place until its session ends, but cannot lead. */
function complete(state: Classic, nowMs: number): Classic {
  const members = state.members.filter((member) => member.isWaiting || member.instanceId !== null)
  const waiting = members.filter((member) => member.isWaiting)
  const leader = waiting.find(({ id }) => id === state.leaderId) ?? waiting[0]
  const next = { ...state, members, phaseSinceMs: nowMs, gatherUntilMs: null }
  if (members.length > 0 && !leader) return next
  return {
    ...next,
    phase: leader ? 'CompletingRebalance' : 'Empty',
    generation: state.generation + 1,
    protocolName: electProtocol(members),
    leaderId: leader?.id ?? null,
    members: members.map((member) => ({
      ...member,
      isWaiting: false,
      sessionSinceMs: member.isWaiting ? nowMs : member.sessionSinceMs,
    })),
  }
}

export function rebalanceTimeoutMs(state: Classic): number {
  return state.members.reduce((most, member) => Math.max(most, member.rebalanceTimeoutMs), 0)
}

function phaseEndMs(state: Classic, moment: Moment): number {
  if (state.phase === 'Empty' || state.phase === 'Stable') return Infinity
  const sinceMs = Math.max(state.phaseSinceMs, moment.awakeSinceMs)
  return state.gatherUntilMs ?? sinceMs + rebalanceTimeoutMs(state)
}

function sessionEndMs(member: Member, moment: Moment): number {
  if (member.isWaiting) return Infinity
  return Math.max(member.sessionSinceMs, moment.heardMs(member.id)) + member.sessionTimeoutMs
}

function invitationEndMs(invitation: Invitation, moment: Moment): number {
  return Math.max(invitation.sinceMs, moment.awakeSinceMs) + invitation.sessionTimeoutMs
}

function endings(state: Classic, moment: Moment): { id: string; endMs: number }[] {
  return [
    ...state.members.map((one) => ({ id: one.id, endMs: sessionEndMs(one, moment) })),
    ...state.invitations.map((one) => ({ id: one.id, endMs: invitationEndMs(one, moment) })),
  ]
}

export function dueMs(state: Classic, moment: Moment): number | undefined {
  const earliestMs = endings(state, moment).reduce(
    (least, { endMs }) => Math.min(least, endMs),
    phaseEndMs(state, moment),
  )
  return earliestMs === Infinity ? undefined : earliestMs
}

export function expire(before: Classic, moment: Moment): Classic {
  const { nowMs } = moment
  const ended = endings(before, moment).filter(({ endMs }) => endMs <= nowMs)
  const state = dismiss(before, new Set(ended.map(({ id }) => id)), nowMs)
  if (state.phaseSinceMs !== before.phaseSinceMs || phaseEndMs(state, moment) > nowMs) return state
  if (state.phase === 'PreparingRebalance') return complete(state, nowMs)
  // The leader has kept its session alive, but has sent no assignment.
  return dismiss(state, new Set([state.leaderId ?? '']), nowMs)
}
