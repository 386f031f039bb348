// The few pieces of SQL that differ between SQLite and PostgreSQL. The column types `text` and
// `bigint` are the same on both, and a boolean is stored as 0 or 1.
import { type AliasedRawBuilder, type RawBuilder, sql } from 'kysely'
import type { Dialect } from '../services.ts'

export function blobType(dialect: Dialect): 'blob' | 'bytea' {
  return dialect === 'sqlite' ? 'blob' : 'bytea'
}

/** When the statement began, in milliseconds since 1970 on the clock that all workers share. */
export function nowMs(dialect: Dialect): RawBuilder<bigint> {
  return dialect === 'sqlite'
    ? sql`cast(round(unixepoch('subsec') * 1000) as integer)`
    : sql`cast(extract(epoch from statement_timestamp()) * 1000 as bigint)`
}

/**
 * Locks the selected rows until the commit: `query.modifyEnd(rowLock(dialect, 'update'))`. On
 * SQLite a transaction already has the whole database to itself.
 */
export function rowLock(dialect: Dialect, mode: 'update' | 'share'): RawBuilder<unknown> {
  if (dialect === 'sqlite') return sql``
  return mode === 'update' ? sql`for update` : sql`for share`
}

export function greatest<T>(dialect: Dialect, ...values: unknown[]): RawBuilder<T> {
  return sql`${sql.raw(dialect === 'sqlite' ? 'max' : 'greatest')}(${sql.join(values)})`
}

export function least<T>(dialect: Dialect, ...values: unknown[]): RawBuilder<T> {
  return sql`${sql.raw(dialect === 'sqlite' ? 'min' : 'least')}(${sql.join(values)})`
}

export type BulkColumns = Readonly<Record<string, 'bigint' | 'text' | 'blob'>>
type BulkInput = { bigint: bigint | number; text: string; blob: Uint8Array }
type BulkOutput = { bigint: bigint; text: string; blob: Buffer }

/**
 * Any number of rows as a table named `alias`, sent as one parameter, so that the statement's text
 * never varies. SQLite needs a `where` between such a select and `on conflict`.
 *
 *     selectFrom(bulkRows(dialect, 'given', { id: 'bigint', name: 'text' }, rows)).selectAll()
 */
export function bulkRows<const C extends BulkColumns, A extends string>(
  dialect: Dialect,
  alias: A,
  columns: C,
  rows: readonly { readonly [K in keyof C]: BulkInput[C[K]] | null }[],
): AliasedRawBuilder<{ -readonly [K in keyof C]: BulkOutput[C[K]] }, A> {
  const names = Object.keys(columns)
  const json = JSON.stringify(rows.map((row) => names.map((name) => toCell(row[name]))))
  const selections = Object.entries(columns).map(
    ([name, type], index) => sql`${sql.raw(readCell(dialect, type, index))} as ${sql.id(name)}`,
  )
  const source =
    dialect === 'sqlite' ? sql`json_each(${json})` : sql`jsonb_array_elements(${json}::jsonb)`
  return sql<never>`(select ${sql.join(selections)} from ${source})`.as(alias)
}

function toCell(value: unknown): unknown {
  if (typeof value === 'bigint') return value.toString()
  if (!(value instanceof Uint8Array)) return value
  return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('hex')
}

function readCell(dialect: Dialect, type: BulkColumns[string], index: number): string {
  const cell = `value ->> ${index}`
  if (type !== 'blob') return `cast(${cell} as ${type})`
  return dialect === 'sqlite' ? `unhex(${cell})` : `decode(${cell}, 'hex')`
}
