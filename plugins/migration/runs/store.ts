// Keeps runs and their topics in the database.
import type { Database, Migration, Transaction } from '../../../runtime/services.ts'
import { ENDED, joining, type Member, type Run, type State } from './run.ts'

/** Rung when a run gets topics. */
export const RUNS_CHANNEL = 'migration-runs'
/** How long the outcome of a topic is shown after the last of its run has ended. */
const KEEP_MS = 86_400_000
const ROWS_PER_STATEMENT = 500

interface MemberRow {
  name: string
  run_id: string
  position: bigint
  state: State
  error: string | null
  own_limit: string | null
  changed_ms: bigint
}
type Tables = { migration_runs: { id: string; run: string }; migration_run_topics: MemberRow }

export const runMigrations: readonly Migration[] = [
  async ({ schema }) => {
    await schema
      .createTable('migration_runs')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('run', 'text', (column) => column.notNull())
      .execute()
    await schema
      .createTable('migration_run_topics')
      .addColumn('name', 'text', (column) => column.primaryKey())
      .addColumn('run_id', 'text', (column) => column.notNull())
      .addColumn('position', 'bigint', (column) => column.notNull())
      .addColumn('state', 'text', (column) => column.notNull())
      .addColumn('error', 'text')
      .addColumn('own_limit', 'text')
      .addColumn('changed_ms', 'bigint', (column) => column.notNull())
      .execute()
  },
]

export class RunStore {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  async run(id: string): Promise<Run | undefined> {
    const query = this.#sql().selectFrom('migration_runs').select('run').where('id', '=', id)
    const row = await query.executeTakeFirst()
    return row && (JSON.parse(row.run) as Run)
  }

  async unfinished(): Promise<Run[]> {
    const ids = this.#members().select('run_id').where('state', 'not in', ENDED)
    const query = this.#sql().selectFrom('migration_runs').select('run').where('id', 'in', ids)
    return (await query.execute()).map((row) => JSON.parse(row.run) as Run)
  }

  /** Of one run, or of all, in the queue's order. */
  async members(runId?: string): Promise<Member[]> {
    const all = this.#members().selectAll().orderBy('position').orderBy('name')
    const rows = await (runId === undefined ? all : all.where('run_id', '=', runId)).execute()
    return rows.map(memberOf)
  }

  async member(name: string): Promise<Member | undefined> {
    const row = await this.#members().selectAll().where('name', '=', name).executeTakeFirst()
    return row && memberOf(row)
  }

  /** Stores the run, and queues the topics in it. They leave any other run. */
  async enqueue(run: Run, names: readonly string[]): Promise<void> {
    await this.#database.transaction(async (transaction) => {
      await this.putRun(transaction, run)
      for (let first = 0; first < names.length; first += ROWS_PER_STATEMENT) {
        const some = names.slice(first, first + ROWS_PER_STATEMENT)
        const rows = await this.#members(transaction)
          .selectAll()
          .where('name', 'in', some)
          .$if(this.#database.dialect === 'postgres', (query) => query.forUpdate())
          .execute()
        const before = new Map(rows.map((row) => [row.name, memberOf(row)]))
        const members = some.map((name, at) => joining(run, name, first + at, before.get(name)))
        await this.putMembers(transaction, members)
      }
    })
    this.#database.notify(RUNS_CHANNEL)
  }

  async putRun(transaction: Transaction, run: Run): Promise<void> {
    const text = JSON.stringify(run)
    await this.#sql(transaction)
      .insertInto('migration_runs')
      .values({ id: run.id, run: text })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ run: text }))
      .execute()
  }

  async putMembers(transaction: Transaction, members: readonly Member[]): Promise<void> {
    const sql = this.#sql(transaction)
    const names = members.map(({ name }) => name)
    await sql.deleteFrom('migration_run_topics').where('name', 'in', names).execute()
    await sql.insertInto('migration_run_topics').values(members.map(rowOf)).execute()
  }

  /** Changes nothing if the topic is no longer as `before` says. */
  async replace(transaction: Transaction, before: Member, after: Member): Promise<void> {
    await this.#sql(transaction)
      .updateTable('migration_run_topics')
      .set(rowOf(after))
      .where((row) => row.and({ name: before.name, run_id: before.runId, state: before.state }))
      .execute()
  }

  /** Forgets the topics that fit and are not under way. True if one of them was queued. */
  async withdraw(which: { name: string } | { run_id: string; state: 'queued' }): Promise<boolean> {
    const rows = await this.#sql()
      .deleteFrom('migration_run_topics')
      .where((row) => row.and(which))
      .where('state', 'in', ['queued', ...ENDED])
      .returning('state')
      .execute()
    return rows.some(({ state }) => state === 'queued')
  }

  async forgetOld(): Promise<void> {
    const recent = this.#members()
      .select('run_id')
      .where((row) =>
        row('state', 'not in', ENDED).or('changed_ms', '>', BigInt(Date.now() - KEEP_MS)),
      )
    const sql = this.#sql()
    await sql
      .deleteFrom('migration_run_topics')
      .where('run_id', 'not in', recent)
      .where('state', 'in', ENDED)
      .execute()
    const used = this.#members().select('run_id')
    await sql.deleteFrom('migration_runs').where('id', 'not in', used).execute()
  }

  #sql(transaction = this.#database.sql) {
    return transaction.withTables<Tables>()
  }

  #members(transaction?: Transaction) {
    return this.#sql(transaction).selectFrom('migration_run_topics')
  }
}

function memberOf({ name, run_id, position, state, error, own_limit }: MemberRow): Member {
  return { name, runId: run_id, position: Number(position), state, error, ownLimit: own_limit }
}

function rowOf({ name, runId, position, state, error, ownLimit }: Member): MemberRow {
  const changed_ms = BigInt(Date.now())
  return {
    name,
    run_id: runId,
    position: BigInt(position),
    state,
    error,
    own_limit: ownLimit,
    changed_ms,
  }
}
