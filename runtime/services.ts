// The services that the runtime itself gives to plugins.
import type { FastifyInstance } from 'fastify'
import type { Kysely } from 'kysely'
import type { Metrics as MetricsService } from './metrics/service.ts'
import { type Lease, type Role, type Scope, service } from './plugin.ts'
import type { SettingTexts } from './settings.ts'

/** An open transaction, through which several plugins can change their tables at once. */
export type Transaction = Kysely<Record<never, never>>
export type Dialect = 'sqlite' | 'postgres'
export type Migration = (sql: Transaction, dialect: Dialect) => Promise<void>

/**
 * On both back ends every integer is read as a `bigint`, every blob as a `Buffer`, and a failure
 * to reach the database is `unavailable`. SQLite has one connection: inside a transaction use
 * only its handle, and wait for nothing else.
 */
export interface Database {
  readonly dialect: Dialect
  /** Give it types with `withTables`. */
  readonly sql: Transaction
  /** Applies the plugin's missing migrations, and refuses a database that is newer than them. */
  migrate(plugin: string, migrations: readonly Migration[]): Promise<void>
  /** Durable when it resolves. Read committed on PostgreSQL, so lock the rows that you rely on. */
  transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>
  /** A hint to every worker, this one included. It may be lost, so listeners also poll, slowly. */
  notify(channel: string, payload?: string): void
  listen(channel: string, listener: (payload: string) => void): () => void
}
export const Database = service<Database>('database')

export interface Member {
  /** New at every start. */
  readonly id: string
  readonly roles: readonly Role[]
  readonly zone: string | undefined
}

/** This worker, and its place among the others. */
export interface Cluster {
  readonly self: Member
  readonly dataDir: string
  /**
   * Until when, on `performance.now()`'s clock, the others are sure to count this worker as live.
   * After that they may go on without its acknowledgement.
   */
  liveUntilMs(): number
  /** Rises whenever this worker rejoins after its membership ran out. */
  generation(): number
  /** The live workers, by the database's clock. */
  members(): Promise<Member[]>
  /** Throws `fenced` unless the lease still has this epoch, and keeps it until the commit. */
  fence(transaction: Transaction, lease: Lease): Promise<void>
}
export const Cluster = service<Cluster>('cluster')

export interface Installation {
  /** Random, and the same in the database and the bucket. */
  readonly id: string
  /** Records a fact if it is new, and returns what is on record. */
  pin(name: string, value: string, transaction?: Transaction): Promise<string>
  pinned(name: string): Promise<string | undefined>
}
export const Installation = service<Installation>('installation')

/** The fact that holds Kafka's cluster id, or `NO_KAFKA`. */
export const KAFKA_CLUSTER_ID = 'kafka.cluster.id'
export const NO_KAFKA = 'none'
/** The fact that holds when `icebridge detach` took the installation off its Kafka. */
export const DETACHED = 'kafka.detached'

/** Asks the host to stop every plugin, and to start those that fit the installation's facts. */
export const Restart = service<() => void>('restart')

/** A paused connector keeps its list of tasks, and a stopped one has none. */
export type DesiredState = 'running' | 'paused' | 'stopped'

/** As Kafka Connect's REST API shows a connector or a task. */
export interface UnitStatus {
  readonly state: 'UNASSIGNED' | 'RUNNING' | 'PAUSED' | 'FAILED' | 'RESTARTING' | 'STOPPED'
  readonly worker_id: string
  readonly trace?: string
}

export interface ConnectorStatus {
  readonly name: string
  readonly type: 'source' | 'sink' | 'unknown'
  readonly connector: UnitStatus
  readonly tasks: readonly (UnitStatus & { readonly id: number })[]
}

export interface Connectors {
  /**
   * Creates the connector, or replaces its settings. `config` includes `connector.class`. With
   * unchanged settings, it only starts again what has failed.
   */
  put(name: string, config: SettingTexts): Promise<void>
  /**
   * Creates a built-in connector unless it exists. The REST API refuses to delete it, or to make
   * another of its class. One that `pausesItself` has work that must not be left half done: its
   * tasks run even while it is paused or stopped, and ask `desiredState` before they begin more.
   */
  ensure(name: string, config: SettingTexts, options?: { pausesItself?: boolean }): Promise<void>
  remove(name: string): Promise<void>
  setDesiredState(name: string, state: DesiredState): Promise<void>
  desiredState(name: string): Promise<DesiredState | undefined>
  status(name: string): Promise<ConnectorStatus | undefined>
  statuses(): Promise<ConnectorStatus[]>
}
export const Connectors = service<Connectors>('connectors')

/** Plain JSON. A whole number that a `number` cannot hold is read back as a `bigint`. */
export type OffsetFields = Readonly<Record<string, unknown>>

/**
 * How far a connector has come in one part of its input. A source chooses its own fields. A sink
 * uses `{ kafka_topic, kafka_partition }` and `{ kafka_offset }`, the next offset to read.
 */
export interface ConnectorOffset {
  /** The order of its fields does not matter. */
  readonly partition: OffsetFields
  /** Null forgets the partition. */
  readonly offset: OffsetFields | null
}

/** What `/connectors/{name}/offsets` shows and changes. As in Kafka, it outlives the connector. */
export interface ConnectorOffsets {
  read(connector: string): Promise<ConnectorOffset[]>
  /**
   * Stores all or none, and leaves other partitions alone. Throws `fenced` unless the task still
   * has its lease, and `invalid` beyond 2 KiB a partition, 16 KiB an offset or 100,000 partitions.
   */
  commit(connector: string, lease: Lease, offsets: readonly ConnectorOffset[]): Promise<void>
  /** As `commit`, in a transaction that the caller has fenced. */
  write(
    transaction: Transaction,
    connector: string,
    offsets: readonly ConnectorOffset[],
  ): Promise<void>
}
export const ConnectorOffsets = service<ConnectorOffsets>('connector-offsets')

/** What `/connectors/{name}/topics` shows. */
export interface TopicTracking {
  /** Notes that the connector uses the topics. Cheap enough to call for every batch. */
  track(connector: string, topics: Iterable<string>): Promise<void>
}
export const TopicTracking = service<TopicTracking>('topic-tracking')

/** Jobs are hints derived from durable state: one may be lost, or run twice. */
export interface JobQueue<J> {
  /** Does nothing while a job with this id waits or runs. A job is plain JSON. */
  publish(id: string, job: J, signal?: AbortSignal): Promise<void>
  consume(scope: Scope, concurrency: number, run: (job: J) => Promise<void>): void
}
export interface Jobs {
  queue<J>(name: string): JobQueue<J>
}
export const Jobs = service<Jobs>('jobs')

/** What `GET /metrics` shows. Declare metrics while starting. */
export type Metrics = MetricsService
export const Metrics = service<Metrics>('metrics')

/** Add routes while starting. An `IcebridgeError` thrown in one becomes its HTTP status. */
export const Http = service<FastifyInstance>('http')
