// Parses the bytes that a writer schema describes, with the codecs that fill tables.
import { ColumnBuffer } from '../../../schemas/columns/buffer.ts'
import { emptyMapping, mergeShape } from '../../../schemas/columns/mapping.ts'
import { decimalOf } from '../../../schemas/columns/types.ts'
import { isKind } from '../../../schemas/errors.ts'
import { mapKafkaColumns } from '../../../schemas/rows/kafka-columns.ts'
import { decimalText } from '../../../schemas/values/decimals.ts'
import type { ValueCodec, WriterSchema } from '../../../schemas/values/format.ts'
import { codecFor } from '../../../schemas/values/formats.ts'
import { uuidText } from '../../../schemas/values/framing.ts'
import {
  DAY_MICROS,
  type Datum,
  Digits,
  type Fields,
  LOST,
  Misfit,
  Moment,
  parseJson,
} from './datum.ts'

/** Throws a `Misfit`. `selector` is the frame's. */
export type SchemaReader = (body: Buffer, selector?: Buffer) => Datum

export function refusing(reason: string): SchemaReader {
  return () => {
    throw new Misfit(`cannot be read: ${reason.replace(/\.$/, '')}`)
  }
}

export function schemaReader(schema: WriterSchema): SchemaReader {
  if (schema.type === 'JSON') return parseJson
  try {
    const codec = codecFor(schema)
    return codec ? codecReader(codec) : refusing(`its schema has the type ${schema.type}`)
  } catch (error) {
    if (isKind(error, 'invalid')) return refusing(error.message)
    throw error
  }
}

function codecReader(codec: ValueCodec): SchemaReader {
  const { layout } = mapKafkaColumns((column) => new ColumnBuffer(column))
  let mapping = mergeShape(emptyMapping(1), codec.fields)
  let buffers = mapping.columns.map((column) => new ColumnBuffer(column))
  let decode = codec.decoder(buffers, layout)

  /** A Protobuf file's other messages get columns only once a value of theirs is seen. */
  const grow = (body: Buffer, selector: Buffer | undefined): boolean => {
    const survey = codec.survey?.(mapping.columns)
    survey?.see(body, 0, body.length, selector)
    const grown = mergeShape(mapping, survey?.fields() ?? [])
    if (grown === mapping) return false
    mapping = grown
    buffers = mapping.columns.map((column) => new ColumnBuffer(column))
    decode = codec.decoder(buffers, layout)
    return true
  }

  const read: SchemaReader = (body, selector) => {
    layout.truncate(0)
    for (const buffer of buffers) buffer.truncate(0)
    const decoded = decode(body, 0, body.length, 0, selector)
    if (typeof decoded !== 'string') return refusing(decoded.reason)(body)
    return decoded === 'outgrown' && grow(body, selector)
      ? read(body, selector)
      : fieldsAt(buffers, 0)
  }
  return read
}

/** A field with several types has a column for each, of which one at most is set. */
function fieldsAt(buffers: readonly ColumnBuffer[], index: number): Fields {
  const fields: Fields = {}
  for (const buffer of buffers) {
    const { name, source = name } = buffer.column
    const datum = datumAt(buffer, index)
    if (datum !== null && source !== '__proto__') fields[source] = datum
  }
  return fields
}

function datumAt(buffer: ColumnBuffer | undefined, index: number): Datum {
  if (buffer?.lostIndex === index) return LOST
  if (!buffer || !bitAt(buffer.validity, index)) return null
  const { column, children, offsets } = buffer
  if (typeof column.type === 'string') return primitiveAt(buffer, index)
  if (column.type.kind === 'struct') return fieldsAt(children, index)
  const elements: number[] = []
  for (let at = offsets[index] ?? 0; at < (offsets[index + 1] ?? 0); at++) elements.push(at)
  const [first, second] = children
  if (column.type.kind === 'list') return elements.map((at) => datumAt(first, at))
  return new Map(elements.map((at) => [datumAt(first, at), datumAt(second, at)]))
}

function primitiveAt({ column, values, offsets, width }: ColumnBuffer, index: number): Datum {
  const { type } = column
  const at = index * width
  switch (type) {
    case 'boolean':
      return bitAt(values, index)
    case 'int':
      return values.readInt32LE(at)
    case 'long':
      return values.readBigInt64LE(at)
    case 'float':
      return values.readFloatLE(at)
    case 'double':
      return values.readDoubleLE(at)
    case 'date':
      return new Moment('date', BigInt(values.readInt32LE(at)) * DAY_MICROS)
    case 'time':
      return new Moment('time', values.readBigInt64LE(at))
    case 'timestamp':
    case 'timestamptz':
      return new Moment('timestamp', values.readBigInt64LE(at))
    case 'string':
      return values.toString('utf8', offsets[index], offsets[index + 1])
    case 'uuid':
      return uuidText(values, at)
    case 'binary':
      // The next value overwrites the buffer.
      return Buffer.from(values.subarray(offsets[index], offsets[index + 1]))
  }
  const scale = (typeof type === 'string' && decimalOf(type)?.scale) || 0
  const unscaled = (values.readBigInt64LE(at + 8) << 64n) | values.readBigUInt64LE(at)
  return new Digits(decimalText({ unscaled, scale }))
}

function bitAt(bits: Uint8Array, index: number): boolean {
  return ((bits[index >> 3] ?? 0) & (1 << (index & 7))) !== 0
}
