// In a sandbox: a value of DuckDB's as JSON, with no digit lost.
import {
  DuckDBArrayValue,
  DuckDBBlobValue,
  DuckDBDecimalValue,
  DuckDBListValue,
  DuckDBMapValue,
  DuckDBStructValue,
  type DuckDBType,
  DuckDBUnionValue,
  type DuckDBValue,
  DuckDBTypeId as Id,
} from '@duckdb/node-api'

const FLOAT_DIGITS = 9

/** As a double, the FLOAT 0.1 would read 0.10000000149011612. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits < FLOAT_DIGITS; digits++) {
    const shorter = Number(value.toPrecision(digits))
    if (Math.fround(shorter) === value) return shorter
  }
  return Number(value.toPrecision(FLOAT_DIGITS))
}

function textOf(value: DuckDBValue, type: DuckDBType | undefined): string {
  if (value instanceof DuckDBBlobValue) return Buffer.from(value.bytes).toString('base64')
  const text = String(value)
  if (!(type && Id[type.typeId].startsWith('TIMESTAMP'))) return text
  return text.replace(/(?<=\d) (?=\d)/, 'T').replace(/\+00$/, 'Z')
}

function objectJson(members: readonly (readonly [string, string])[]): string {
  return `{${members.map(([name, json]) => `${JSON.stringify(name)}:${json}`).join(',')}}`
}

export function rowJson(
  names: readonly string[],
  values: readonly DuckDBValue[],
  types: readonly DuckDBType[],
): string {
  return objectJson(names.map((name, at) => [name, valueJson(values[at] ?? null, types[at])]))
}

function valueJson(value: DuckDBValue, type: DuckDBType | undefined): string {
  if (value === null || typeof value === 'boolean' || typeof value === 'bigint') return `${value}`
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) return `"${value}"`
    return String(type?.typeId === Id.FLOAT ? shortestFloat(value) : value)
  }
  if (value instanceof DuckDBDecimalValue) return value.toString().replace(/^(-?)\./, '$10.')
  if (value instanceof DuckDBListValue || value instanceof DuckDBArrayValue) {
    const element = type && 'valueType' in type ? type.valueType : undefined
    return `[${value.items.map((item) => valueJson(item, element)).join(',')}]`
  }
  if (value instanceof DuckDBStructValue && type?.typeId === Id.STRUCT) {
    const values = type.entryNames.map((name) => value.entries[name] ?? null)
    return rowJson(type.entryNames, values, type.entryTypes)
  }
  if (value instanceof DuckDBMapValue && type?.typeId === Id.MAP) {
    return objectJson(
      value.entries.map((entry) => [
        textOf(entry.key, type.keyType),
        valueJson(entry.value, type.valueType),
      ]),
    )
  }
  if (value instanceof DuckDBUnionValue && type?.typeId === Id.UNION) {
    return valueJson(value.value, type.memberTypeForTag(value.tag))
  }
  return JSON.stringify(textOf(value, type))
}
