// The columns that a query can name, and tables without rows that let DuckDB check it.
import { quoteName } from '../quoting.ts'
import type { Relation } from '../relation.ts'
import { duckType } from '../type-text.ts'
import type { SqlColumn } from '../types.ts'
import type { From, Source } from './from.ts'
import { BATCH, type Plan, ROW, rowColumn, seenTable } from './plan.ts'
import { isSameName } from './runs.ts'

export const WINDOW_COLUMNS = ['window_start', 'window_end']

const META_TYPES = {
  _kafka_partition: 'INTEGER',
  _kafka_offset: 'BIGINT',
  _kafka_timestamp: 'TIMESTAMPTZ',
  _kafka_key: 'BLOB',
  _kafka_value: 'BLOB',
  _kafka_tombstone: 'BOOLEAN',
  _kafka_error: 'VARCHAR',
  _event_ms: 'BIGINT',
}
export const META_COLUMNS = Object.keys(META_TYPES)
/** What follows the query's columns in `output`. */
export const OUTPUT_META = ['_kafka_partition', '_kafka_offset', '_kafka_key', '_event_ms'] as const

function isWindowColumn(name: string): boolean {
  return WINDOW_COLUMNS.some((column) => isSameName(column, name))
}

/** A window's bounds hide those that its stream got from an earlier query. */
export function ownColumns(from: From, source: Source): string[] {
  const names = source.relation.columns.map(({ name }) => name)
  return from.window && source === from.stream ? names.filter((n) => !isWindowColumn(n)) : names
}

function empty(columns: readonly SqlColumn[], meta: readonly string[]): string {
  const types = [
    ...columns.map(({ name, type }) => [name, duckType(type)] as const),
    ...Object.entries(META_TYPES).filter(([name]) => meta.includes(name)),
  ]
  const nulls = types.map(([name, type]) => `NULL::${type} AS ${quoteName(name)}`)
  return `SELECT ${nulls.join(', ')} LIMIT 0`
}

export function emptyDecoded(relation: Relation): string {
  return empty(relation.columns, META_COLUMNS)
}

export function emptyOutput(columns: readonly SqlColumn[]): string {
  return empty(columns, OUTPUT_META)
}

/** A WITH that stands in for the batch and for what it sees of each changelog. */
export function emptyTables({ stream, lookups }: Pick<Plan, 'stream' | 'lookups'>): string {
  const numbers = [ROW, ...lookups.map((_, join) => rowColumn(join))].map(
    (n) => `0::BIGINT AS ${n}`,
  )
  const seen = lookups.map(
    ({ changelog, columns }, join) =>
      `, ${seenTable(join)} AS (SELECT ${numbers[join + 1]}, ${columns.map(quoteName).join(', ')}
        FROM (${emptyDecoded(changelog)}))`,
  )
  const batch = `SELECT *, ${numbers.join(', ')} FROM (${emptyDecoded(stream)})`
  return `WITH ${BATCH} AS (${batch}) ${seen.join('')}`
}
