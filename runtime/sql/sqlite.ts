// The embedded back end: one SQLite connection, in a folder that only this worker may use.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { type QueryResult, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely'
import Libsql from 'libsql'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import type { Backend, Parameter, Session } from './driver.ts'

const MAX_CACHED_STATEMENTS = 512
const MAX_WAIT_MS = 60_000
/** Queries are synchronous, so a long loop over them would keep every socket and timer waiting. */
const USES_BETWEEN_PAUSES = 256
const BUSY = 5
/** Busy, locked, out of memory, read-only, I/O error, full, cannot open. */
const UNAVAILABLE_CODES = new Set([BUSY, 6, 7, 8, 10, 13, 14])
const CORRUPT_CODES = new Set([11, 26])

export function openSqlite(dataDir: string): Backend {
  const lock = lockFolder(dataDir)
  try {
    const session = new SqliteSession(new Libsql(join(dataDir, 'metadata.db')))
    return {
      name: 'sqlite',
      grammar: {
        createAdapter: () => new SqliteAdapter(),
        createIntrospector: (database) => new SqliteIntrospector(database),
        createQueryCompiler: () => new SqliteQueryCompiler(),
      },
      connect: () => session.acquire(),
      broadcast: () => undefined,
      close: () => session.close().finally(() => lock.close()),
    }
  } catch (error) {
    lock.close()
    throw translate(error)
  }
}

/** The system drops SQLite's file lock when the process dies, so it never goes stale. */
function lockFolder(dataDir: string): Libsql.Database {
  let lock: Libsql.Database | undefined
  try {
    mkdirSync(dataDir, { recursive: true })
    lock = new Libsql(join(dataDir, 'worker.lock'))
    lock.exec('pragma journal_mode = off; begin exclusive')
    return lock
  } catch (cause) {
    lock?.close()
    if (codeOf(cause) !== BUSY) {
      const message = `Cannot use ${dataDir} (${messageOf(cause)}). Set data.dir to a writable folder.`
      throw new IcebridgeError('invalid', message, { cause })
    }
    throw new IcebridgeError(
      'conflict',
      `Another worker is using ${dataDir}. Stop it, choose another data.dir, or set metadata.url to share PostgreSQL.`,
    )
  }
}

function codeOf(error: unknown): number {
  return Number((error as { rawCode?: number }).rawCode) & 0xff
}

function translate(cause: unknown): unknown {
  const message = `The SQLite database in data.dir failed: ${messageOf(cause)}.`
  if (CORRUPT_CODES.has(codeOf(cause))) return new IcebridgeError('corrupt', message, { cause })
  if (!UNAVAILABLE_CODES.has(codeOf(cause))) return cause
  return new IcebridgeError('unavailable', message, { cause })
}

function wrapBlobs(row: Record<string, unknown>): void {
  for (const column in row) {
    const value = row[column]
    if (value instanceof ArrayBuffer) row[column] = Buffer.from(value)
  }
}

class SqliteSession implements Session {
  readonly #database: Libsql.Database
  readonly #statements = new Map<string, Libsql.Statement<[Parameter[]]>>()
  readonly #waiting = new Set<() => void>()
  #taken = false
  #begun = false
  #uses = 0

  constructor(database: Libsql.Database) {
    this.#database = database
    database.defaultSafeIntegers(true)
    database.exec(`
      pragma busy_timeout = 2000;
      pragma journal_mode = wal;
      pragma synchronous = full;
      pragma fullfsync = on;
      pragma foreign_keys = on;
      pragma case_sensitive_like = on;
      pragma journal_size_limit = ${64 * 2 ** 20}`)
  }

  async acquire(): Promise<Session> {
    if (this.#taken) await this.#waitForTurn()
    this.#taken = true
    if (++this.#uses % USES_BETWEEN_PAUSES === 0) await nextTurn()
    return this
  }

  release(): void {
    const [next] = this.#waiting
    if (next === undefined) this.#taken = false
    else next()
  }

  async query(text: string, parameters: Parameter[]): Promise<QueryResult<unknown>> {
    if (!this.#database.open) throw new IcebridgeError('unavailable', 'The database is closed.')
    // After a full disk SQLite may roll back by itself, and would then commit each later statement.
    if (this.#begun && !this.#database.inTransaction) {
      throw new IcebridgeError('unavailable', 'SQLite rolled the transaction back.')
    }
    try {
      const statement = this.#prepare(text)
      if (!statement.reader) {
        return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) }
      }
      const rows = statement.all(parameters) as Record<string, unknown>[]
      rows.forEach(wrapBlobs)
      return { rows }
    } catch (error) {
      this.#statements.delete(text)
      throw translate(error)
    }
  }

  async begin(): Promise<void> {
    await this.query('begin immediate', [])
    this.#begun = true
  }

  async commit(): Promise<void> {
    await this.query('commit', [])
    this.#begun = false
  }

  async rollback(): Promise<void> {
    await this.query('rollback', []).catch(() => undefined)
    this.#begun = false
  }

  async close(): Promise<void> {
    await this.acquire()
    await this.query('pragma wal_checkpoint(truncate)', []).catch(() => undefined)
    this.#statements.clear()
    this.#database.close()
    this.release()
  }

  #waitForTurn(): Promise<void> {
    return new Promise((resolve, reject) => {
      const wake = (): void => {
        this.#waiting.delete(wake)
        clearTimeout(timer)
        resolve()
      }
      const timer = setTimeout(() => {
        this.#waiting.delete(wake)
        reject(new IcebridgeError('unavailable', 'A transaction is holding the SQLite connection.'))
      }, MAX_WAIT_MS)
      this.#waiting.add(wake)
    })
  }

  /** Keeps the most recently used statements. */
  #prepare(text: string): Libsql.Statement<[Parameter[]]> {
    const statement = this.#statements.get(text) ?? this.#database.prepare<[Parameter[]]>(text)
    this.#statements.delete(text)
    this.#statements.set(text, statement)
    const [oldest = text] = this.#statements.keys()
    if (this.#statements.size > MAX_CACHED_STATEMENTS) this.#statements.delete(oldest)
    return statement
  }
}
