// The SQL that reads a table's fields from a file, by field id at every depth. No I/O.
import type { PartitionValue } from '../../../schemas/copy/plan.ts'
import { familyOf, primitiveOf } from '../../../schemas/copy/table-columns.ts'
import { unscaledOf } from '../../../schemas/iceberg/pruning.ts'
import type { Field, FieldType } from '../../../schemas/iceberg/schema.ts'
import { quoteName, quoteText } from '../../../schemas/sql/quoting.ts'
import { storedName } from './stored-columns.ts'

export interface Holdings {
  readonly fieldIds: readonly number[]
  /** By field id, the values of identity partitions. They stand in for a column that is absent. */
  readonly constants?: ReadonlyMap<number, PartitionValue> | undefined
}

const RENAMED: Readonly<Record<string, string>> = { long: 'BIGINT', binary: 'BLOB', fixed: 'BLOB' }

export function engineType(type: FieldType): string {
  if (typeof type === 'string') return RENAMED[familyOf(type)] ?? primitiveOf(type)
  if (type.type === 'list') return `${engineType(type.element)}[]`
  if (type.type === 'map') return `MAP(${engineType(type.key)}, ${engineType(type.value)})`
  const fields = type.fields.map((field) => `${quoteName(field.name)} ${engineType(field.type)}`)
  return `STRUCT(${fields.join(', ')})`
}

/** The last field of `path`, which leads down from a column through structs. */
export function fieldSql(path: readonly Field[], file: Holdings, parent?: string): string {
  const { id, type } = path.at(-1) as Field
  if (!path.every((field) => file.fieldIds.includes(field.id))) {
    return `CAST(${constantSql(file.constants?.get(id) ?? null, type)} AS ${engineType(type)})`
  }
  const stored = path.reduce(
    (outer: string | undefined, field) =>
      outer ? `${outer}['${storedName(field.id)}']` : storedName(field.id),
    parent,
  )
  return valueSql(stored as string, type, file)
}

function valueSql(stored: string, type: FieldType, file: Holdings): string {
  if (typeof type === 'string') return `CAST(${stored} AS ${engineType(type)})`
  if (type.type === 'struct') {
    const fields = type.fields.map(
      (field) => `${quoteName(field.name)} := ${fieldSql([field], file, stored)}`,
    )
    return `CASE WHEN ${stored} IS NOT NULL THEN struct_pack(${fields.join(', ')}) END`
  }
  const parts = type.type === 'list' ? [type.element] : [type.key, type.value]
  if (parts.every((part) => typeof part === 'string')) {
    return `CAST(${stored} AS ${engineType(type)})`
  }
  if (type.type === 'list') {
    const each = `e${type['element-id']}`
    return `list_transform(${stored}, lambda ${each}: ${valueSql(each, type.element, file)})`
  }
  const each = `e${type['key-id']}`
  const key = valueSql(`${each}['key']`, type.key, file)
  const value = valueSql(`${each}['value']`, type.value, file)
  return `map_from_entries(list_transform(map_entries(${stored}), lambda ${each}: {'key': ${key}, 'value': ${value}}))`
}

function constantSql(value: PartitionValue, type: FieldType): string {
  if (value === null || typeof type !== 'string') return 'NULL'
  if (value instanceof Uint8Array) {
    const hex = Buffer.from(value).toString('hex')
    if (type === 'uuid') return `'${hex}'`
    const scale = /^decimal.*?(\d+)\)$/.exec(type)?.[1]
    return scale === undefined ? `unhex('${hex}')` : `'${unscaledOf(value)}e-${scale}'`
  }
  if (type === 'date') return `DATE '1970-01-01' + ${Number(value)}`
  if (type === 'time' || type.startsWith('timestamp')) return `make_timestamp(${BigInt(value)})`
  return quoteText(String(value))
}
