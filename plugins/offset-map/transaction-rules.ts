// Kafka's rules for transactional batches and markers, on top of those for idempotence.
import { isDuplicate, judge, type ProducerState, type Verdict } from './producer-state.ts'
import type { Marker, Permit, ProducedBatch } from './service.ts'

export type BatchVerdict = Verdict | 'needs-permit' | 'in-transaction'

/** The checks come in Kafka's order, so that a batch with two faults gets the same error. */
export function judgeBatch(
  state: ProducerState | undefined,
  { header, permit }: ProducedBatch,
  failedSequence: number | undefined,
): BatchVerdict {
  if (header.producerId < 0n) return header.isTransactional ? 'needs-permit' : 'accept'
  const verdict = judge(state, header, failedSequence)
  const isOpen = state?.transactions?.openedAt !== undefined
  if (!header.isTransactional) return isOpen && verdict === 'accept' ? 'in-transaction' : verdict
  if (isDuplicate(verdict) || verdict === 'stale-epoch') return verdict
  // At a later epoch, the marker of the open transaction is still on its way, and must come first.
  if (isOpen) return header.producerEpoch === state?.epoch ? verdict : 'needs-permit'
  if (permit === undefined || isVoid(permit, state)) return 'needs-permit'
  const startsLate = permit.isV2 && state === undefined && header.baseSequence !== 0
  return startsLate && verdict === 'accept' ? 'out-of-order' : verdict
}

/** The transaction that the coordinator vouched for may have ended since. */
function isVoid({ markerCursor }: Permit, state: ProducerState | undefined): boolean {
  return (state?.transactions?.markerSource ?? -1n) >= markerCursor
}

/**
 * A late copy of the marker of an earlier transaction. It must stay out of the log: consumers would
 * take it for the end of the open one.
 */
export function isOutdated(state: ProducerState | undefined, marker: Marker): boolean {
  if (state === undefined) return false
  const needsLaterEpoch = state.transactions?.isV2 && !marker.isSole
  return needsLaterEpoch ? marker.producerEpoch <= state.epoch : marker.producerEpoch < state.epoch
}
