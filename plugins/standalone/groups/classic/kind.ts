// The classic protocol's rules for offsets, listings and timeouts.
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import { WireReader } from '../../../../schemas/kafka/wire-reader.ts'
import type { Committer, Group, GroupKind } from '../kind.ts'
import { dueMs, expire } from './rebalance.ts'
import { type Classic, checkGeneration, EMPTY } from './state.ts'

export const CONSUMER_PROTOCOL = 'consumer'

export const CLASSIC: GroupKind<Classic> = {
  type: 'classic',
  version: 1,
  summary: ({ phase, protocolType }) => ({
    state: phase,
    protocolType,
    isEmpty: phase === 'Empty',
  }),
  checkCommit,
  checkFetch: () => ErrorCode.NONE,
  subscribedTopics,
  dueMs,
  expire,
}

/** A group that is missing, or of another kind, has no classic members. */
export function classicOf(group: Group | undefined): Classic {
  return group?.type === CLASSIC.type ? (group.state as Classic) : EMPTY
}

export function classicGroup(state: Classic): Group {
  return { type: CLASSIC.type, state }
}

function checkCommit(state: Classic, committer: Committer): number {
  const { generation, memberId, instanceId, isTransactional } = committer
  if (generation < 0 && state.phase === 'Empty') return ErrorCode.NONE
  const isAnonymous = generation < 0 && memberId === '' && instanceId === null
  // Before version 3, TxnOffsetCommit cannot name its member.
  if (isAnonymous) return isTransactional ? ErrorCode.NONE : ErrorCode.UNKNOWN_MEMBER_ID
  const isEarly = !isTransactional && state.phase === 'CompletingRebalance'
  return (
    checkGeneration(state, committer) ||
    (isEarly ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE)
  )
}

function subscribedTopics(state: Classic): ReadonlySet<string> | undefined {
  if (state.members.length > 0 && state.protocolType !== CONSUMER_PROTOCOL) return undefined
  try {
    const protocols = state.members.flatMap((member) => member.protocols)
    return new Set(protocols.flatMap(({ metadata }) => topicsIn(Buffer.from(metadata, 'base64'))))
  } catch {
    return undefined
  }
}

/** Every version of a consumer's subscription begins with its version and its topics. */
function topicsIn(subscription: Buffer): string[] {
  const reader = new WireReader(subscription, subscription.length)
  reader.int16()
  const count = reader.int32()
  reader.expectElements(count)
  return Array.from({ length: count }, () => reader.text(reader.int16(), 'utf8'))
}
