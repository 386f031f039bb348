// What the coordinator knows of one transactional id, and the shape of a step on it.

/** By Kafka's names, which DescribeTransactions shows. */
export const PHASES = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
] as const
export type Phase = (typeof PHASES)[number]

export interface Identity {
  readonly producerId: bigint
  readonly producerEpoch: number
}

export const NOBODY: Identity = { producerId: -1n, producerEpoch: -1 }
/** The highest that a producer is given. The one above it is left for its last marker. */
export const LAST_EPOCH = 32_766

export interface Participants {
  /** By topic id. */
  readonly partitions: Readonly<Record<string, readonly number[]>>
  readonly groupIds: readonly string[]
}

export const NO_PARTICIPANTS: Participants = { partitions: {}, groupIds: [] }

/** What is absent is -1. */
export interface Transactor extends Identity, Participants {
  readonly phase: Phase
  readonly timeoutMs: number
  readonly startedMs: number
  /** Tells one decision from the next, which the first transaction version's epochs do not. */
  readonly decisions: number
  /** The epoch before the last bump, with which a request whose answer was lost comes again. */
  readonly formerEpoch: number
  /** The id whose epochs ran out. */
  readonly formerProducerId: bigint
  /** The id that takes over once the decided transaction is complete. */
  readonly nextProducerId: bigint
}

export interface Moment {
  /** By the database's clock. */
  readonly nowMs: number
  /** Unused so far, if `needsProducerId` says that the step may want one. */
  readonly freshProducerId: bigint
}

export interface Outcome {
  readonly errorCode: number
  /** What the producer goes on as. */
  readonly granted?: Identity
  /** Absent if nothing has changed. */
  readonly next?: Transactor
}

export type Step = (state: Transactor | undefined, moment: Moment) => Outcome

export function newTransactor(identity: Identity, timeoutMs: number): Transactor {
  return {
    ...identityOf(identity),
    ...NO_PARTICIPANTS,
    phase: 'Empty',
    timeoutMs,
    startedMs: -1,
    decisions: 0,
    formerEpoch: -1,
    formerProducerId: -1n,
    nextProducerId: -1n,
  }
}

export function identityOf({ producerId, producerEpoch }: Identity): Identity {
  return { producerId, producerEpoch }
}

/** The outcome is fixed, and markers may still be missing. */
export function isDecided({ phase }: Transactor): boolean {
  return phase === 'PrepareCommit' || phase === 'PrepareAbort'
}

export function commits({ phase }: Transactor): boolean {
  return phase === 'PrepareCommit' || phase === 'CompleteCommit'
}

export function isExhausted({ producerEpoch }: Identity): boolean {
  return producerEpoch >= LAST_EPOCH
}

export function needsProducerId(state: Transactor | undefined): boolean {
  return state === undefined || isExhausted(state)
}
