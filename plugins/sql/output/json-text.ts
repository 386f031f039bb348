// Writes the expressions with which DuckDB spells values as JSON, losing no digit. No I/O.
import { quoteName, quoteText } from '../../../schemas/sql/quoting.ts'
import type { SqlColumn, SqlType } from '../../../schemas/sql/types.ts'

const ISO_TIMESTAMP = '%Y-%m-%dT%H:%M:%S.%f'

/** `values` are expressions, one for each column. */
export function jsonObject(columns: readonly SqlColumn[], values: string[], depth = 0): string {
  const members = columns.map(({ name, type }, index) => {
    const label = quoteText(`${index === 0 ? '' : ','}${JSON.stringify(name)}:`)
    return `${label}, ${json(type, values[index] ?? 'NULL', depth)}`
  })
  return `concat('{', ${members.join(', ')}, '}')`
}

export function fieldsOf(fields: readonly SqlColumn[], struct: string): string[] {
  return fields.map(({ name }) => `(${struct}).${quoteName(name)}`)
}

/** A value with no quotes around it, as a map's key has it. Null stays null. */
export function plainText(type: SqlType, value: string, depth: number): string {
  switch (type.kind) {
    case 'VARCHAR':
      return value
    case 'BYTES':
      return `to_base64(${value})`
    case 'DATE':
      return `strftime(${value}, '%Y-%m-%d')`
    case 'TIMESTAMP':
      return `strftime(${value}, '${ISO_TIMESTAMP}')`
    case 'TIMESTAMP_LTZ':
      // Several times as fast as going through the time zone's calendar.
      return `CASE WHEN isfinite(${value})
        THEN strftime(make_timestamp(epoch_us(${value})), '${ISO_TIMESTAMP}Z')
        ELSE CAST(${value} AS VARCHAR) END`
    case 'DECIMAL':
      if (type.precision > type.scale) return `CAST(${value} AS VARCHAR)`
      return `regexp_replace(CAST(${value} AS VARCHAR), '^(-?)[.]', '\\10.')`
    case 'ARRAY':
    case 'MAP':
    case 'STRUCT':
      return `CASE WHEN ${value} IS NOT NULL THEN ${nested(type, value, depth)} END`
    default:
      return `CAST(${value} AS VARCHAR)`
  }
}

function json(type: SqlType, value: string, depth: number): string {
  return `coalesce(${jsonOrNull(type, value, depth)}, 'null')`
}

function jsonOrNull(type: SqlType, value: string, depth: number): string {
  const text = plainText(type, value, depth)
  switch (type.kind) {
    case 'VARCHAR':
      return escaped(text)
    case 'FLOAT':
    case 'DOUBLE':
      return `CASE WHEN isfinite(${value}) THEN ${text} WHEN isnan(${value}) THEN '"NaN"'
        WHEN ${value} > 0 THEN '"Infinity"' WHEN ${value} < 0 THEN '"-Infinity"' END`
    case 'BYTES':
    case 'UUID':
    case 'DATE':
    case 'TIME':
    case 'TIMESTAMP':
    case 'TIMESTAMP_LTZ':
      return `('"' || ${text} || '"')`
    default:
      return text
  }
}

function escaped(text: string): string {
  return `CAST(to_json(${text}) AS VARCHAR)`
}

function nested(
  type: Extract<SqlType, { kind: 'ARRAY' | 'MAP' | 'STRUCT' }>,
  value: string,
  depth: number,
): string {
  if (type.kind === 'STRUCT') return jsonObject(type.fields, fieldsOf(type.fields, value), depth)
  const item = `_kafka_item${depth}`
  const joined = (list: string, each: string): string =>
    `list_aggregate(list_transform(${list}, lambda ${item}: ${each}), 'string_agg', ',')`
  if (type.kind === 'ARRAY') {
    return `concat('[', ${joined(value, json(type.element, item, depth + 1))}, ']')`
  }
  const key = escaped(plainText(type.key, `(${item})."key"`, depth + 1))
  const entry = `concat(${key}, ':', ${json(type.value, `(${item})."value"`, depth + 1)})`
  return `concat('{', ${joined(`map_entries(${value})`, entry)}, '}')`
}
