// Gives a datum its declared type. DuckDB's own casts would round it, or fail the whole batch.
import * as duck from '@duckdb/node-api'
import type { Scalar, SqlColumn, SqlType } from '../../../schemas/sql/types.ts'
import { type Datum, fieldOf, isFields, jsonOf, Misfit, textOf, utf8 } from './datum.ts'
import * as scalars from './scalars.ts'

/** Throws a `Misfit`. */
export type Cast = (datum: Datum | undefined) => duck.DuckDBValue
type Attempt = (datum: NonNullable<Datum>) => duck.DuckDBValue | undefined

const MAX_SHOWN_LENGTH = 60
const BOOLEANS = new Map<Datum, boolean>([
  [true, true],
  [false, false],
  ['true', true],
  ['false', false],
])

function wrapped<T>(
  read: (datum: Datum) => T | undefined,
  wrap: (value: T) => duck.DuckDBValue,
): Attempt {
  return (datum) => {
    const value = read(datum)
    return value === undefined ? undefined : wrap(value)
  }
}

const SCALARS: Record<Scalar, Attempt> = {
  BOOLEAN: (datum) => BOOLEANS.get(datum),
  TINYINT: wrapped((datum) => scalars.integerOf(datum, 8), Number),
  SMALLINT: wrapped((datum) => scalars.integerOf(datum, 16), Number),
  INTEGER: wrapped((datum) => scalars.integerOf(datum, 32), Number),
  BIGINT: (datum) => scalars.integerOf(datum, 64),
  FLOAT: (datum) => scalars.floatOf(datum, Math.fround),
  DOUBLE: (datum) => scalars.floatOf(datum, Number),
  VARCHAR: (datum) => (Buffer.isBuffer(datum) ? utf8(datum) : textOf(datum)),
  BYTES: wrapped(scalars.bytesOf, duck.blobValue),
  UUID: wrapped(scalars.uuidOf, duck.uuidValue),
  DATE: wrapped(scalars.daysOf, duck.dateValue),
  TIME: wrapped(scalars.timeOfDayOf, duck.timeValue),
  TIMESTAMP: wrapped(scalars.microsOf, duck.timestampValue),
  TIMESTAMP_LTZ: wrapped(scalars.microsOf, duck.timestampTZValue),
}

function castTo(type: SqlType): Cast {
  const attempt = attemptFor(type)
  const name = type.kind === 'DECIMAL' ? `DECIMAL(${type.precision}, ${type.scale})` : type.kind
  return (datum) => {
    if (datum === undefined || datum === null) return null
    const value = attempt(datum)
    if (value !== undefined) return value
    throw new Misfit(`is ${jsonOf(datum).slice(0, MAX_SHOWN_LENGTH)}, which does not fit ${name}`)
  }
}

/** As `castTo`, and a misfit names the column. */
export function castToColumn({ name, type }: SqlColumn): Cast {
  const cast = castTo(type)
  return (datum) => {
    try {
      return cast(datum)
    } catch (error) {
      if (error instanceof Misfit) error.path.unshift(name)
      throw error
    }
  }
}

function attemptFor(type: SqlType): Attempt {
  switch (type.kind) {
    case 'DECIMAL':
      return decimalAttempt(type.precision, type.scale)
    case 'ARRAY': {
      const cast = castTo(type.element)
      return (datum) => (Array.isArray(datum) ? duck.listValue(datum.map(cast)) : undefined)
    }
    case 'MAP':
      return mapAttempt(castTo(type.key), castTo(type.value))
    case 'STRUCT':
      return structAttempt(type.fields)
    default:
      return SCALARS[type.kind]
  }
}

function decimalAttempt(precision: number, scale: number): Attempt {
  const limit = 10n ** BigInt(precision)
  return (datum) => {
    const unscaled = scalars.unscaledOf(datum, scale)
    if (unscaled === undefined || unscaled >= limit || unscaled <= -limit) return undefined
    return duck.decimalValue(unscaled, precision, scale)
  }
}

function mapAttempt(castKey: Cast, castValue: Cast): Attempt {
  return (datum) => {
    const pairs = datum instanceof Map ? datum : isFields(datum) && Object.entries(datum)
    if (!pairs) return undefined
    // DuckDB needs distinct keys, and "1" and "01" are one integer.
    const entries = new Map<string, duck.DuckDBMapEntry>()
    for (const pair of pairs) {
      const key = castKey(pair[0])
      entries.set(String(key), { key, value: castValue(pair[1]) })
    }
    return duck.mapValue([...entries.values()])
  }
}

function structAttempt(columns: readonly SqlColumn[]): Attempt {
  const fields = columns.map((column) => ({ name: column.name, cast: castToColumn(column) }))
  const blank = Object.fromEntries<duck.DuckDBValue>(columns.map(({ name }) => [name, null]))
  return (datum) => {
    if (!isFields(datum)) return undefined
    const entries = { ...blank }
    for (const { name, cast } of fields) entries[name] = cast(fieldOf(datum, name))
    return duck.structValue(entries)
  }
}
