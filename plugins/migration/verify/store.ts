// Each topic's latest verification, in SQL so that any worker can answer for it.
import type { Cluster, Database, Migration, Transaction } from '../../../runtime/services.ts'
import type { Verification } from './report.ts'

const VERSION = 1n

type Tables = {
  verifications: { topic_id: string; id: string; worker_id: string; version: bigint; body: string }
}

export const MIGRATIONS: readonly Migration[] = [
  (sql) =>
    sql.schema
      .createTable('verifications')
      .addColumn('topic_id', 'text', (column) => column.primaryKey())
      .addColumn('id', 'text', (column) => column.notNull())
      .addColumn('worker_id', 'text', (column) => column.notNull())
      .addColumn('version', 'bigint', (column) => column.notNull())
      .addColumn('body', 'text', (column) => column.notNull())
      .execute(),
]

export async function dropVerification(transaction: Transaction, topicId: string): Promise<void> {
  const tables = transaction.withTables<Tables>()
  await tables.deleteFrom('verifications').where('topic_id', '=', topicId).execute()
}

export class VerificationStore {
  readonly #database: Database
  readonly #cluster: Cluster

  constructor(database: Database, cluster: Cluster) {
    this.#database = database
    this.#cluster = cluster
  }

  /** One whose worker has gone has failed. */
  async latest(topicId: string): Promise<Verification | undefined> {
    const row = await this.#database.sql
      .withTables<Tables>()
      .selectFrom('verifications')
      .selectAll()
      .where((where) => where.and({ topic_id: topicId, version: VERSION }))
      .executeTakeFirst()
    if (row === undefined) return undefined
    const verification = JSON.parse(row.body) as Verification
    if (verification.state !== 'running') return verification
    if ((await this.#cluster.members()).some(({ id }) => id === row.worker_id)) return verification
    const error = 'The worker that ran the verification has stopped. Verify again.'
    return { id: verification.id, started_at: verification.started_at, state: 'failed', error }
  }

  async begin(topicId: string, verification: Verification): Promise<void> {
    const { id } = verification
    const body = JSON.stringify(verification)
    const row = { topic_id: topicId, id, worker_id: this.#cluster.self.id, version: VERSION, body }
    await this.#database.sql
      .withTables<Tables>()
      .insertInto('verifications')
      .values(row)
      .onConflict((conflict) => conflict.column('topic_id').doUpdateSet(row))
      .execute()
  }

  /** False if another verification has taken its place. */
  async update(topicId: string, verification: Verification): Promise<boolean> {
    const rows = await this.#database.sql
      .withTables<Tables>()
      .updateTable('verifications')
      .set({ body: JSON.stringify(verification) })
      .where((where) => where.and({ topic_id: topicId, id: verification.id }))
      .returning('id')
      .execute()
    return rows.length > 0
  }
}
