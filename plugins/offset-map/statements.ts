// The statements that write the log. Each takes any number of partitions.
import { type Selectable, sql } from 'kysely'
import type { Database } from '../../runtime/services.ts'
import { nowMs } from '../../runtime/sql/portable.ts'
import {
  type BulkStatement,
  bulkInsert,
  bulkStatement,
  PARTITION_COLUMNS,
  samePartition,
} from './bulk-statement.ts'
import { EPOCH_COLUMNS, EXTENT_COLUMNS } from './rows.ts'
import type { Tables } from './tables.ts'

const PRODUCER_KEY = { ...PARTITION_COLUMNS, producer_id: 'bigint' } as const
const PRODUCER = {
  ...PRODUCER_KEY,
  state: 'text',
  active_ms: 'bigint',
  opened_at: 'bigint',
} as const
const ABORTED = { ...PRODUCER_KEY, first_offset: 'bigint', marker_offset: 'bigint' } as const
const TRANSACTIONS = {
  ...PARTITION_COLUMNS,
  first_open: 'bigint',
  last_abort: 'bigint',
  marker_cursor: 'bigint',
  longest_transaction: 'bigint',
} as const
const PROGRESS = {
  ...PARTITION_COLUMNS,
  high_watermark: 'bigint',
  leader_epoch: 'bigint',
  compacted_to: 'bigint',
  time_ceiling: 'bigint',
  committed_ms: 'bigint',
} as const
const OBJECT = {
  object_key: 'text',
  attempt: 'bigint',
  extent_count: 'bigint',
  in_table: 'bigint',
  released_ms: 'bigint',
  size_bytes: 'bigint',
} as const

export type LockedPartition = Selectable<Tables['log_partitions']> & { now_ms: bigint }

export interface Statements {
  readonly lockPartitions: BulkStatement<typeof PARTITION_COLUMNS, LockedPartition>
  readonly updatePartitions: BulkStatement<typeof PROGRESS, never>
  readonly readProducers: BulkStatement<typeof PRODUCER_KEY, Tables['log_producers']>
  readonly readOpenProducers: BulkStatement<typeof PARTITION_COLUMNS, Tables['log_producers']>
  readonly updateTransactions: BulkStatement<typeof TRANSACTIONS, never>
  readonly insertAborted: BulkStatement<typeof ABORTED, never>
  readonly writeProducers: BulkStatement<typeof PRODUCER, never>
  readonly insertExtents: BulkStatement<typeof EXTENT_COLUMNS, never>
  readonly insertEpochs: BulkStatement<typeof EPOCH_COLUMNS, never>
  /** Returns the objects that were new. */
  readonly insertObjects: BulkStatement<typeof OBJECT, { object_key: string }>
}

export function prepareStatements(database: Database): Statements {
  const { dialect } = database
  const lock = sql.raw(dialect === 'postgres' ? 'for update of p' : '')
  // Without statistics, SQLite would rather walk through all of a partition's producers.
  const openIndex = sql.raw(dialect === 'sqlite' ? 'indexed by log_producers_open' : '')
  // A cross join makes SQLite loop over the given rows and seek each one, never the reverse.
  return {
    lockPartitions: bulkStatement(
      database,
      PARTITION_COLUMNS,
      (given) => sql<LockedPartition>`
        select p.*, ${nowMs(dialect)} as now_ms from ${given} cross join log_partitions as p
        where ${samePartition('p', 'given')}
        order by p.topic_id, p.partition_index ${lock}`,
    ),
    updatePartitions: bulkStatement(
      database,
      PROGRESS,
      (given) => sql<never>`
        update log_partitions set
          high_watermark = given.high_watermark, leader_epoch = given.leader_epoch,
          compacted_to = given.compacted_to, time_ceiling = given.time_ceiling,
          committed_ms = given.committed_ms
        from ${given} where ${samePartition('log_partitions', 'given')}`,
    ),
    readProducers: bulkStatement(
      database,
      PRODUCER_KEY,
      (given) => sql<Tables['log_producers']>`
        select p.* from ${given} cross join log_producers as p
        where ${samePartition('p', 'given')} and p.producer_id = given.producer_id`,
    ),
    readOpenProducers: bulkStatement(
      database,
      PARTITION_COLUMNS,
      (given) => sql<Tables['log_producers']>`
        select p.* from ${given} cross join log_producers as p ${openIndex}
        where ${samePartition('p', 'given')} and p.opened_at is not null`,
    ),
    updateTransactions: bulkStatement(
      database,
      TRANSACTIONS,
      (given) => sql<never>`
        update log_partitions set
          first_open = given.first_open, last_abort = given.last_abort,
          marker_cursor = given.marker_cursor, longest_transaction = given.longest_transaction
        from ${given} where ${samePartition('log_partitions', 'given')}`,
    ),
    insertAborted: bulkInsert(database, 'log_aborted', ABORTED),
    writeProducers: bulkInsert(
      database,
      'log_producers',
      PRODUCER,
      `on conflict (topic_id, partition_index, producer_id)
       do update set state = excluded.state, active_ms = excluded.active_ms,
         opened_at = excluded.opened_at`,
    ),
    insertExtents: bulkInsert(database, 'log_extents', EXTENT_COLUMNS),
    insertEpochs: bulkInsert(database, 'log_epochs', EPOCH_COLUMNS, 'on conflict do nothing'),
    insertObjects: bulkInsert(
      database,
      'log_objects',
      OBJECT,
      'on conflict do nothing returning object_key',
    ),
  }
}
