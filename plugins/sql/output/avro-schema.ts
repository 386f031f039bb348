// The Avro schema from which a query's table gets its columns. No I/O.
import { emptyMapping, mergeShape } from '../../../schemas/columns/mapping.ts'
import type { Column, ColumnType } from '../../../schemas/columns/types.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Scalar, SqlColumn, SqlType } from '../../../schemas/sql/types.ts'
import { ORIGINAL_NAME } from '../../../schemas/values/avro/schema.ts'
import { codecFor } from '../../../schemas/values/formats.ts'
import { MAX_INLINE_SCHEMA_BYTES } from '../../formats/service.ts'

const AVRO_NAME = /^[A-Za-z_]\w*$/

const SCALARS: Record<Scalar, unknown> = {
  BOOLEAN: 'boolean',
  TINYINT: 'int',
  SMALLINT: 'int',
  INTEGER: 'int',
  BIGINT: 'long',
  FLOAT: 'float',
  DOUBLE: 'double',
  VARCHAR: 'string',
  BYTES: 'bytes',
  UUID: { type: 'string', logicalType: 'uuid' },
  DATE: { type: 'int', logicalType: 'date' },
  TIME: { type: 'long', logicalType: 'time-micros' },
  TIMESTAMP: { type: 'long', logicalType: 'local-timestamp-micros' },
  TIMESTAMP_LTZ: { type: 'long', logicalType: 'timestamp-micros' },
}

/** Throws `invalid` unless the table would have these very columns. */
export function avroSchemaOf(columns: readonly SqlColumn[]): string {
  const text = JSON.stringify(recordOf(columns, 'Row'))
  if (Buffer.byteLength(text) > MAX_INLINE_SCHEMA_BYTES) {
    const message = `The columns' schema is over ${MAX_INLINE_SCHEMA_BYTES} bytes. Select fewer columns.`
    throw new IcebridgeError('invalid', message)
  }
  const fields = codecFor({ type: 'AVRO', text, references: [] })?.fields ?? []
  const renamed = mergeShape(emptyMapping(1), fields)
    .columns.flatMap(withDescendants)
    .find(({ source }) => source !== undefined)
  if (renamed === undefined) return text
  throw new IcebridgeError(
    'invalid',
    `An Iceberg table cannot have a column named "${renamed.source}". Give it another name with AS, such as "${renamed.name}".`,
  )
}

function withDescendants(column: Column): Column[] {
  return [column, ...childrenOf(column.type).flatMap(withDescendants)]
}

function childrenOf(type: ColumnType): readonly Column[] {
  if (typeof type === 'string') return []
  if (type.kind === 'struct') return type.fields
  return [type.kind === 'list' ? type.element : type.value]
}

function recordOf(columns: readonly SqlColumn[], recordName: string): unknown {
  const taken = new Set(columns.map(({ name }) => name))
  const fields = columns.map(({ name, type }, index) => {
    const field = { type: nullable(type, `${recordName}_${index}`) }
    if (AVRO_NAME.test(name)) return { name, ...field }
    let legal = `_${name.replace(/\W/g, '_')}`
    while (taken.has(legal)) legal += '_'
    taken.add(legal)
    return { name: legal, [ORIGINAL_NAME]: name, ...field }
  })
  return { type: 'record', name: recordName, fields }
}

function nullable(type: SqlType, recordName: string): unknown {
  return ['null', typeOf(type, recordName)]
}

/** Avro's maps have text for keys. */
function typeOf(type: SqlType, recordName: string): unknown {
  switch (type.kind) {
    case 'DECIMAL':
      return { type: 'bytes', logicalType: 'decimal', precision: type.precision, scale: type.scale }
    case 'ARRAY':
      return { type: 'array', items: nullable(type.element, recordName) }
    case 'MAP':
      return { type: 'map', values: nullable(type.value, recordName) }
    case 'STRUCT':
      return recordOf(type.fields, recordName)
    default:
      return SCALARS[type.kind]
  }
}
