// Decides which batches of an upload enter the log, and at which offsets. No I/O.
import { IcebridgeError } from '../../schemas/errors.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { PartitionDraft } from './partition-draft.ts'
import {
  type Committed,
  type Marker,
  type MirroredGroup,
  nameOf,
  type Placement,
  type ProducedBatch,
  type Upload,
} from './service.ts'
import { isOutdated, judgeBatch } from './transaction-rules.ts'

/** What the transaction has read, and locked. */
export interface CommitState {
  readonly routeEpochs: ReadonlyMap<string, number>
  /** By `nameOf`. The decision is written into them. */
  readonly drafts: ReadonlyMap<string, PartitionDraft>
  readonly lostLeases: ReadonlyMap<MirroredGroup, Error>
}

const SKIPPED = -1n

const REFUSALS = {
  moved: {
    errorCode: ErrorCode.NOT_ENOUGH_REPLICAS,
    errorMessage: "The topic's route changed before the batch was stored. Send it again.",
  },
  unknown: {
    errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
    errorMessage: 'The diskless log has no such partition.',
  },
  early: {
    errorCode: ErrorCode.KAFKA_STORAGE_ERROR,
    errorMessage: 'An earlier batch of this producer could not be stored. Send both again.',
  },
  overtaking: {
    errorCode: ErrorCode.KAFKA_STORAGE_ERROR,
    errorMessage: 'The marker before it is not in the log.',
  },
  'stale-epoch': {
    errorCode: ErrorCode.INVALID_PRODUCER_EPOCH,
    errorMessage: 'The producer id has since been used with a newer epoch.',
  },
  'out-of-order': {
    errorCode: ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
    errorMessage: "The batch's sequence does not follow the producer's last one.",
  },
  'needs-permit': {
    errorCode: ErrorCode.INVALID_TXN_STATE,
    errorMessage: 'The batch is not part of an ongoing transaction.',
    needsPermit: true,
  },
  'in-transaction': {
    errorCode: ErrorCode.INVALID_TXN_STATE,
    errorMessage: 'The producer has an open transaction, and the batch is not transactional.',
  },
} as const

export function decideCommit(upload: Upload, state: CommitState): Committed {
  const refusals = upload.mirrored.map((group) => copyGroup(group, state))
  // Behind a batch with an old route, one with the new route has to wait its turn too.
  const blocked = new Set<PartitionDraft>()
  const placements = upload.produced.map((batch) => {
    const draft = state.drafts.get(nameOf(batch))
    if (draft === undefined) return REFUSALS.unknown
    if (state.routeEpochs.get(batch.topicId) !== batch.routeEpoch) blocked.add(draft)
    return blocked.has(draft) ? REFUSALS.moved : place(batch, draft)
  })
  const grown = [...state.drafts.values()].filter((draft) => draft.hasGrown)
  return { placements, refusals, growth: grown.map((draft) => draft.growth()) }
}

function place(batch: ProducedBatch, draft: PartitionDraft): Placement {
  const { header, marker } = batch
  const { producerId, maxTimestamp } = header
  const { logStart } = draft.before
  if (marker && (marker.follows ?? -1n) >= draft.ledger.markerCursor) return REFUSALS.overtaking
  if (marker) return { baseOffset: placeMarker(batch, marker, draft), maxTimestamp, logStart }
  const failedSequence = batch.failedSequence ?? draft.unpermitted?.get(producerId)
  const state = producerId < 0n ? undefined : draft.ledger.producers.get(producerId)
  const verdict = judgeBatch(state, batch, failedSequence)
  if (verdict === 'accept') return { baseOffset: draft.append(batch), maxTimestamp, logStart }
  if (verdict === 'needs-permit' && failedSequence === undefined) {
    draft.unpermitted = (draft.unpermitted ?? new Map()).set(producerId, header.baseSequence)
  }
  if (typeof verdict === 'string') return REFUSALS[verdict]
  return { baseOffset: verdict.baseOffset, maxTimestamp: verdict.maxTimestamp, logStart }
}

function placeMarker(batch: ProducedBatch, marker: Marker, draft: PartitionDraft): bigint {
  const { ledger } = draft
  if (marker.sourceOffset !== undefined) {
    if (marker.sourceOffset < ledger.markerCursor) return SKIPPED
    ledger.markerCursor = marker.sourceOffset + 1n
  }
  return isOutdated(ledger.producers.get(marker.producerId), marker) ? SKIPPED : draft.append(batch)
}

function copyGroup(group: MirroredGroup, state: CommitState): Error | undefined {
  const refusal = state.lostLeases.get(group) ?? checkGroup(group, state)
  if (refusal !== undefined) return refusal
  for (const run of group.runs) state.drafts.get(nameOf(run))?.copy(run)
  return undefined
}

function checkGroup(group: MirroredGroup, state: CommitState): Error | undefined {
  const ends = new Map<string, bigint>()
  for (const run of group.runs) {
    const name = nameOf(run)
    if (state.routeEpochs.get(run.topicId) !== run.routeEpoch) {
      return new IcebridgeError(
        'fenced',
        `The route of topic ${run.topicId} changed during a copy.`,
      )
    }
    const end = ends.get(name) ?? state.drafts.get(name)?.highWatermark
    if (end === undefined) return new IcebridgeError('missing', `The log has no partition ${name}.`)
    if (end !== run.from) {
      return new IcebridgeError(
        'conflict',
        `The log of ${name} ends at ${end}, not at ${run.from}.`,
      )
    }
    ends.set(name, run.to)
  }
  return undefined
}
