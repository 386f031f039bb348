// DuckDB in a process of its own, which can reach one scratch folder and nothing else.
import type { DuckDBConnection } from '@duckdb/node-api'
import type { SqlColumn } from '../../../schemas/sql/types.ts'
import type { Limits } from './settings.ts'

export { EngineError, LimitError } from './errors.ts'

/** What an operation works with, in the sandbox's process. */
export interface Inside {
  readonly connection: DuckDBConnection
  readonly folder: string
}

/** What a module that runs in a sandbox exports as `operations`. */
export type Operations = Record<string, (input: never, inside: Inside) => unknown>

/**
 * Calls run one at a time, in order. What DuckDB refuses is an `EngineError`, running out of
 * memory or disk is a `LimitError`, and a process that has died is `unavailable`.
 */
export interface Sandbox {
  /** Private, and deleted with the sandbox. */
  readonly folder: string
  readonly limits: Limits
  /** Runs statements in DuckDB's own dialect. */
  run(sql: string): Promise<void>
  /** For our own small queries. A BIGINT is a `bigint`, and a BLOB a `Uint8Array`. */
  rows<Row>(sql: string): Promise<Row[]>
  /** A query's columns, without running it. */
  describe(sql: string): Promise<SqlColumn[]>
  /** For work that is too heavy for the worker's event loop. Values are cloned. */
  call<O extends Operations, K extends keyof O & string>(
    module: URL,
    operation: K,
    input: Parameters<O[K]>[0],
  ): Promise<Awaited<ReturnType<O[K]>>>
  close(): Promise<void>
}

export interface Engine {
  /** For a continuous query. Aborting closes it. */
  forTask(signal: AbortSignal): Promise<Sandbox>
  /** For one statement, within the limits on time and on statements at once. */
  forStatement<T>(
    signal: AbortSignal,
    work: (sandbox: Sandbox, signal: AbortSignal) => Promise<T>,
  ): Promise<T>
}
