// What the store, the offsets and the admin APIs need to know about a group, whatever its protocol.

export type GroupType = 'classic' | 'consumer'

/** The time of a step, and what is known then about who is alive. All on the database's clock. */
export interface Moment {
  readonly nowMs: number
  /** Before this the database or the workers may have been away, so no timeout counts from earlier. */
  readonly awakeSinceMs: number
  /** When any worker may last have heard from the member. Never before `awakeSinceMs`. */
  heardMs(memberId: string): number
}

export interface Group<State = unknown> {
  readonly type: GroupType
  /** Plain JSON, shared between readers: never change it in place. */
  readonly state: State
}

export interface GroupSummary {
  /** As Kafka spells it: `Empty`, `Stable` and so on. */
  readonly state: string
  readonly protocolType: string
  readonly isEmpty: boolean
}

/** Who commits or fetches offsets. An admin client gives no member id, and the generation -1. */
export interface Committer {
  readonly memberId: string
  readonly instanceId: string | null
  /** The generation, or the member's epoch. */
  readonly generation: number
  readonly isTransactional: boolean
  readonly apiVersion: number
}

/** One protocol's rules, as pure functions of its state. Checks return Kafka's error code. */
export interface GroupKind<State = unknown> {
  readonly type: GroupType
  /** Of the stored JSON. */
  readonly version: number
  summary(state: State): GroupSummary
  checkCommit(state: State, committer: Committer): number
  checkFetch(state: State, memberId: string | null, memberEpoch: number): number
  /** The topics whose offsets are in use. Undefined if the members do not say, so all may be. */
  subscribedTopics(state: State): ReadonlySet<string> | undefined
  /** The earliest time at which `expire` could change something. */
  dueMs(state: State, moment: Moment): number | undefined
  /** Applies the timeouts that have passed. Returns the same object if none has. */
  expire(state: State, moment: Moment): State
}
