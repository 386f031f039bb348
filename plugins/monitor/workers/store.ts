// What each worker last said about itself, kept in SQL so that any of them can show all.
import { type Kysely, sql } from 'kysely'
import type { Database, Migration } from '../../../runtime/services.ts'
import { nowMs } from '../../../runtime/sql/portable.ts'
import type { WorkerView } from '../views.ts'

const FORMAT_VERSION = 1
const FORGET_AFTER_MS = 600_000

export type Vitals = Omit<WorkerView, 'id' | 'roles' | 'zone' | 'is_self'>
type Tables = { monitor_workers: { id: string; written_ms: bigint; vitals: string } }

export const MIGRATIONS: readonly Migration[] = [
  async ({ schema }) => {
    await schema
      .createTable('monitor_workers')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('written_ms', 'bigint', (column) => column.notNull())
      .addColumn('vitals', 'text', (column) => column.notNull())
      .execute()
  },
]

function tablesOf(database: Database): Kysely<Tables> {
  return database.sql.withTables<Tables>()
}

/** Also forgets the workers that have long been silent. */
export async function saveVitals(database: Database, id: string, vitals: Vitals): Promise<void> {
  const now = nowMs(database.dialect)
  const row = { written_ms: now, vitals: JSON.stringify({ format: FORMAT_VERSION, vitals }) }
  await tablesOf(database)
    .insertInto('monitor_workers')
    .values({ id, ...row })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
    .execute()
  await tablesOf(database)
    .deleteFrom('monitor_workers')
    .where('written_ms', '<', sql<bigint>`${now} - ${FORGET_AFTER_MS}`)
    .execute()
}

/** By worker id. A row in another format is left out. */
export async function readVitals(database: Database): Promise<Map<string, Vitals>> {
  const rows = await tablesOf(database).selectFrom('monitor_workers').selectAll().execute()
  const found = new Map<string, Vitals>()
  for (const row of rows) {
    const { format, vitals } = JSON.parse(row.vitals)
    if (format === FORMAT_VERSION) found.set(row.id, vitals)
  }
  return found
}
