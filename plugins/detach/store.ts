// The detach's durable state, and what each worker that relays to Kafka has acknowledged of it.
import { type Kysely, sql } from 'kysely'
import type { Database, Migration, Transaction } from '../../runtime/services.ts'
import { nowMs } from '../../runtime/sql/portable.ts'
import { IcebridgeError } from '../../schemas/errors.ts'

export const STATE_CHANNEL = 'detach'
export const ACKNOWLEDGEMENT_CHANNEL = 'detach-acknowledgements'
const VERSION = 1

/** `holding` delays new transactions, and `closed` all that would change something in Kafka. */
export type Stage = 'attached' | 'holding' | 'closed' | 'detached'

export interface Imported {
  readonly groups: number
  readonly offsets: number
  readonly acls: number
  readonly transactional_ids: number
}

export interface Step {
  readonly stage: Stage
  /** The worker that takes the next step, for as long as it lives. */
  readonly driver?: string
  /** On the database's clock. */
  readonly deadlineMs?: number
  /** Why the last attempt was given up. */
  readonly error?: string
  readonly imported?: Imported
}

export interface State extends Step {
  /** Rises with every step. */
  readonly revision: bigint
  /** When it was read. */
  readonly nowMs: number
}

/** What a worker's settings would make of it without Kafka. */
export interface Prospect {
  readonly needsLogin: boolean
  readonly checksAcls: boolean
  /** Why it would not start. */
  readonly refusal?: string
}

export interface Acknowledgement {
  readonly revision: bigint
  readonly prospect: Prospect
}

type Tables = {
  detach_state: { revision: bigint; step: string }
  detach_workers: { worker_id: string; revision: bigint; prospect: string }
}

const MIGRATIONS: readonly Migration[] = [
  async (transaction) => {
    await transaction.schema
      .createTable('detach_state')
      .addColumn('revision', 'bigint', (column) => column.notNull())
      .addColumn('step', 'text', (column) => column.notNull())
      .execute()
    await transaction.schema
      .createTable('detach_workers')
      .addColumn('worker_id', 'text', (column) => column.primaryKey())
      .addColumn('revision', 'bigint', (column) => column.notNull())
      .addColumn('prospect', 'text', (column) => column.notNull())
      .execute()
    const first = { revision: 0n, step: encode({ stage: 'attached' }) }
    await transaction.withTables<Tables>().insertInto('detach_state').values(first).execute()
  },
]

function encode(value: Step | Prospect): string {
  return JSON.stringify({ version: VERSION, value })
}

function decode<T>(text: string): T {
  const { version, value } = JSON.parse(text) as { version: number; value: T }
  if (version === VERSION) return value
  throw new IcebridgeError('invalid', 'A newer Icebridge has begun a detach. Upgrade this worker.')
}

export class DetachStore {
  readonly #database: Database
  readonly #tables: Kysely<Tables>

  private constructor(database: Database) {
    this.#database = database
    this.#tables = database.sql.withTables<Tables>()
  }

  static async open(database: Database): Promise<DetachStore> {
    await database.migrate('detach', MIGRATIONS)
    return new DetachStore(database)
  }

  async read(): Promise<State> {
    const now = sql<bigint>`${nowMs(this.#database.dialect)}`.as('now')
    const query = this.#tables.selectFrom('detach_state').select(['revision', 'step', now])
    const row = await query.executeTakeFirstOrThrow()
    return { ...decode<Step>(row.step), revision: row.revision, nowMs: Number(row.now) }
  }

  /** Throws `fenced` if another step has followed `from`, so an import never follows giving up. */
  async advanceIn(transaction: Transaction, from: State, step: Step): Promise<void> {
    const { numUpdatedRows } = await transaction
      .withTables<Tables>()
      .updateTable('detach_state')
      .set({ revision: from.revision + 1n, step: encode(step) })
      .where('revision', '=', from.revision)
      .executeTakeFirstOrThrow()
    if (numUpdatedRows > 0n) return
    throw new IcebridgeError('fenced', 'Another worker has taken a step of the detach.')
  }

  async advance(from: State, step: Step): Promise<void> {
    await this.#database.transaction((transaction) => this.advanceIn(transaction, from, step))
    this.#database.notify(STATE_CHANNEL)
  }

  async acknowledge(workerId: string, { revision, prospect }: Acknowledgement): Promise<void> {
    await this.#tables
      .insertInto('detach_workers')
      .values({ worker_id: workerId, revision, prospect: encode(prospect) })
      .onConflict((conflict) => conflict.column('worker_id').doUpdateSet({ revision }))
      .execute()
    this.#database.notify(ACKNOWLEDGEMENT_CHANNEL)
  }

  /** By worker, dead ones included. */
  async acknowledgements(): Promise<Map<string, Acknowledgement>> {
    const rows = await this.#tables.selectFrom('detach_workers').selectAll().execute()
    return new Map(
      rows.map(({ worker_id, revision, prospect }) => [
        worker_id,
        { revision, prospect: decode<Prospect>(prospect) },
      ]),
    )
  }

  async forget(workerId: string): Promise<void> {
    await this.#tables.deleteFrom('detach_workers').where('worker_id', '=', workerId).execute()
  }
}
