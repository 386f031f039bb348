// Each topic's settings, phase and route, and every worker's acknowledgement of that route.
import { service } from '../../runtime/plugin.ts'
import type { Transaction } from '../../runtime/services.ts'
import type { Settings, SettingTexts } from '../../runtime/settings.ts'
import { Bell } from '../../runtime/waiting.ts'

export * from './config-edits.ts'
export * from './config-entries.ts'

export type Phase = 'classic' | 'mirroring' | 'cutover' | 'diskless' | 'rollback'

export interface Route {
  readonly phase: Phase
  /** `held` produces wait in the gateway for the next route. */
  readonly writes: 'kafka' | 'held' | 'log'
  /** Who answers Fetch, ListOffsets and OffsetForLeaderEpoch. */
  readonly reads: 'kafka' | 'log'
}

export const MIRRORING: Route = { phase: 'mirroring', writes: 'kafka', reads: 'kafka' }
/** A mirror that was cancelled, while its table catches up. */
export const CANCELLING: Route = { phase: 'classic', writes: 'kafka', reads: 'kafka' }
/** Transactions that have the topic go on, and so do plain writes. Other transactions are held. */
export const QUIESCING: Route = { phase: 'cutover', writes: 'kafka', reads: 'kafka' }
export const HOLDING: Route = { phase: 'cutover', writes: 'held', reads: 'kafka' }
export const SEALED: Route = { phase: 'cutover', writes: 'held', reads: 'log' }
export const DISKLESS: Route = { phase: 'diskless', writes: 'log', reads: 'log' }
export const REPLAYING: Route = { phase: 'rollback', writes: 'log', reads: 'log' }
export const DRAINING: Route = { phase: 'rollback', writes: 'held', reads: 'log' }
export const RETURNED: Route = { phase: 'rollback', writes: 'held', reads: 'kafka' }

/** A shell's `max.message.bytes`: a transaction marker fits, and almost no batch does. */
export const FENCE_BYTES = 78
/** Its `max.message.bytes` during a rollback: every batch fits, and it still marks a shell. */
export const REPLAY_BYTES = 100_000_078

/** Kafka's settings during a rollback, under which it keeps old records as they are. */
export const REPLAY_SETTINGS: SettingTexts = {
  'max.message.bytes': String(REPLAY_BYTES),
  'message.timestamp.type': 'CreateTime',
  'message.timestamp.before.max.ms': String(2n ** 63n - 1n),
  'message.timestamp.after.max.ms': String(2n ** 63n - 1n),
  'message.timestamp.difference.max.ms': String(2n ** 63n - 1n),
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'retention.bytes': '-1',
}

/** Offsets that a rollback copied into Kafka, which stamped them with a later epoch than the log. */
export interface Replay {
  readonly partition: number
  /** The log's epoch, frozen at the seal. */
  readonly leaderEpoch: number
  /** In decimal. The end is exclusive. */
  readonly firstOffset: string
  readonly endOffset: string
}

/** What migrations have left on a topic. It changes only with the route. */
export interface Marks {
  /** From a cutover until it is finalized or rolled back. `lost` only awaits finalizing. */
  readonly wayBack?: 'open' | 'lost' | 'finalizing' | undefined
  readonly replays?: readonly Replay[]
  /**
   * Set before the diskless topic first joins a transaction, and never cleared. Kafka cannot take
   * such records back, so the same step turns an `open` way back into a `lost` one.
   */
  readonly transactional?: true | undefined
  /** Set with it: Kafka's id of the topic that receives this one's transaction markers. */
  readonly markerTopicId?: string | undefined
}

/** A topic that Icebridge keeps a log for. Any other topic is classic. */
export interface Topic extends Route {
  /** Kafka's topic id, in its base64url form. */
  readonly id: string
  readonly name: string
  readonly partitions: number
  /** Rises with every change of route. */
  readonly epoch: number
  /** Ours and Kafka's, as set on the topic. `max.message.bytes` is never the fence's value. */
  readonly settings: SettingTexts
  /** What Kafka's topic settings are where the topic does not set them. */
  readonly defaults: SettingTexts
  /**
   * A deleted topic has no name in Kafka any more. It stays here for good: its table is found by
   * it, and its epoch refuses a late worker and outranks an older state in a recovery.
   */
  readonly deleted: boolean
  readonly marks?: Marks | undefined
}
export type NewTopic = Omit<Topic, 'epoch' | 'deleted'>

/** More work for the same transaction. */
export type Within = (transaction: Transaction) => Promise<void>

export type Drop = (transaction: Transaction, topicId: string) => Promise<void>

export interface Alarm {
  readonly name: string
  /** The cause and the remedy. */
  readonly message: string
}

export interface ClassicTopic {
  readonly name: string
  readonly partitions: number
  /** More fields for its status. */
  readonly fields?: Readonly<Record<string, unknown>>
}

/** What `GET /topics/{name}` answers. Reporters add more fields. */
export interface TopicStatus extends ClassicTopic {
  readonly phase: Phase
  readonly rollback_until: string | null
  readonly table: string | null
  readonly alarms: readonly Alarm[]
}

/**
 * Adds fields to the status of topics, by topic id. Values are JSON, or `bigint`s. One that asks
 * Kafka answers without it once `patience` has aborted.
 */
export type Reporter = (
  topics: readonly Topic[],
  patience?: AbortSignal,
) => Promise<Map<string, Record<string, unknown>>>

/** Finds alarms, by topic name, that follow from the statuses being read. They are not stored. */
export type Examiner = (statuses: readonly TopicStatus[]) => Promise<Map<string, Alarm[]>>

/** What a plugin keeps about topics in its own tables, and needs back after a restore. */
export interface Annex {
  readonly name: string
  /** Plain JSON, by topic id. */
  read(): Promise<ReadonlyMap<string, unknown>>
  restore(transaction: Transaction, topicId: string, value: unknown): Promise<void>
}

export interface Topics {
  /** From this worker's copy. `byName` finds no deleted topic; the other two do. */
  byName(name: string): Topic | undefined
  byId(id: string): Topic | undefined
  all(): readonly Topic[]
  /** Until the name is given a log again. */
  cancelledByName(name: string): Topic | undefined
  /** False once the others may have changed a route without waiting for this worker. */
  isCurrent(): boolean
  /** Reads the database, so that the copy is at least as new as this call. */
  refresh(): Promise<void>
  /** Called after the copy has changed. Returns the way to stop. */
  onChange(listener: (topic: Topic) => void): () => void

  /**
   * Each change is in this worker's copy when it resolves. `conflict` if the name or id is taken,
   * unless by a cancelled topic, which comes back with the settings of the table that it has kept.
   */
  create(topic: NewTopic, within?: Within): Promise<Topic>
  /** Raises the epoch. `conflict` unless the topic is still at `topic.epoch`. */
  reroute(topic: Topic, route: Route & Pick<Topic, 'marks'>, within?: Within): Promise<Topic>
  /** Keeps the epoch. A null removes a setting. */
  configure(
    id: string,
    changes: Readonly<Record<string, string | null>>,
    defaults?: SettingTexts,
  ): Promise<Topic>
  /** Keeps the epoch, and never lowers the count. */
  grow(id: string, partitions: number, within?: Within): Promise<Topic>
  /** As `reroute`, but replaces the settings, or deletes the topic. */
  amend(
    topic: Topic,
    changes: Partial<Pick<Topic, 'settings' | 'deleted'>>,
    within?: Within,
  ): Promise<Topic>
  /** Raises the epoch and frees the name. */
  delete(id: string): Promise<void>
  /** `drop` removes a plugin's rows for a topic, in the transaction of its `delete`. */
  whenDeleting(drop: Drop): void
  /** Stores a topic as it once was, with its annexes' values by name. Only while no worker runs. */
  restore(topic: Topic, annexes: Readonly<Record<string, unknown>>): Promise<void>
  /** Add to it while starting. The values are saved in the bucket when their topic changes. */
  readonly annexes: Annex[]

  /** This worker acknowledges a route only after `drain` has resolved for it. */
  beforeAcknowledging(drain: (topic: Topic) => Promise<void>): void
  /** Resolves when every live worker has acknowledged `topic.epoch` or a later one. */
  acknowledged(topic: Topic, signal: AbortSignal): Promise<void>
  /** The stored epochs, which then cannot change before the transaction ends. */
  epochsIn(transaction: Transaction, ids: readonly string[]): Promise<Map<string, number>>

  /**
   * Declares topic settings of ours, which Kafka never sees, and returns their cached reader.
   * `check` may refuse a change by throwing `invalid`; `before` is absent for a new topic, and
   * deleted for one whose mirror was cancelled.
   */
  declare<C>(
    settings: Settings<C>,
    check?: (values: C, name: string, before: Topic | undefined) => void | Promise<void>,
  ): (topic: Topic) => C
  /** Every declared setting. */
  declared(): Settings<Record<string, unknown>>
  /**
   * Throws `invalid` for a bad value of a declared setting. Other keys are ignored. Give
   * Kafka's `id` for a classic topic, which may have been mirrored before.
   */
  check(name: string, settings: SettingTexts, id?: string): Promise<void>

  /** Durable, and cheap to call again with the same message. `undefined` clears the alarm. */
  alarm(topicId: string, name: string, message: string | undefined): Promise<void>
  alarms(topicId: string): Promise<readonly Alarm[]>
  report(reporter: Reporter): void
  examine(examiner: Examiner): void
  /** The status of every topic that has a log here, without the classic ones. */
  statuses(patience?: AbortSignal): Promise<TopicStatus[]>
  /** The status of every other topic. It asks Kafka, and fails while Kafka is down. */
  classicStatuses(): Promise<TopicStatus[]>
  /** Names the source of the classic topics that status lists beside these. */
  listClassicWith(list: () => Promise<ClassicTopic[]>): void
}
export const Topics = service<Topics>('topics')

/** Whether a cutover is waiting for the topic's transactions to finish. */
export function isQuiescing(route: Route): boolean {
  return route.phase === 'cutover' && route.writes === 'kafka'
}

/** Counts as deleted here, but lives on in Kafka, and may be mirrored again under the same id. */
export function isCancelled(topic: Topic): boolean {
  return topic.deleted && topic.phase === 'classic'
}

/** A cancelled topic that has kept no shared table has no log, and a later mirror begins anew. */
export function isErased(topic: Topic): boolean {
  return isCancelled(topic) && topic.settings['iceberg.mode'] === 'none'
}

/** The value in force of one of Kafka's own topic settings. */
export function kafkaSetting(topic: Topic, key: string): string | undefined {
  return topic.settings[key] ?? topic.defaults[key]
}

export function isCompacted(topic: Topic): boolean {
  return /compact/i.test(kafkaSetting(topic, 'cleanup.policy') ?? '')
}

/** Where the log ends this leader epoch at the least, if a rollback has made Kafka end it sooner. */
export function replayedEnd(
  topic: Pick<Topic, 'marks'> | undefined,
  partition: number,
  leaderEpoch: number,
): bigint | undefined {
  const replay = topic?.marks?.replays?.findLast(
    (one) => one.partition === partition && one.leaderEpoch === leaderEpoch,
  )
  return replay && BigInt(replay.endOffset)
}

/** A connector's plan: one task for each topic that `wanted` picks, for as long as it does. */
export async function* taskPerTopic(
  topics: Topics,
  wanted: (topic: Topic) => boolean,
  signal: AbortSignal,
): AsyncIterable<{ topicId: string }[]> {
  const changed = new Bell()
  const stopListening = topics.onChange(() => changed.ring())
  try {
    for (let planned: string | undefined; !signal.aborted; ) {
      const since = changed.rings
      const ids = topics.all().flatMap((topic) => (wanted(topic) ? [topic.id] : []))
      if (ids.sort().join() !== planned) yield ids.map((topicId) => ({ topicId }))
      planned = ids.join()
      await changed.wait(60_000, signal, since)
    }
  } finally {
    stopListening()
  }
}
