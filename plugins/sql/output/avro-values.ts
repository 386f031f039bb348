// Writes DuckDB's values as Avro, by the schema in avro-schema.ts. No I/O.
import type {
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBListValue,
  DuckDBStructValue,
  DuckDBTimestampValue,
  DuckDBValue,
} from '@duckdb/node-api'
import type { ByteSink } from '../../../schemas/columns/bytes.ts'
import type { SqlType } from '../../../schemas/sql/types.ts'
import {
  writeBoolean,
  writeInt,
  writeLong,
  writeSized,
} from '../../../schemas/values/avro/writer.ts'
import { toTwosComplement } from '../../../schemas/values/decimals.ts'
import { fieldsOf, plainText } from './json-text.ts'

/** An expression for DuckDB to evaluate, and how to write what comes of it. */
export interface Part {
  readonly sql: string
  write(sink: ByteSink, value: DuckDBValue | undefined): void
}

export function avroPart(type: SqlType, value: string, depth = 0): Part {
  const { sql, write } = present(type, value, depth)
  return {
    sql,
    write(sink, item) {
      writeBranch(sink, item !== null)
      if (item !== null) write(sink, item)
    },
  }
}

function writeBranch(sink: ByteSink, isPresent: boolean): void {
  sink.reserve(1)
  sink.buffer[sink.position++] = isPresent ? 2 : 0
}

function part<Value>(sql: string, write: (sink: ByteSink, value: Value) => void): Part {
  return { sql, write: write as Part['write'] }
}

function bytes(sql: string): Part {
  return part<DuckDBBlobValue>(sql, (sink, blob) => writeSized(sink, blob.bytes))
}

/** As bytes, since a string would be decoded only to be encoded, and lose a leading BOM. */
function text(type: SqlType, value: string, depth: number): Part {
  return bytes(`encode(${plainText(type, value, depth)})`)
}

function present(type: SqlType, value: string, depth: number): Part {
  const item = `_kafka_item${depth}`
  switch (type.kind) {
    case 'BOOLEAN':
      return part(value, writeBoolean)
    case 'TINYINT':
    case 'SMALLINT':
    case 'INTEGER':
      return part(value, writeInt)
    case 'BIGINT':
      return part(value, writeLong)
    case 'FLOAT':
      return part<number>(value, (sink, number) => {
        sink.reserve(4)
        sink.position = sink.buffer.writeFloatLE(number, sink.position)
      })
    case 'DOUBLE':
      return part<number>(value, (sink, number) => {
        sink.reserve(8)
        sink.position = sink.buffer.writeDoubleLE(number, sink.position)
      })
    case 'DECIMAL':
      return part<DuckDBDecimalValue>(value, (sink, decimal) =>
        writeSized(sink, toTwosComplement(decimal.value)),
      )
    case 'VARCHAR':
    case 'UUID':
      return text(type, value, depth)
    case 'BYTES':
      return bytes(value)
    case 'DATE':
      return part<DuckDBDateValue>(value, (sink, date) => writeInt(sink, date.days))
    case 'TIME':
    case 'TIMESTAMP':
    case 'TIMESTAMP_LTZ':
      return part<DuckDBTimestampValue>(value, (sink, time) => writeLong(sink, time.micros))
    case 'ARRAY':
      return list(value, item, avroPart(type.element, item, depth + 1))
    case 'MAP': {
      const key = text(type.key, `(${item})."key"`, depth + 1)
      const entry = record([key, avroPart(type.value, `(${item})."value"`, depth + 1)])
      return list(`map_entries(${value})`, item, entry)
    }
    case 'STRUCT': {
      const values = fieldsOf(type.fields, value)
      const { sql, write } = record(
        type.fields.map((field, index) => avroPart(field.type, values[index] ?? 'NULL', depth)),
      )
      return { sql: `CASE WHEN ${value} IS NOT NULL THEN ${sql} END`, write }
    }
  }
}

function list(value: string, item: string, element: Part): Part {
  const sql = `list_transform(${value}, lambda ${item}: ${element.sql})`
  return part<DuckDBListValue>(sql, (sink, { items }) => {
    if (items.length > 0) writeInt(sink, items.length)
    for (const one of items) element.write(sink, one)
    writeInt(sink, 0)
  })
}

/** The fields get names of ours, since a user's could be `__proto__`. */
function record(parts: readonly Part[]): Part {
  const fields = parts.map((field, index) => ({ ...field, name: `f${index}` }))
  const sql = `struct_pack(${fields.map((field) => `${field.name} := ${field.sql}`).join(', ')})`
  return part<DuckDBStructValue>(sql, (sink, { entries }) => {
    for (const field of fields) field.write(sink, entries[field.name])
  })
}
