// Alarms on topics, kept in SQL so that every worker reports the same ones.
import type { Database, Transaction } from '../../runtime/services.ts'
import type { Alarm } from './service.ts'
import type { Tables } from './store.ts'

/** Another worker may take a job over and change its alarm, so this worker's memory is short. */
const REMEMBER_MS = 10_000
const MAX_MESSAGE_LENGTH = 2000

export async function dropAlarms(transaction: Transaction, topicId: string): Promise<void> {
  const tables = transaction.withTables<Tables>()
  await tables.deleteFrom('topic_alarms').where('topic_id', '=', topicId).execute()
}

export class Alarms {
  readonly #database: Database
  readonly #written = new Map<string, string | undefined>()
  #forgetAtMs = 0

  constructor(database: Database) {
    this.#database = database
  }

  async set(topicId: string, name: string, text: string | undefined): Promise<void> {
    if (performance.now() > this.#forgetAtMs) {
      this.#written.clear()
      this.#forgetAtMs = performance.now() + REMEMBER_MS
    }
    const key = `${topicId} ${name}`
    if (this.#written.has(key) && this.#written.get(key) === text) return
    this.#written.delete(key)
    const sql = this.#database.sql.withTables<Tables>()
    const alarm = { topic_id: topicId, name }
    if (text === undefined) {
      await sql
        .deleteFrom('topic_alarms')
        .where((row) => row.and(alarm))
        .execute()
    } else {
      // PostgreSQL's text cannot hold a NUL, and a message may quote a user's data.
      const message = text.slice(0, MAX_MESSAGE_LENGTH).replaceAll('\0', '\uFFFD')
      await sql
        .insertInto('topic_alarms')
        .values({ ...alarm, message })
        .onConflict((conflict) => conflict.columns(['topic_id', 'name']).doUpdateSet({ message }))
        .execute()
    }
    this.#written.set(key, text)
  }

  of(topicId: string): Promise<Alarm[]> {
    const rows = this.#database.sql.withTables<Tables>().selectFrom('topic_alarms')
    return rows
      .select(['name', 'message'])
      .where('topic_id', '=', topicId)
      .orderBy('name')
      .execute()
  }

  async byTopic(): Promise<Map<string, Alarm[]>> {
    const sql = this.#database.sql.withTables<Tables>()
    const alarms = new Map<string, Alarm[]>()
    const rows = await sql.selectFrom('topic_alarms').selectAll().orderBy('name').execute()
    for (const { topic_id, name, message } of rows) {
      alarms.set(topic_id, [...(alarms.get(topic_id) ?? []), { name, message }])
    }
    return alarms
  }
}
