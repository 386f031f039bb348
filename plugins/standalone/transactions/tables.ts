// The tables that hold transactional ids, the markers that they owe, and the next producer id.
import type { Kysely } from 'kysely'
import type { Migration, Transaction } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { isDecided, type Phase, type Transactor } from './state.ts'

export const TRANSACTION_TABLES = 'standalone-transactions'
const STATE_VERSION = 1n
/** How long a decision is left to the worker that took it, before the others store its markers. */
const TAKEOVER_MS = 2000
/** PostgreSQL indexes no more than about 2,700 bytes. */
const MAX_ID_BYTES = 2048

export type Tables = {
  /** One row. */
  standalone_coordinator: { next_producer_id: bigint; recoveries: bigint | null }
  standalone_transactors: {
    transactional_id: string
    producer_id: bigint
    phase: Phase
    started_ms: bigint
    changed_ms: bigint
    /** When any worker has to look at it. Null between transactions. */
    due_ms: bigint | null
    version: bigint
    /** The other fields, as JSON. */
    state: string
  }
  standalone_marker_ends: { topic_id: string; partition: bigint; end_offset: bigint }
  standalone_markers: {
    topic_id: string
    partition: bigint
    source_offset: bigint
    transactional_id: string
    producer_id: bigint
    producer_epoch: bigint
    is_commit: bigint
  }
}
type Row = Tables['standalone_transactors']

export function tablesOf(handle: Transaction): Kysely<Tables> {
  return handle.withTables<Tables>()
}

export function isStorableId(id: string): boolean {
  return id !== '' && !id.includes('\0') && Buffer.byteLength(id) <= MAX_ID_BYTES
}

export function toRow(transactionalId: string, state: Transactor, nowMs: number): Row {
  const { producerId, phase, startedMs, formerProducerId, nextProducerId, ...rest } = state
  const ids = { formerProducerId: `${formerProducerId}`, nextProducerId: `${nextProducerId}` }
  const timeoutAtMs = phase === 'Ongoing' ? BigInt(startedMs + state.timeoutMs) : null
  return {
    transactional_id: transactionalId,
    producer_id: producerId,
    phase,
    started_ms: BigInt(startedMs),
    changed_ms: BigInt(nowMs),
    due_ms: isDecided(state) ? BigInt(nowMs + TAKEOVER_MS) : timeoutAtMs,
    version: STATE_VERSION,
    state: JSON.stringify({ ...rest, ...ids }),
  }
}

export function toState(row: Row): Transactor {
  if (row.version !== STATE_VERSION) {
    const message = `A newer worker wrote a transaction's state in version ${row.version}. Upgrade this one.`
    throw new IcebridgeError('conflict', message)
  }
  const rest: Transactor = JSON.parse(row.state)
  return {
    ...rest,
    producerId: row.producer_id,
    phase: row.phase,
    startedMs: Number(row.started_ms),
    formerProducerId: BigInt(rest.formerProducerId),
    nextProducerId: BigInt(rest.nextProducerId),
  }
}

export const TRANSACTION_MIGRATIONS: readonly Migration[] = [
  async (sql) => {
    const { schema } = sql
    await schema
      .createTable('standalone_coordinator')
      .addColumn('next_producer_id', 'bigint', (column) => column.notNull())
      .addColumn('recoveries', 'bigint')
      .execute()
    const first = { next_producer_id: 0n, recoveries: null }
    await tablesOf(sql).insertInto('standalone_coordinator').values(first).execute()
    await schema
      .createTable('standalone_transactors')
      .addColumn('transactional_id', 'text', (column) => column.primaryKey())
      .addColumn('producer_id', 'bigint', (column) => column.notNull())
      .addColumn('phase', 'text', (column) => column.notNull())
      .addColumn('started_ms', 'bigint', (column) => column.notNull())
      .addColumn('changed_ms', 'bigint', (column) => column.notNull())
      .addColumn('due_ms', 'bigint')
      .addColumn('version', 'bigint', (column) => column.notNull())
      .addColumn('state', 'text', (column) => column.notNull())
      .execute()
    await schema
      .createIndex('standalone_transactors_due')
      .on('standalone_transactors')
      .column('due_ms')
      .execute()
    await schema
      .createTable('standalone_marker_ends')
      .addColumn('topic_id', 'text', (column) => column.notNull())
      .addColumn('partition', 'bigint', (column) => column.notNull())
      .addColumn('end_offset', 'bigint', (column) => column.notNull())
      .addPrimaryKeyConstraint('standalone_marker_ends_key', ['topic_id', 'partition'])
      .execute()
    await schema
      .createTable('standalone_markers')
      .addColumn('topic_id', 'text', (column) => column.notNull())
      .addColumn('partition', 'bigint', (column) => column.notNull())
      .addColumn('source_offset', 'bigint', (column) => column.notNull())
      .addColumn('transactional_id', 'text', (column) => column.notNull())
      .addColumn('producer_id', 'bigint', (column) => column.notNull())
      .addColumn('producer_epoch', 'bigint', (column) => column.notNull())
      .addColumn('is_commit', 'bigint', (column) => column.notNull())
      .addPrimaryKeyConstraint('standalone_markers_key', ['topic_id', 'partition', 'source_offset'])
      .execute()
    await schema
      .createIndex('standalone_markers_owner')
      .on('standalone_markers')
      .column('transactional_id')
      .execute()
  },
]
