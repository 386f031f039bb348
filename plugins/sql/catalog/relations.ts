// Stores SQL's relations, and makes each change under one lock, against all of them.
import type { Database, Migration, Transaction } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'

/** A query is made and dropped in several steps, and keeps its names all the while. */
export type Stage = 'creating' | 'ready' | 'dropping'

export interface Entry {
  readonly relation: Relation
  readonly stage: Stage
}

/** By name, in order. */
export type Entries = ReadonlyMap<string, Entry>

type Tables = {
  sql_relations: { name: string; stage: Stage; relation: string }
  sql_catalog: { revision: bigint }
}

export const MIGRATIONS: readonly Migration[] = [
  async (transaction) => {
    await transaction.schema
      .createTable('sql_relations')
      .addColumn('name', 'text', (column) => column.primaryKey())
      .addColumn('stage', 'text', (column) => column.notNull())
      .addColumn('relation', 'text', (column) => column.notNull())
      .execute()
    await transaction.schema
      .createTable('sql_catalog')
      .addColumn('revision', 'bigint', (column) => column.primaryKey())
      .execute()
    const catalog = transaction.withTables<Tables>().insertInto('sql_catalog')
    await catalog.values({ revision: 0n }).execute()
  },
]

export class Relations {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  /** Only one that is ready. */
  async get(name: string): Promise<Relation | undefined> {
    const entry = await this.entry(name)
    return entry?.stage === 'ready' ? entry.relation : undefined
  }

  /** Those that are ready, ordered by name. */
  async list(): Promise<Relation[]> {
    const entries = [...(await this.entries()).values()]
    return entries.filter(({ stage }) => stage === 'ready').map(({ relation }) => relation)
  }

  async entry(name: string): Promise<Entry | undefined> {
    // PostgreSQL refuses to look for a NUL, and no name has one.
    if (name.includes('\0')) return undefined
    const rows = this.#database.sql.withTables<Tables>().selectFrom('sql_relations').selectAll()
    const row = await rows.where('name', '=', name).executeTakeFirst()
    return row && entryOf(row)
  }

  entries(): Promise<Entries> {
    return readEntries(this.#database.sql)
  }

  /** `decide` gives what the name is to have, or throws to change nothing. */
  change<E extends Entry | undefined>(name: string, decide: (entries: Entries) => E): Promise<E> {
    return this.#database.transaction(async (transaction) => {
      const tables = transaction.withTables<Tables>()
      await tables
        .updateTable('sql_catalog')
        .set((expression) => ({ revision: expression('revision', '+', 1n) }))
        .execute()
      const entry = decide(await readEntries(transaction))
      await tables.deleteFrom('sql_relations').where('name', '=', name).execute()
      if (entry !== undefined) {
        const row = { name, stage: entry.stage, relation: JSON.stringify(entry.relation) }
        await tables.insertInto('sql_relations').values(row).execute()
      }
      return entry
    })
  }
}

async function readEntries(sql: Transaction): Promise<Entries> {
  const rows = await sql.withTables<Tables>().selectFrom('sql_relations').selectAll().execute()
  rows.sort((left, right) => (left.name < right.name ? -1 : 1))
  return new Map(rows.map((row) => [row.name, entryOf(row)]))
}

function entryOf({ name, stage, relation: text }: Tables['sql_relations']): Entry {
  const relation = JSON.parse(text) as Relation
  if (relation.version === 1) return { relation, stage }
  throw new IcebridgeError('invalid', `A newer Icebridge created ${name}. Upgrade this worker.`)
}
