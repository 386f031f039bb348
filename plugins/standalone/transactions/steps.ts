// The life of a transactional id, by Kafka's rules for both transaction versions. No I/O.
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import {
  commits,
  type Identity,
  identityOf,
  isDecided,
  isExhausted,
  LAST_EPOCH,
  type Moment,
  NO_PARTICIPANTS,
  newTransactor,
  type Outcome,
  type Participants,
  type Step,
  type Transactor,
} from './state.ts'

export const MAX_GROUPS = 1000

const DONE: Outcome = { errorCode: ErrorCode.NONE }
const BUSY: Outcome = { errorCode: ErrorCode.CONCURRENT_TRANSACTIONS }
const FENCED: Outcome = { errorCode: ErrorCode.PRODUCER_FENCED }
const STRANGER: Outcome = { errorCode: ErrorCode.INVALID_PRODUCER_ID_MAPPING }
const OUT_OF_TURN: Outcome = { errorCode: ErrorCode.INVALID_TXN_STATE }

/** InitProducerId. A producer that says who it is wants a new epoch for itself (KIP-360). */
export function initialise(timeoutMs: number, claimed?: Identity): Step {
  return (state, moment) => {
    const fresh = { producerId: moment.freshProducerId, producerEpoch: 0 }
    if (state === undefined) return grant(newTransactor(fresh, timeoutMs))
    const isCurrent = claimed === undefined || isSame(claimed, state)
    if (!isCurrent && !isFormer(claimed, state)) return FENCED
    if (isDecided(state)) return BUSY
    if (state.phase === 'Ongoing') {
      return isCurrent ? { ...BUSY, next: decide(state, false, true, moment) } : FENCED
    }
    const idle = { ...state, phase: 'Empty', startedMs: -1, timeoutMs } as const
    if (!isCurrent) return grant(idle)
    const formerEpoch = claimed?.producerEpoch ?? -1
    return isExhausted(state)
      ? grant({ ...idle, ...fresh, formerEpoch, formerProducerId: state.producerId })
      : grant({ ...idle, formerEpoch, producerEpoch: state.producerEpoch + 1 })
  }
}

/** Adds partitions or groups, and begins a transaction if none is open. */
export function enlist(producer: Identity, joining: Participants): Step {
  return (state, { nowMs }) => {
    if (state === undefined) return STRANGER
    const refusal = refusalOf(state, producer)
    if (refusal) return refusal
    const isOngoing = state.phase === 'Ongoing'
    if (isOngoing && has(state, joining)) return DONE
    const groupIds = [...new Set([...state.groupIds, ...joining.groupIds])]
    if (groupIds.length > MAX_GROUPS) return { errorCode: ErrorCode.INVALID_REQUEST }
    const partitions = { ...state.partitions }
    for (const [topicId, added] of Object.entries(joining.partitions)) {
      partitions[topicId] = [...new Set([...(partitions[topicId] ?? []), ...added])]
    }
    const startedMs = isOngoing ? state.startedMs : nowMs
    return { ...DONE, next: { ...state, phase: 'Ongoing', startedMs, partitions, groupIds } }
  }
}

/** No error only while the producer's open transaction has them all. */
export function verify(
  state: Transactor | undefined,
  producer: Identity,
  wanted: Participants,
): number {
  if (state === undefined) return STRANGER.errorCode
  const isIn = state.phase === 'Ongoing' && has(state, wanted)
  return (refusalOf(state, producer) ?? (isIn ? DONE : OUT_OF_TURN)).errorCode
}

/** EndTxn. A request that repeats a decision gets the same answer, and changes nothing. */
export function end(producer: Identity, isCommit: boolean, isV2: boolean): Step {
  return (state, moment) => {
    if (state === undefined) return STRANGER
    const isOver = state.phase !== 'Empty' && state.phase !== 'Ongoing'
    const isRepeated = isOver && (isV2 ? isBefore(producer, state) : isSame(producer, state))
    if (isRepeated) {
      return commits(state) === isCommit ? { ...DONE, granted: successor(state) } : OUT_OF_TURN
    }
    const refusal = refusalOf(state, producer)
    if (refusal) return refusal === BUSY ? FENCED : refusal
    // The second version lets a producer abort without knowing whether anything was added.
    if (state.phase !== 'Ongoing' && (isCommit || !isV2)) return OUT_OF_TURN
    const next = decide(state, isCommit, isV2, moment)
    return { ...DONE, next, granted: successor(next) }
  }
}

/** Aborts a transaction that has outlasted its timeout, and fences its producer. */
export const timeOut: Step = (state, moment) => {
  const isLate = state?.phase === 'Ongoing' && moment.nowMs >= state.startedMs + state.timeoutMs
  return isLate ? { ...DONE, next: decide(state, false, true, moment) } : DONE
}

/** Once the markers of `decided` are in the log. A worker that comes late changes nothing. */
export function complete(decided: Transactor): Step {
  return (state) => {
    if (state === undefined || !isDecided(state)) return DONE
    if (!isSame(state, decided) || state.decisions !== decided.decisions) return DONE
    const next: Transactor = {
      ...state,
      ...successor(state),
      ...NO_PARTICIPANTS,
      phase: commits(state) ? 'CompleteCommit' : 'CompleteAbort',
      formerProducerId: state.nextProducerId < 0n ? state.formerProducerId : state.producerId,
      nextProducerId: -1n,
    }
    return { ...DONE, next }
  }
}

function decide(state: Transactor, isCommit: boolean, bumps: boolean, moment: Moment): Transactor {
  const decided: Transactor = {
    ...state,
    phase: isCommit ? 'PrepareCommit' : 'PrepareAbort',
    startedMs: state.phase === 'Ongoing' ? state.startedMs : moment.nowMs,
    decisions: state.decisions + 1,
  }
  if (!bumps) return decided
  const { producerEpoch } = state
  const nextProducerId = isExhausted(state) ? moment.freshProducerId : -1n
  return {
    ...decided,
    producerEpoch: producerEpoch + 1,
    formerEpoch: producerEpoch,
    nextProducerId,
  }
}

function grant(next: Transactor): Outcome {
  return { ...DONE, next, granted: identityOf(next) }
}

function successor(state: Transactor): Identity {
  const { nextProducerId } = state
  return nextProducerId < 0n ? identityOf(state) : { producerId: nextProducerId, producerEpoch: 0 }
}

function refusalOf(state: Transactor, producer: Identity): Outcome | undefined {
  if (producer.producerId !== state.producerId) return STRANGER
  if (producer.producerEpoch !== state.producerEpoch) return FENCED
  if (isDecided(state)) return BUSY
  return state.producerEpoch > LAST_EPOCH ? FENCED : undefined
}

function has({ partitions, groupIds }: Participants, wanted: Participants): boolean {
  const hasTopic = ([topicId, numbers]: [string, readonly number[]]): boolean => {
    const added = new Set(partitions[topicId])
    return numbers.every((partition) => added.has(partition))
  }
  return (
    Object.entries(wanted.partitions).every(hasTopic) &&
    wanted.groupIds.every((groupId) => groupIds.includes(groupId))
  )
}

function isSame(one: Identity, other: Identity): boolean {
  return one.producerId === other.producerId && one.producerEpoch === other.producerEpoch
}

/** Whether one bump leads from the producer to the state. */
function isBefore({ producerId, producerEpoch }: Identity, state: Transactor): boolean {
  if (producerId === state.producerId) return producerEpoch + 1 === state.producerEpoch
  const hasRolledOver = producerEpoch === LAST_EPOCH && state.producerEpoch === 0
  return hasRolledOver && producerId === state.formerProducerId
}

/** And that bump did not hand the id to a successor. */
function isFormer(producer: Identity, state: Transactor): boolean {
  return isBefore(producer, state) && producer.producerEpoch === state.formerEpoch
}
