// Each topic's Iceberg table, and the catalog that holds it.
import { type Lease, service } from '../../runtime/plugin.ts'
import type { SettingTexts } from '../../runtime/settings.ts'
import type { Column } from '../../schemas/columns/types.ts'
import type { CopyPlan } from '../../schemas/copy/plan.ts'
import type { NewTable, TableMetadata } from '../../schemas/iceberg/metadata.ts'
import type { Requirement } from '../../schemas/iceberg/requirements.ts'
import type { Update } from '../../schemas/iceberg/updates.ts'
import type { ByteRange } from '../storage/service.ts'
import type { Topic } from '../topics/service.ts'

export const COMMITTER_CONNECTOR = 'iceberg-committer'

export interface TableName {
  readonly namespace: readonly string[]
  readonly name: string
}

/** As users write it: `NS.NAME`. */
export function qualified(table: TableName): string {
  return [...table.namespace, table.name].join('.')
}

/** The topic setting with which a shared table goes when its topic does. */
export const DROP_WITH_TOPIC = 'iceberg.drop.with.topic'

export interface LoadedTable {
  readonly metadataLocation: string
  readonly metadata: TableMetadata
}

export interface Commit {
  readonly requirements: readonly Requirement[]
  readonly updates: readonly Update[]
}

/** An `unknown` commit may have been applied, or may yet be: delete nothing that it names. */
export type CommitOutcome =
  | { readonly outcome: 'applied'; readonly table: LoadedTable }
  | { readonly outcome: 'refused' | 'unknown'; readonly reason: string }

export interface Catalog {
  /** Whether the worker may touch a table's files only under the table's location. */
  readonly confinesFiles?: boolean
  load(name: TableName): Promise<LoadedTable | undefined>
  /** Creates the namespace too. `conflict` if the name is taken. It may renumber the fields. */
  create(name: TableName, table: NewTable): Promise<LoadedTable>
  /**
   * Never repeats a request whose outcome it does not know, and throws only if nothing was applied.
   * With a lease that has moved on it throws `fenced`: in the same step as the commit where the
   * catalog can, and else just before it.
   */
  commit(name: TableName, commit: Commit, lease?: Lease): Promise<CommitOutcome>
  /** Forgets the table, if it is the one at `location`. Only the embedded catalog does. */
  drop?(name: TableName, location: string, lease?: Lease): Promise<void>
}
export const Catalog = service<Catalog>('iceberg-catalog')

export interface TableProgress {
  readonly tableUuid: string
  /** The last entry of the topic's change log that the table has. */
  readonly sequence: bigint
  /** For each partition, the offset below which the table is complete. Absent means none yet. */
  readonly sourceOffsets: ReadonlyMap<number, bigint>
  readonly rowCount: bigint
  /** Absent until the first snapshot. */
  readonly committedMs: number | undefined
}

export interface Tables {
  /** Absent with `iceberg.mode=none`. */
  nameOf(topic: Topic): Promise<TableName | undefined>
  /** From the database, so never ahead of the table. Absent until the table exists. */
  progress(topicId: string): Promise<TableProgress | undefined>
  /** Forgets that the topic has a table, which stays as it is. Only an adoption gives it back. */
  release(topicId: string): Promise<void>
}
export const Tables = service<Tables>('iceberg-tables')

export interface TableSource {
  readonly topic: Topic
  readonly isCopy: boolean
  /** By partition, the first offset that the current snapshot lacks. Unknown if it was set back. */
  readonly offsets: ReadonlyMap<number, bigint> | undefined
}

/** For readers that add to a table what its topic's log has beyond it. */
export interface TableSources {
  /** `iceberg.namespace`. */
  readonly namespace: readonly string[]
  /** From the database, the topics that feed a table, or will once it exists. */
  all(): Promise<{ topic: Topic; name: TableName }[]>
  /** Nothing if the table is not this topic's. */
  sourceOf(topic: Topic, table: TableMetadata | undefined): TableSource | undefined
  /** The table as it would be once the topic has these columns. Nothing is committed. */
  grown(
    source: TableSource,
    table: TableMetadata | undefined,
    columns: readonly Column[],
  ): TableMetadata
}
export const TableSources = service<TableSources>('iceberg-table-sources')

export interface ReclaimedTable extends TableProgress {
  /** The data files of the current snapshot, and those that only older ones have. */
  readonly currentKeys: ReadonlySet<string>
  readonly heldKeys: ReadonlySet<string>
}

export interface TableRecovery {
  /**
   * Brings a restored database up to the topic's table, if it has one. Only while no worker runs.
   * `onStranded` hears of a table that cannot follow its directory to another path.
   */
  reclaim(topic: Topic, onStranded: (message: string) => void): Promise<ReclaimedTable | undefined>
}
export const TableRecovery = service<TableRecovery>('iceberg-recovery')

export interface Takeover {
  readonly name: TableName
  /** Both as they were when the offsets were found: `conflict` if the table has changed since. */
  readonly tableUuid: string
  readonly snapshotId: bigint
  /** By partition, the first offset that the table lacks. */
  readonly offsets: ReadonlyMap<number, bigint>
  /** More topic settings, such as `iceberg.column.sources`, in force before the first row. */
  readonly settings?: SettingTexts
  /** More entries for the summary of the empty snapshot that marks the takeover. */
  readonly summary?: Readonly<Record<string, string>>
}

export interface CopyTables {
  /**
   * Makes an existing table the topic's: adds the optional columns `_kafka_partition` and
   * `_kafka_offset`, records the offsets in the table, and sets `iceberg.mode=copy` and
   * `iceberg.table`. A shared table that the topic had stays readable as it is. Safe to repeat.
   * `conflict` unless the topic is still at `topic.epoch`.
   */
  takeOver(topic: Topic, takeover: Takeover): Promise<void>
  /** Why the topic's upsert settings cannot work on this table, if so. */
  keyProblem(topic: Topic, table: TableMetadata): string | undefined
  /** How the topic's records become this table's rows, by its schema and the settings of today. */
  planOf(topic: Topic, table: TableMetadata): CopyPlan
  /** By partition, where Icebridge began to write: 0 unless the table was taken over. */
  firstOffsets(topic: Topic): Promise<ReadonlyMap<number, bigint>>
  /** A file that a table's metadata names, wherever its catalog lets it be. `missing` if it is gone. */
  readFile(table: Pick<TableMetadata, 'location'>, url: string, range?: ByteRange): Promise<Buffer>
}
export const CopyTables = service<CopyTables>('iceberg-copy-tables')

/** The name within its namespace that a topic's table has, unless `iceberg.table` gives another. */
export function defaultTableName(topicName: string): string {
  return topicName.toLowerCase().replace(/[^a-z0-9_]/g, '_')
}
