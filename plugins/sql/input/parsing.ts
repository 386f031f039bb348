// Parses a record's key and value, in the encodings that its relation declares.
import type { KafkaRecord } from '../../../schemas/kafka/records.ts'
import type { ValueEncoding } from '../../../schemas/sql/relation.ts'
import type { SqlType } from '../../../schemas/sql/types.ts'
import {
  type Frame,
  frameOf,
  SCHEMA_ID_HEADER,
  type SchemaId,
} from '../../../schemas/values/framing.ts'
import { type Datum, Misfit, parseJson, utf8 } from './datum.ts'
import type { SchemaReader } from './schema-reader.ts'

export type Part = 'key' | 'value'

export interface Schemas {
  /** For the topic's `value.schema.*`. */
  readonly ofTopic: SchemaReader | undefined
  /** Nothing if no registry is set. */
  byId(schemaId: SchemaId): SchemaReader | undefined
}

const HEADERS = { key: Buffer.from('__key_schema_id'), value: Buffer.from(SCHEMA_ID_HEADER) }
const INTEGER_BYTES: Partial<Record<SqlType['kind'], number>> = {
  TINYINT: 1,
  SMALLINT: 2,
  INTEGER: 4,
  BIGINT: 8,
}

export function frameIn(record: KafkaRecord, part: Part): Frame | undefined {
  const bytes = record[part]
  const header = record.headers.findLast(({ key }) => key.equals(HEADERS[part]))
  return bytes ? frameOf('auto', bytes, 0, bytes.length, header?.value) : undefined
}

/** `type` matters only to a primitive. Throws a `Misfit`. */
export function parsePart(
  record: KafkaRecord,
  part: Part,
  encoding: ValueEncoding,
  type: SqlType,
  schemas: Schemas,
): Datum {
  const bytes = record[part]
  if (bytes === null) return null
  if (encoding === 'primitive') return parsePrimitive(bytes, type)
  if (part === 'value' && schemas.ofTopic) return schemas.ofTopic(bytes)
  const frame = frameIn(record, part)
  const read = frame && schemas.byId(frame.schemaId)
  if (frame && read) return read(bytes.subarray(frame.prefixBytes), frame.selector)
  if (encoding === 'json') return parseJson(frame ? bytes.subarray(frame.prefixBytes) : bytes)
  throw new Misfit(
    frame
      ? 'names a schema, and the worker has no schema.registry.url'
      : 'names no schema, in a header or in a prefix',
  )
}

/** A key with no `key.format`: what names a schema, or else JSON, a binary number or text. */
export function guessKey(record: KafkaRecord, type: SqlType, schemas: Schemas): Datum {
  const { key } = record
  if (key === null) return null
  const isNumeric = type.kind in INTEGER_BYTES
  const text = key.toString('latin1')
  const mayBeBinary = type.kind === 'BYTES' || (isNumeric && [4, 8].includes(key.length))
  if (isNumeric && /^-?\d+$/.test(text)) return text
  const isFramed = frameIn(record, 'key') !== undefined
  if (isFramed || /^\s*[{"]/.test(text)) {
    try {
      return parsePart(record, 'key', isFramed && mayBeBinary ? 'registry' : 'json', type, schemas)
    } catch (error) {
      // A small binary number starts with a zero, as a schema's prefix does.
      if (!(error instanceof Misfit && (mayBeBinary || !isFramed))) throw error
    }
  }
  return isNumeric && key.length === 4 ? key.readInt32BE() : parsePrimitive(key, type)
}

/** As Kafka's own serializers write it. A number of another length is taken for text. */
function parsePrimitive(bytes: Buffer, { kind }: SqlType): Datum {
  const { length } = bytes
  if (kind === 'BYTES') return bytes
  if (length === INTEGER_BYTES[kind])
    return length === 8 ? bytes.readBigInt64BE() : bytes.readIntBE(0, length)
  if (kind === 'DOUBLE' && length === 8) return bytes.readDoubleBE()
  if (kind === 'FLOAT' && length === 4) return bytes.readFloatBE()
  if (kind === 'BOOLEAN' && length === 1 && bytes.readUInt8() <= 1) return bytes[0] === 1
  return utf8(bytes)
}
