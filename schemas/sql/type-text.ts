// Spells a type for DuckDB and for users, and finds the type of a table's column.
import type { Column, ColumnType } from '../columns/types.ts'
import { nameText, quoteName } from './quoting.ts'
import type { Scalar, SqlColumn, SqlType } from './types.ts'

export function duckType(type: SqlType): string {
  switch (type.kind) {
    case 'BYTES':
      return 'BLOB'
    case 'TIMESTAMP_LTZ':
      return 'TIMESTAMPTZ'
    case 'ARRAY':
      return `${duckType(type.element)}[]`
    case 'MAP':
      return `MAP(${duckType(type.key)}, ${duckType(type.value)})`
    case 'STRUCT':
      return `STRUCT(${duckColumns(type.fields)})`
    default:
      return typeText(type)
  }
}

/** What goes between the brackets of DuckDB's CREATE TABLE. */
function duckColumns(columns: readonly SqlColumn[]): string {
  return columns.map(({ name, type }) => `${quoteName(name)} ${duckType(type)}`).join(', ')
}

export function typeText(type: SqlType): string {
  switch (type.kind) {
    case 'DECIMAL':
      return `DECIMAL(${type.precision}, ${type.scale})`
    case 'ARRAY':
      return `ARRAY<${typeText(type.element)}>`
    case 'MAP':
      return `MAP<${typeText(type.key)}, ${typeText(type.value)}>`
    case 'STRUCT': {
      const fields = type.fields.map((field) => `${nameText(field.name)} ${typeText(field.type)}`)
      return `STRUCT<${fields.join(', ')}>`
    }
    default:
      return type.kind
  }
}

const SCALARS: Readonly<Record<string, Scalar>> = {
  boolean: 'BOOLEAN',
  int: 'INTEGER',
  long: 'BIGINT',
  float: 'FLOAT',
  double: 'DOUBLE',
  date: 'DATE',
  time: 'TIME',
  timestamp: 'TIMESTAMP',
  timestamptz: 'TIMESTAMP_LTZ',
  string: 'VARCHAR',
  uuid: 'UUID',
}

function sqlColumnOf(column: Column): SqlColumn {
  return { name: column.name, type: typeOfColumn(column.type) }
}

export function typeOfColumn(type: ColumnType): SqlType {
  if (typeof type === 'string') {
    const decimal = /^decimal\((\d+), *(\d+)\)$/.exec(type)
    if (decimal === null) return { kind: SCALARS[type] ?? 'BYTES' }
    return { kind: 'DECIMAL', precision: Number(decimal[1]), scale: Number(decimal[2]) }
  }
  if (type.kind === 'struct') return { kind: 'STRUCT', fields: type.fields.map(sqlColumnOf) }
  if (type.kind === 'list') return { kind: 'ARRAY', element: typeOfColumn(type.element.type) }
  return { kind: 'MAP', key: typeOfColumn(type.key.type), value: typeOfColumn(type.value.type) }
}
