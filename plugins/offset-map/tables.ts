// The offset map's tables. Every transaction takes its locks in this order: the topic's route,
// its change counter, extents, partitions by key, producers, aborts, objects by key, its review.
import { type Generated, sql } from 'kysely'
import type { Migration } from '../../runtime/services.ts'

export interface PartitionColumns {
  topic_id: string
  partition_index: bigint
}

export interface BoundsRow {
  log_start: bigint
  high_watermark: bigint
  leader_epoch: bigint
  compacted_to: bigint
  first_open: bigint | null
  last_abort: bigint | null
}

export interface TransactionsRow extends Pick<BoundsRow, 'first_open' | 'last_abort'> {
  marker_cursor: bigint
  /** The greatest distance there has been from a transaction's first offset to its marker. */
  longest_transaction: bigint
}

export interface ExtentRow {
  partition_index: bigint
  first_offset: bigint
  end_offset: bigint
  max_timestamp: bigint
  log_bytes: bigint
  object_key: string
  /** In a WAL object, the first byte. In a row group, the first row. */
  start_at: bigint
  object_bytes: bigint | null
  stamp_epoch: bigint | null
  /** Null in a WAL object. */
  row_group: bigint | null
  row_count: bigint | null
}

/** Running maxima, which never fall along a partition, so that an index can seek by them. */
export interface Ceilings {
  time_ceiling: bigint
  committed_ms: bigint
}

export type Tables = {
  /** WAL extents that end at or below `rescued_to` are not copied out of their objects again. */
  log_partitions: PartitionColumns &
    BoundsRow &
    TransactionsRow &
    Ceilings & { rescued_to: Generated<bigint> }
  log_extents: PartitionColumns & ExtentRow & Ceilings
  log_epochs: PartitionColumns & { leader_epoch: bigint; start_offset: bigint }
  log_producers: PartitionColumns & {
    producer_id: bigint
    state: string
    active_ms: bigint
    /** Repeats where the state's open transaction begins, for the index. */
    opened_at: bigint | null
  }
  /** Aborted transactions whose markers are still in the WAL. */
  log_aborted: PartitionColumns & {
    marker_offset: bigint
    producer_id: bigint
    first_offset: bigint
  }
  log_objects: {
    object_key: string
    /** Which try of its commit went through, or null if the object was abandoned. */
    attempt: bigint | null
    extent_count: bigint
    in_table: bigint
    /** Since when nothing refers to it. */
    released_ms: bigint | null
    /** A deleted object keeps its row until then, so that a late commit cannot bring it back. */
    remembered_until_ms: bigint | null
    /** Null if the object was abandoned. */
    size_bytes: bigint | null
    /** The last topic whose log let go of it, under which status counts it. */
    last_topic_id: string | null
    /** 1 if the store has refused to delete it. */
    refused: Generated<bigint>
  }
  log_files: {
    object_key: string
    topic_id: string
    size_bytes: bigint
    footer_bytes: bigint
    row_count: bigint
    columns_version: bigint
    max_timestamp: bigint
    /** 1 once the change log has removed it from the table's current snapshot. Never merged then. */
    left_table: Generated<bigint>
    /** The change that added its oldest rows, which orders the files as the log has them. */
    first_sequence: Generated<bigint>
    log_bytes: Generated<bigint>
    /** The least `newest_ms` of the files that it was merged from. */
    earliest_ms: Generated<bigint>
    /** The time from which the table's retention counts. */
    newest_ms: bigint | null
  }
  /** Logs that key compaction has touched. Only the latest `pass` may record its progress. */
  log_cleanings: { topic_id: string; pass: string; progress: string }
  log_row_faults: { topic_id: string; dead_letters: bigint; failed_checks: bigint }
  log_change_counters: { topic_id: string; last_sequence: bigint }
  /** Topics that may have a file to drop. `requests` tells whether more came during a review. */
  log_reviews: { topic_id: string; requests: bigint }
  log_changes: { topic_id: string; sequence: bigint; body: string; holds_log: Generated<bigint> }
}

const PARTITION = 'topic_id text not null, partition_index bigint not null'

const TABLES = [
  `log_partitions (
    ${PARTITION}, log_start bigint not null, high_watermark bigint not null,
    leader_epoch bigint not null, compacted_to bigint not null,
    time_ceiling bigint not null, committed_ms bigint not null,
    rescued_to bigint not null default 0, first_open bigint, last_abort bigint,
    marker_cursor bigint not null default 0, longest_transaction bigint not null default 0,
    primary key (topic_id, partition_index))`,
  `log_extents (
    ${PARTITION}, first_offset bigint not null, end_offset bigint not null,
    max_timestamp bigint not null, log_bytes bigint not null,
    object_key text not null, start_at bigint not null,
    object_bytes bigint, stamp_epoch bigint, row_group bigint, row_count bigint,
    time_ceiling bigint not null, committed_ms bigint not null,
    primary key (topic_id, partition_index, end_offset))`,
  `log_epochs (
    ${PARTITION}, leader_epoch bigint not null, start_offset bigint not null,
    primary key (topic_id, partition_index, leader_epoch))`,
  `log_producers (
    ${PARTITION}, producer_id bigint not null, state text not null, active_ms bigint not null,
    opened_at bigint, primary key (topic_id, partition_index, producer_id))`,
  `log_aborted (
    ${PARTITION}, marker_offset bigint not null, producer_id bigint not null,
    first_offset bigint not null,
    primary key (topic_id, partition_index, marker_offset, producer_id))`,
  `log_objects (
    object_key text primary key, attempt bigint, extent_count bigint not null,
    in_table bigint not null, released_ms bigint, remembered_until_ms bigint,
    size_bytes bigint, last_topic_id text, refused bigint not null default 0)`,
  `log_files (
    object_key text primary key, topic_id text not null, size_bytes bigint not null,
    footer_bytes bigint not null, row_count bigint not null, columns_version bigint not null,
    max_timestamp bigint not null, left_table bigint not null default 0,
    first_sequence bigint not null default 0, log_bytes bigint not null default 0,
    earliest_ms bigint not null default 0, newest_ms bigint)`,
  'log_change_counters (topic_id text primary key, last_sequence bigint not null)',
  'log_cleanings (topic_id text primary key, pass text not null, progress text not null)',
  'log_reviews (topic_id text primary key, requests bigint not null)',
  `log_row_faults (
    topic_id text primary key, dead_letters bigint not null, failed_checks bigint not null)`,
  `log_changes (
    topic_id text not null, sequence bigint not null, body text not null,
    holds_log bigint not null default 0, primary key (topic_id, sequence))`,
]

const INDEXES = [
  'log_extents_by_time on log_extents (topic_id, partition_index, time_ceiling, end_offset)',
  'log_extents_by_file on log_extents (object_key) where row_group is not null',
  'log_producers_open on log_producers (topic_id, partition_index) where opened_at is not null',
  'log_objects_released on log_objects (released_ms) where released_ms is not null',
  'log_objects_deleted on log_objects (remembered_until_ms) where remembered_until_ms is not null',
  'log_files_by_topic on log_files (topic_id, left_table, newest_ms)',
]

/** Every commit rewrites their rows. With room on the page, that touches no index. */
const REWRITTEN_TABLES = ['log_partitions', 'log_producers']

export const migrations: readonly Migration[] = [
  async (transaction, dialect) => {
    // SQLite then keeps the rows in the primary key's own tree: fewer pages to write per commit.
    const layout = dialect === 'sqlite' ? 'without rowid' : ''
    // A language's rules would slow every comparison in these indexes.
    const topicId = dialect === 'postgres' ? 'topic_id text collate "C"' : 'topic_id text'
    for (const table of TABLES) {
      const definition = table.replace(/\btopic_id text/, topicId)
      await sql.raw(`create table ${definition} ${layout}`).execute(transaction)
    }
    for (const index of INDEXES) await sql.raw(`create index ${index}`).execute(transaction)
    for (const table of dialect === 'postgres' ? REWRITTEN_TABLES : []) {
      await sql.raw(`alter table ${table} set (fillfactor = 40)`).execute(transaction)
    }
  },
]
