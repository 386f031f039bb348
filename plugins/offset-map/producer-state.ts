// Kafka's idempotence rules, for one producer on one partition.
import { IcebridgeError } from '../../schemas/errors.ts'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'

export interface RememberedBatch {
  readonly firstSequence: number
  readonly lastSequence: number
  readonly baseOffset: bigint
  readonly maxTimestamp: bigint
}

/** What is unknown is -1. */
export interface TransactionState {
  /** The first offset of the open transaction. */
  readonly openedAt: bigint | undefined
  /** Whether one is open that only a marker of a later epoch may end. */
  readonly isV2: boolean
  readonly coordinatorEpoch: number
  /** The source offset of the last marker. */
  readonly markerSource: bigint
  readonly markerTimestamp: bigint
}

export const NO_TRANSACTIONS: TransactionState = {
  openedAt: undefined,
  isV2: false,
  coordinatorEpoch: -1,
  markerSource: -1n,
  markerTimestamp: -1n,
}

export interface ProducerState {
  readonly epoch: number
  /**
   * The latest last. Empty after a marker that raised the epoch. Each is a `RememberedBatch` as it
   * is stored, its numbers between colons: a commit passes most of them on without reading them.
   */
  readonly batches: readonly string[]
  /** Absent for a producer that has used none. */
  readonly transactions?: TransactionState | undefined
}

/** `early`: an earlier batch failed on our side, and has to be sent again first. */
export type Verdict = 'accept' | 'stale-epoch' | 'out-of-order' | 'early' | RememberedBatch

const REMEMBERED_BATCHES = 5
const SEQUENCE_COUNT = 2 ** 31
const STATE_VERSION = 1
/** Begins the last word of the stored state of a producer that has used transactions. */
export const TRANSACTIONS_TAG = 't'

function advance(sequence: number, steps: number): number {
  return (sequence + steps) % SEQUENCE_COUNT
}

/** How the text of a remembered batch begins. */
function sequencesOf({ baseSequence, lastOffsetDelta }: BatchHeader): string {
  return `${baseSequence}:${advance(baseSequence, lastOffsetDelta)}:`
}

function parseBatch(text: string): RememberedBatch {
  const fields = text.split(':') as [string, string, string, string]
  return {
    firstSequence: Number(fields[0]),
    lastSequence: Number(fields[1]),
    baseOffset: BigInt(fields[2]),
    maxTimestamp: BigInt(fields[3]),
  }
}

function nextSequence(history: readonly string[]): number {
  const latest = history.at(-1)
  if (latest === undefined) return 0
  return advance(Number.parseInt(latest.slice(latest.indexOf(':') + 1), 10), 1)
}

export function latestBatch({ batches }: ProducerState): RememberedBatch | undefined {
  const latest = batches.at(-1)
  return latest === undefined ? undefined : parseBatch(latest)
}

export function isDuplicate(verdict: Verdict): verdict is RememberedBatch {
  return typeof verdict !== 'string'
}

export function latestTimestamp({ batches }: ProducerState): bigint | undefined {
  const latest = batches.at(-1)
  return latest === undefined ? undefined : BigInt(latest.slice(latest.lastIndexOf(':') + 1))
}

/** Returns the original if the batch is a duplicate. */
export function judge(
  state: ProducerState | undefined,
  header: BatchHeader,
  failedSequence?: number,
): Verdict {
  const { baseSequence, producerEpoch } = header
  const mayBeEarly = failedSequence !== undefined && failedSequence !== baseSequence
  // An unknown producer may start anywhere, which would shut its failed batch out for ever.
  if (state === undefined) return mayBeEarly && baseSequence !== 0 ? 'early' : 'accept'
  if (producerEpoch < state.epoch) return 'stale-epoch'

  const history = producerEpoch === state.epoch ? state.batches : []
  const sequences = sequencesOf(header)
  const original = history.find((batch) => batch.startsWith(sequences))
  if (original !== undefined) return parseBatch(original)
  if (baseSequence === nextSequence(history)) return 'accept'
  return mayBeEarly ? 'early' : 'out-of-order'
}

/** The state once the batch is in the log. It checks nothing, as a follower does not. */
export function remember(
  state: ProducerState | undefined,
  header: BatchHeader,
  baseOffset: bigint,
): ProducerState {
  if (state !== undefined && header.producerEpoch < state.epoch) return state
  const history = header.producerEpoch === state?.epoch ? state.batches : []
  const epoch = header.producerEpoch
  const transactions = state?.transactions
  if (header.isControl || header.baseSequence < 0) return { epoch, batches: history, transactions }
  const batch = `${sequencesOf(header)}${baseOffset}:${header.maxTimestamp}`
  return { epoch, batches: [...history.slice(1 - REMEMBERED_BATCHES), batch], transactions }
}

/**
 * The state without the batches from `end` on, or none if nothing is left. The ones that they had
 * pushed out need not come back: a producer has five in flight at most, so it retries none of those.
 */
export function truncated(state: ProducerState, end: bigint): ProducerState | undefined {
  const batches = state.batches.filter((batch) => parseBatch(batch).baseOffset < end)
  if ((state.transactions?.openedAt ?? end) < end) return { ...state, batches }
  const transactions = state.transactions && { ...state.transactions, openedAt: undefined }
  return batches.length > 0 ? { epoch: state.epoch, batches, transactions } : undefined
}

export function encodeProducerState({ epoch, batches, transactions }: ProducerState): string {
  const text = [STATE_VERSION, epoch, ...batches].join(' ')
  if (transactions === undefined) return text
  const { openedAt = '', isV2, coordinatorEpoch, markerSource, markerTimestamp } = transactions
  const fields = [openedAt, Number(isV2), coordinatorEpoch, markerSource, markerTimestamp]
  return `${text} ${TRANSACTIONS_TAG}${fields.join(':')}`
}

export function decodeProducerState(text: string): ProducerState {
  const words = text.split(' ')
  if (Number(words[0]) !== STATE_VERSION) {
    const message = `A newer worker wrote producer state in version ${words[0]}. Upgrade this one.`
    throw new IcebridgeError('conflict', message)
  }
  const tagged = words.at(-1)?.startsWith(TRANSACTIONS_TAG) ? words.pop() : undefined
  const transactions = tagged === undefined ? undefined : parseTransactions(tagged)
  return { epoch: Number(words[1]), batches: words.slice(2), transactions }
}

function parseTransactions(word: string): TransactionState {
  const fields = word.slice(TRANSACTIONS_TAG.length).split(':') as [
    string,
    string,
    string,
    string,
    string,
  ]
  return {
    openedAt: fields[0] === '' ? undefined : BigInt(fields[0]),
    isV2: fields[1] === '1',
    coordinatorEpoch: Number(fields[2]),
    markerSource: BigInt(fields[3]),
    markerTimestamp: BigInt(fields[4]),
  }
}
