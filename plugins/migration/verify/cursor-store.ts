// The scheduled runs' cursors, and whose turn it is to run, in SQL.
import type { Kysely } from 'kysely'
import type { Cluster, Database, Migration } from '../../../runtime/services.ts'
import type { Cursor } from './increment.ts'

const VERSION = 1n
const NOBODY = ''

type Tables = {
  verify_cursors: { topic_id: string; version: bigint; waits_since_ms: bigint; body: string }
  /** One row. */
  verify_turn: { worker_id: string }
}

export const CURSOR_MIGRATIONS: readonly Migration[] = [
  async (sql) => {
    await sql.schema
      .createTable('verify_cursors')
      .addColumn('topic_id', 'text', (column) => column.primaryKey())
      .addColumn('version', 'bigint', (column) => column.notNull())
      .addColumn('waits_since_ms', 'bigint', (column) => column.notNull())
      .addColumn('body', 'text', (column) => column.notNull())
      .execute()
    await sql.schema
      .createTable('verify_turn')
      .addColumn('worker_id', 'text', (column) => column.primaryKey())
      .execute()
    await sql.withTables<Tables>().insertInto('verify_turn').values({ worker_id: NOBODY }).execute()
  },
]

export class CursorStore {
  readonly #sql: Kysely<Tables>
  readonly #cluster: Cluster

  constructor(database: Database, cluster: Cluster) {
    this.#sql = database.sql.withTables<Tables>()
    this.#cluster = cluster
  }

  /** Whether the runs are this worker's to do. They stay so for as long as it lives. */
  async takeTurn(): Promise<boolean> {
    const { self } = this.#cluster
    const { worker_id: holder } = await this.#sql
      .selectFrom('verify_turn')
      .selectAll()
      .executeTakeFirstOrThrow()
    if (holder === self.id) return true
    const live = (await this.#cluster.members()).map(({ id }) => id)
    if (live.includes(holder) || !live.includes(self.id)) return false
    const taken = await this.#sql
      .updateTable('verify_turn')
      .set({ worker_id: self.id })
      .where('worker_id', '=', holder)
      .returning('worker_id')
      .execute()
    return taken.length > 0
  }

  /** By topic id, since when each has waited for its next run. The longest wait comes first. */
  async waits(): Promise<Map<string, number>> {
    const rows = await this.#sql
      .selectFrom('verify_cursors')
      .select(['topic_id', 'waits_since_ms'])
      .orderBy('waits_since_ms')
      .execute()
    return new Map(rows.map((row) => [row.topic_id, Number(row.waits_since_ms)]))
  }

  /** By topic id: of one topic, or of all. */
  async cursors(topicId?: string): Promise<Map<string, Cursor>> {
    const all = this.#sql.selectFrom('verify_cursors').selectAll().where('version', '=', VERSION)
    const rows = await (topicId === undefined ? all : all.where('topic_id', '=', topicId)).execute()
    return new Map(rows.map((row) => [row.topic_id, JSON.parse(row.body) as Cursor]))
  }

  async save(topicId: string, cursor: Cursor, waitsSinceMs: number): Promise<void> {
    const body = JSON.stringify(cursor)
    const row = { topic_id: topicId, version: VERSION, waits_since_ms: BigInt(waitsSinceMs), body }
    await this.#sql
      .insertInto('verify_cursors')
      .values(row)
      .onConflict((conflict) => conflict.column('topic_id').doUpdateSet(row))
      .execute()
  }

  async forget(topicId: string): Promise<void> {
    await this.#sql.deleteFrom('verify_cursors').where('topic_id', '=', topicId).execute()
  }
}
