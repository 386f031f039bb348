// Every difference that a diskless topic may show, by its name in docs/compatibility.md.
import { isDeepStrictEqual } from 'node:util'
import type { Allowed, Difference } from './compare.ts'
import { argsOf, having, isAt, partitionOf, referenceHas } from './difference.ts'
import { type Fields, NOW } from './normalise.ts'
import { AMPLE_BYTES } from './steps/fetch.ts'
import { MAX_TIMESTAMP } from './steps/offsets.ts'
import { LATEST } from './steps/topic.ts'

const SOURCE_OFFSET_BYTES = 8

export const ALLOWED: Allowed = {
  'Error messages': ({ path }) => /errorMessage$/i.test(path),

  'Unknown codecs': (one) =>
    argsOf(one).flaw === 'unknown codec' &&
    one.reference === 'UNKNOWN_SERVER_ERROR' &&
    one.candidate !== 'NONE',

  'Unknown formats': (one) =>
    argsOf(one).flaw === 'magic 3' &&
    one.reference === 'CORRUPT_MESSAGE' &&
    one.candidate === 'UNKNOWN_TOPIC_OR_PARTITION',

  'Invalid acks': (one) =>
    argsOf(one).acks === 2 && one.candidate === 'INVALID_REQUIRED_ACKS' && one.reference !== 'NONE',

  'Refused batches': (one) =>
    isAt(one, 'Produce', 'logStartOffset') &&
    partitionOf(one).reference.errorCode !== 'NONE' &&
    one.candidate === -1n,

  'Repeated batches': (one) =>
    isAt(one, 'Produce', 'logAppendTimeMs') && one.reference !== NOW && one.candidate === -1n,

  'Sequences after a refusal': (one) =>
    argsOf(one).isShutOut === true &&
    partitionOf(one).reference.errorCode === 'OUT_OF_ORDER_SEQUENCE_NUMBER',

  'Fetch sessions': (one) => isAt(one, 'Fetch', 'sessionId') && one.candidate === 'none',

  // The part also takes room from the partitions behind it.
  'Partial batches': (one) =>
    (isAt(one, 'Fetch', 'partialBytes') && one.candidate === 0) ||
    (endsElsewhere(one) && sharesLimit(one) && referenceHas(one, 'partialBytes', Boolean)),

  'Larger markers': (one) =>
    isLongerMarker(one) || (endsElsewhere(one) && referenceHas(one, 'isControl', Boolean)),

  'Aborted transactions': (one) => {
    const { reference, candidate } = partitionOf(one)
    const [theirs, ours] = [reference, candidate].map((partition) =>
      Number(having('lastOffset', partition).at(-1)?.lastOffset ?? -1),
    ) as [number, number]
    const served = (partition: Fields): Fields[] =>
      having('firstOffset', partition).filter(
        ({ firstOffset }) => Number(firstOffset) <= Math.min(theirs, ours),
      )
    return (
      isAt(one, 'Fetch', 'abortedTransactions') &&
      isDeepStrictEqual(served(reference), served(candidate))
    )
  },

  // What one partition is served also changes the room for the others.
  'Current leader epochs': (one) =>
    partitionOf(one).reference.errorCode === 'UNKNOWN_LEADER_EPOCH' ||
    (endsElsewhere(one) &&
      referenceHas(one, 'errorCode', (code) => code === 'UNKNOWN_LEADER_EPOCH')),

  'Diverging epochs': (one) =>
    having('epoch', partitionOf(one).reference.divergingEpoch).some(({ epoch }) => epoch !== -1) &&
    partitionOf(one).candidate.errorCode === 'OFFSET_OUT_OF_RANGE',

  'Unknown epochs': (one) =>
    isAt(one, 'OffsetForLeaderEpoch', 'endOffset', 'leaderEpoch') &&
    partitionOf(one).reference.errorCode === 'NONE' &&
    partitionOf(one).reference.endOffset === -1n,

  'The last stable offset': (one) =>
    (isAt(one, 'Fetch', 'lastStableOffset') ||
      (isAt(one, 'ListOffsets', 'offset') && argsOf(one).timestamp === LATEST)) &&
    isDeleted(one, one.reference) &&
    Number(one.candidate) === startOf(one),

  'The greatest timestamp': (one) =>
    isFound(one) &&
    argsOf(one).timestamp === MAX_TIMESTAMP &&
    isDeleted(one, partitionOf(one).reference.offset),

  'Times in Parquet': (one) => {
    const { hasGaps, timestamp } = argsOf(one)
    const { reference, candidate } = partitionOf(one)
    const isLater = candidate.offset === -1n || Number(candidate.offset) > Number(reference.offset)
    const hasMoved = timestamp === MAX_TIMESTAMP || (Number(timestamp) >= 0 && isLater)
    return isFound(one) && hasGaps === true && hasMoved
  },
}

function startOf(one: Difference): number {
  const starts = argsOf(one).starts as readonly number[]
  return starts[Number(partitionOf(one).reference.partitionIndex)] ?? 0
}

function isDeleted(one: Difference, offset: unknown): boolean {
  return Number(offset) >= 0 && Number(offset) < startOf(one)
}

function isFound(one: Difference): boolean {
  return isAt(one, 'ListOffsets', 'offset', 'timestamp', 'leaderEpoch')
}

function isLongerMarker(one: Difference): boolean {
  const { path, within, reference, candidate } = one
  if (!within.some((pair) => pair.reference.isControl === true)) return false
  if (path.endsWith('.sizeBytes')) return candidate === Number(reference) + SOURCE_OFFSET_BYTES
  return path.endsWith('.value') && String(candidate).slice(0, -SOURCE_OFFSET_BYTES) === reference
}

function sharesLimit(one: Difference): boolean {
  const args = argsOf(one)
  return args.maxBytes !== AMPLE_BYTES && having('partition', args).length > 1
}

/** Under a byte limit, one answer has the other's batches and then some more. */
function endsElsewhere(one: Difference): boolean {
  if (one.step.name !== 'Fetch' || !one.path.endsWith('.batches')) return false
  const { partitionIndex } = partitionOf(one).reference
  const asked = having('partition', one.step.args).find(
    ({ partition }) => partition === partitionIndex,
  )
  if (argsOf(one).maxBytes === AMPLE_BYTES && asked?.partitionMaxBytes === AMPLE_BYTES) return false
  const [theirs = '', ours = ''] = [one.reference, one.candidate].map((batches) =>
    having('baseOffset', batches)
      .map(({ baseOffset }) => `${baseOffset},`)
      .join(''),
  )
  return theirs.startsWith(ours) || ours.startsWith(theirs)
}
