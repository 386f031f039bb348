// A continuous query as the statements that DuckDB runs on each batch, and the tables between them.
import type { Relation } from '../relation.ts'

/** The stream's rows in hand. `ROW` numbers them. */
export const BATCH = '_sql_batch'
export const ROW = '_sql_row'
/** The rows of the windows that are closing, once for each window. */
export const DUE = '_sql_due'
/** When a due row's window ends, in milliseconds. */
export const END = '_sql_end'
/** Numbers the groups of the due rows. */
export const GROUP = '_sql_group'

/** The version that each row of the batch sees in a join. */
export const seenTable = (join: number): string => `_sql_seen_${join}`
/** A copy of `ROW` for each join, so that USING can name it. */
export const rowColumn = (join: number): string => `_sql_row_${join}`
export const keyColumn = (index: number): string => `_sql_key_${index}`

/** A SELECT that holds a user's expressions, and so may raise an error on any row. */
export interface Stage {
  readonly select: string
  readonly screens: readonly Screen[]
}

/** Finds, in one pass, the numbers of all the rows or groups on which an expression raises. */
export interface Screen {
  readonly expression: string
  readonly select: string
}

export interface Lookup {
  readonly changelog: Relation
  readonly isLeft: boolean
  /** Those of its columns that the query needs. */
  readonly columns: readonly string[]
  /** Gives `ROW`, `_event_ms`, and a `keyColumn` for each column of the primary key. */
  readonly keys: Stage
}

export interface Window {
  readonly sizeMs: number
  readonly advanceMs: number
}

export interface Aggregation extends Window {
  /** What is kept of each row until its last window closes. */
  readonly kept: readonly string[]
  /** Gives the `ROW`, the `GROUP` and, as JSON, the `_sql_keys` of each due row. */
  readonly numbering: string
  /** Gives the rows of `output`. */
  readonly groups: Stage
}

export interface Plan {
  readonly stream: Relation
  readonly lookups: readonly Lookup[]
  /** Gives the rows of `output`, or with windows `ROW`, `_event_ms` and the kept columns. */
  readonly rows: Stage
  readonly aggregation: Aggregation | undefined
}
