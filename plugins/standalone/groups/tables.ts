// The tables that hold groups, their members' last heartbeats, and their offsets.
import type { CreateTableBuilder } from 'kysely'
import type { Migration } from '../../../runtime/services.ts'

export interface OffsetColumns {
  group_id: string
  topic_id: string
  partition: bigint
  committed_offset: bigint
  leader_epoch: bigint
  /** As JSON, because PostgreSQL's text cannot hold every character. */
  metadata: string
  committed_ms: bigint
}

export type Tables = {
  standalone_groups: {
    group_id: string
    type: string
    version: bigint
    /** New at every change of `state`. */
    revision: string
    state: string
    /** When a timeout could next pass. */
    due_ms: bigint | null
    empty_since_ms: bigint | null
  }
  standalone_heartbeats: { group_id: string; member_id: string; heard_ms: bigint }
  standalone_offsets: OffsetColumns
  /** Offsets in open transactions. A commit of offsets sent later has `superseded` them. */
  standalone_pending_offsets: OffsetColumns & { producer_id: bigint; superseded: bigint }
}

function withOffsetColumns(table: CreateTableBuilder<string>): CreateTableBuilder<string, string> {
  return table
    .addColumn('group_id', 'text', (column) => column.notNull())
    .addColumn('topic_id', 'text', (column) => column.notNull())
    .addColumn('partition', 'bigint', (column) => column.notNull())
    .addColumn('committed_offset', 'bigint', (column) => column.notNull())
    .addColumn('leader_epoch', 'bigint', (column) => column.notNull())
    .addColumn('metadata', 'text', (column) => column.notNull())
    .addColumn('committed_ms', 'bigint', (column) => column.notNull())
}

export const GROUP_MIGRATIONS: readonly Migration[] = [
  async ({ schema }) => {
    await schema
      .createTable('standalone_groups')
      .addColumn('group_id', 'text', (column) => column.primaryKey())
      .addColumn('type', 'text', (column) => column.notNull())
      .addColumn('version', 'bigint', (column) => column.notNull())
      .addColumn('revision', 'text', (column) => column.notNull())
      .addColumn('due_ms', 'bigint')
      .addColumn('empty_since_ms', 'bigint')
      .addColumn('state', 'text', (column) => column.notNull())
      .execute()
    await schema
      .createIndex('standalone_groups_due')
      .on('standalone_groups')
      .column('due_ms')
      .execute()
    await schema
      .createTable('standalone_heartbeats')
      .addColumn('group_id', 'text', (column) => column.notNull())
      .addColumn('member_id', 'text', (column) => column.notNull())
      .addColumn('heard_ms', 'bigint', (column) => column.notNull())
      .addPrimaryKeyConstraint('standalone_heartbeats_key', ['group_id', 'member_id'])
      .execute()
    await withOffsetColumns(schema.createTable('standalone_offsets'))
      .addPrimaryKeyConstraint('standalone_offsets_key', ['group_id', 'topic_id', 'partition'])
      .execute()
    await withOffsetColumns(schema.createTable('standalone_pending_offsets'))
      .addColumn('producer_id', 'bigint', (column) => column.notNull())
      .addColumn('superseded', 'bigint', (column) => column.notNull())
      .addPrimaryKeyConstraint('standalone_pending_offsets_key', [
        'group_id',
        'topic_id',
        'partition',
        'producer_id',
      ])
      .execute()
  },
]
