// Stores the cluster's defaults for topic settings, which `detach` brings from Kafka's brokers.
import type { Migration, Transaction } from '../../../runtime/services.ts'
import type { SettingTexts } from '../../../runtime/settings.ts'
import { KAFKA_SETTINGS } from './kafka-settings.ts'

type Tables = { topic_defaults: { name: string; value: string } }

export const ADMIN_TABLES = 'standalone-admin'
export const ADMIN_MIGRATIONS: readonly Migration[] = [
  (sql) =>
    sql.schema
      .createTable('topic_defaults')
      .addColumn('name', 'text', (column) => column.primaryKey())
      .addColumn('value', 'text', (column) => column.notNull())
      .execute(),
]

/** Those that were set, by the name of the topic setting. */
export async function readTopicDefaults(sql: Transaction): Promise<SettingTexts> {
  const rows = await sql.withTables<Tables>().selectFrom('topic_defaults').selectAll().execute()
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]))
}

/** A null removes one. */
export async function changeTopicDefaults(
  transaction: Transaction,
  changes: Readonly<Record<string, string | null>>,
): Promise<void> {
  const sql = transaction.withTables<Tables>()
  for (const name of Object.keys(changes).sort()) {
    const value = changes[name] ?? null
    if (value === null) await sql.deleteFrom('topic_defaults').where('name', '=', name).execute()
    else {
      await sql
        .insertInto('topic_defaults')
        .values({ name, value })
        .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
        .execute()
    }
  }
}

/** Takes them as `Topic.defaults` has them, and keeps those that differ from Kafka's own. */
export function importTopicDefaults(
  transaction: Transaction,
  defaults: SettingTexts,
): Promise<void> {
  const changes = [...KAFKA_SETTINGS].map(([key, { fallback, brokerKey }]) => {
    const value = defaults[key] ?? fallback
    return [key, brokerKey === undefined || value === fallback ? null : value] as const
  })
  return changeTopicDefaults(transaction, Object.fromEntries(changes))
}
