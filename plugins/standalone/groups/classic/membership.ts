// SyncGroup, Heartbeat and LeaveGroup as pure steps.
import type { Draft } from '../../../../schemas/kafka/api.ts'
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import type { SyncGroupResponse } from '../../../../schemas/kafka/generated/sync-group.ts'
import { dismiss } from './rebalance.ts'
import {
  type Classic,
  checkGeneration,
  checkMember,
  holderOf,
  type Identity,
  memberOf,
} from './state.ts'

export type SyncAnswer = Draft<SyncGroupResponse>

export interface Beat extends Identity {
  readonly generation: number
}

export interface Sync extends Beat {
  readonly protocolType: string | null
  readonly protocolName: string | null
}

export function heartbeat(state: Classic, beat: Beat): number {
  const isPreparing = state.phase === 'PreparingRebalance'
  return (
    checkGeneration(state, beat) || (isPreparing ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE)
  )
}

/** Undefined until the leader has sent the assignments. */
export function syncAnswer(state: Classic, sync: Sync): SyncAnswer | undefined {
  const { protocolType, protocolName } = state
  const agrees =
    (sync.protocolType ?? protocolType) === protocolType &&
    (sync.protocolName ?? protocolName) === protocolName
  const errorCode =
    checkGeneration(state, sync) ||
    (agrees ? heartbeat(state, sync) : ErrorCode.INCONSISTENT_GROUP_PROTOCOL)
  if (errorCode) return { errorCode }
  if (state.phase !== 'Stable') return undefined
  const assignment = Buffer.from(memberOf(state, sync.memberId)?.assignment ?? '', 'base64')
  return { protocolType, protocolName, assignment }
}

/** Takes assignments, by member id and in base64, only from the leader of a group that awaits them. */
export function assign(
  state: Classic,
  sync: Sync,
  assignments: ReadonlyMap<string, string>,
  nowMs: number,
): Classic {
  if (sync.memberId !== state.leaderId || syncAnswer(state, sync) !== undefined) return state
  const members = state.members.map((one) => ({
    ...one,
    assignment: assignments.get(one.id) ?? '',
  }))
  return { ...state, phase: 'Stable', phaseSinceMs: nowMs, members }
}

/** An admin client names a static member by its instance id alone. */
export function leave(
  state: Classic,
  leavers: readonly Identity[],
  nowMs: number,
): { state: Classic; errorCodes: number[] } {
  const gone = new Set<string>()
  const errorCodes = leavers.map(({ memberId: given, instanceId }) => {
    const memberId = given || (holderOf(state, instanceId)?.id ?? '')
    if (gone.has(memberId)) return ErrorCode.UNKNOWN_MEMBER_ID
    const isInvited = state.invitations.some(({ id }) => id === memberId)
    const errorCode = isInvited ? ErrorCode.NONE : checkMember(state, { memberId, instanceId })
    if (!errorCode) gone.add(memberId)
    return errorCode
  })
  return { state: dismiss(state, gone, nowMs), errorCodes }
}
