// Stores one checkpoint for each continuous query, replaced by compare-and-swap on its sequence.
import type { Database, Migration, Transaction } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { type Checkpoint, FIRST_CHECKPOINT, parseCheckpoint } from './checkpoint.ts'

interface Row {
  query_id: string
  sequence: bigint
  checkpoint: string
  changed_ms: bigint
}
type Tables = { sql_checkpoints: Row }
type Needs = { readonly database: Database }

/** The sequence of a dropped query, whose row stays until its objects have been swept. */
export const DROPPED = -1n

export interface Stored {
  readonly sequence: bigint
  readonly checkpoint: Checkpoint
  readonly changedMs: number
}

export interface Progress {
  readonly rows_read: number
  readonly rows_written: number
  readonly rows_late: number
  readonly rows_unparseable: number
  readonly rows_failed: number
  readonly watermark: string | null
  readonly committed_at: string
  readonly state_bytes: number
  /** By topic and partition, the next offset to process. */
  readonly offsets: Readonly<Record<string, readonly bigint[]>>
}

export const MIGRATIONS: readonly Migration[] = [
  async (transaction) => {
    await transaction.schema
      .createTable('sql_checkpoints')
      .addColumn('query_id', 'text', (column) => column.primaryKey())
      .addColumn('sequence', 'bigint', (column) => column.notNull())
      .addColumn('checkpoint', 'text', (column) => column.notNull())
      .addColumn('changed_ms', 'bigint', (column) => column.notNull())
      .execute()
  },
]

function rowOf(queryId: string, sequence: bigint, checkpoint: Checkpoint): Row {
  const changed_ms = BigInt(Date.now())
  return { query_id: queryId, sequence, checkpoint: JSON.stringify(checkpoint), changed_ms }
}

function storedOf({ sequence, checkpoint, changed_ms }: Row): Stored {
  return { sequence, checkpoint: parseCheckpoint(checkpoint), changedMs: Number(changed_ms) }
}

export async function readCheckpoint(
  { database }: Needs,
  queryId: string,
): Promise<Stored | undefined> {
  const rows = database.sql.withTables<Tables>().selectFrom('sql_checkpoints').selectAll()
  const row = await rows.where('query_id', '=', queryId).executeTakeFirst()
  return row && storedOf(row)
}

export async function allCheckpoints({ database }: Needs): Promise<Map<string, Stored>> {
  const rows = database.sql.withTables<Tables>().selectFrom('sql_checkpoints').selectAll()
  return new Map((await rows.execute()).map((row) => [row.query_id, storedOf(row)]))
}

/** The stored checkpoint, which is the first one if the query has never run. */
export async function openCheckpoint(needs: Needs, queryId: string): Promise<Stored> {
  await needs.database.sql
    .withTables<Tables>()
    .insertInto('sql_checkpoints')
    .values(rowOf(queryId, 0n, FIRST_CHECKPOINT))
    .onConflict((conflict) => conflict.doNothing())
    .execute()
  const stored = await readCheckpoint(needs, queryId)
  if (stored !== undefined && stored.sequence !== DROPPED) return stored
  throw new IcebridgeError('fenced', 'The query has been dropped.')
}

/** Throws `fenced` unless the stored checkpoint is the one before `sequence`. */
export async function replaceCheckpoint(
  transaction: Transaction,
  queryId: string,
  sequence: bigint,
  checkpoint: Checkpoint,
): Promise<void> {
  const { numUpdatedRows } = await transaction
    .withTables<Tables>()
    .updateTable('sql_checkpoints')
    .set(rowOf(queryId, sequence, checkpoint))
    .where('query_id', '=', queryId)
    .where('sequence', '=', sequence - 1n)
    .executeTakeFirstOrThrow()
  if (numUpdatedRows > 0n) return
  throw new IcebridgeError('fenced', 'The query was dropped, or its checkpoint has moved on.')
}

/** From now on the query can commit nothing, and the sweep takes its state. */
export async function forgetQuery({ database }: Needs, queryId: string): Promise<void> {
  const row = rowOf(queryId, DROPPED, FIRST_CHECKPOINT)
  await database.sql
    .withTables<Tables>()
    .insertInto('sql_checkpoints')
    .values(row)
    .onConflict((conflict) => conflict.column('query_id').doUpdateSet(row))
    .execute()
}

export async function removeDropped({ database }: Needs, beforeMs: number): Promise<void> {
  await database.sql
    .withTables<Tables>()
    .deleteFrom('sql_checkpoints')
    .where('sequence', '=', DROPPED)
    .where('changed_ms', '<', BigInt(beforeMs))
    .execute()
}

/** Nothing until the relation's query has first run. */
export async function progressOf(needs: Needs, relation: Relation): Promise<Progress | undefined> {
  const stored = relation.query && (await readCheckpoint(needs, relation.query.id))
  if (stored === undefined || stored.sequence === DROPPED) return undefined
  const { counts, watermarkMs, objects, inputs } = stored.checkpoint
  return {
    rows_read: counts.read,
    rows_written: counts.written,
    rows_late: counts.late,
    rows_unparseable: counts.unparseable,
    rows_failed: counts.failed,
    watermark: watermarkMs === null ? null : new Date(watermarkMs).toJSON(),
    committed_at: new Date(stored.changedMs).toJSON(),
    state_bytes: objects.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0),
    offsets: Object.fromEntries(
      inputs.map(({ topic, partitions }) => [
        topic,
        partitions.map(({ offset }) => BigInt(offset ?? 0)),
      ]),
    ),
  }
}
