// What each migration is aiming for and how far it has come, beside the topic's route.
import type { Database, Migration, Transaction } from '../../runtime/services.ts'
import { choice } from '../../runtime/settings.ts'
import type { Farewell } from './cancel/outcome.ts'
import type { RollbackState } from './rollback/state.ts'
import type { StrayTally } from './strays/tally.ts'

export type Target = 'mirroring' | 'diskless'
export const TARGET = choice<Target>('The phase to stop in.', ['mirroring', 'diskless'], 'diskless')

export interface Entry {
  readonly target: Target
  /** When the present or last cutover began to hold produces. */
  readonly heldAtMs: number | null
  /** Whether it began by waiting for transactions. */
  readonly hasQuiesced?: boolean
  /** Set before the fence is lifted, so that a cutover that gave up can no longer seal. */
  readonly abortReason: string | null
  readonly failedAttempts: number
  /** Why the migration gave up. Asking for it again clears this. */
  readonly error: string | null
  /** The shell's end offsets at the seal, in decimal. Anything beyond them is a stray. */
  readonly sealedAt: readonly string[]
  readonly pauseMs: number | null
  /** Why the topic can no longer roll back. */
  readonly noWayBack: string | null
  /** The rollback under way, or the last one if no cutover has come since. */
  readonly rollback: RollbackState | null
  /** Where the table stood when the mirror was last cancelled. */
  readonly farewell?: Farewell | undefined
  /** Absent until something has reached the shell. */
  readonly strays?: StrayTally
}

export const FRESH: Entry = {
  target: 'mirroring',
  heldAtMs: null,
  abortReason: null,
  failedAttempts: 0,
  error: null,
  sealedAt: [],
  pauseMs: null,
  noWayBack: null,
  rollback: null,
}

type Tables = { migration_journal: { topic_id: string; entry: string } }

export const migrations: readonly Migration[] = [
  (sql) =>
    sql.schema
      .createTable('migration_journal')
      .addColumn('topic_id', 'text', (column) => column.primaryKey())
      .addColumn('entry', 'text', (column) => column.notNull())
      .execute(),
]

export class Journal {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  async all(): Promise<Map<string, Entry>> {
    const sql = this.#database.sql.withTables<Tables>()
    const rows = await sql.selectFrom('migration_journal').selectAll().execute()
    return new Map(rows.map((row) => [row.topic_id, JSON.parse(row.entry) as Entry]))
  }

  /** A topic that was created diskless has a fresh entry. */
  async read(topicId: string, transaction?: Transaction): Promise<Entry> {
    const [row] = await (transaction ?? this.#database.sql)
      .withTables<Tables>()
      .selectFrom('migration_journal')
      .select('entry')
      .where('topic_id', '=', topicId)
      .$if(transaction !== undefined && this.#database.dialect === 'postgres', (query) =>
        query.forUpdate(),
      )
      .execute()
    return row ? (JSON.parse(row.entry) as Entry) : FRESH
  }

  async note(transaction: Transaction, topicId: string, changes: Partial<Entry>): Promise<void> {
    const entry = JSON.stringify({ ...(await this.read(topicId, transaction)), ...changes })
    await transaction
      .withTables<Tables>()
      .insertInto('migration_journal')
      .values({ topic_id: topicId, entry })
      .onConflict((conflict) => conflict.column('topic_id').doUpdateSet({ entry }))
      .execute()
  }
}
