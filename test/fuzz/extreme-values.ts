// Schemas and values that are as deep, as wide or as repetitive as a few bytes can make them.
import type { WriterSchema } from '../../schemas/values/format.ts'
import { descriptors } from '../../schemas/values/protobuf/library.ts'
import { record } from '../unit/avro/reference.ts'
import { schemaOf } from './round-trip.ts'

type Extreme = () => [schema: WriterSchema, value: Buffer]

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index))
const named = (count: number, make: (index: number) => unknown): Record<string, unknown> =>
  Object.fromEntries(times(count, (index) => [`f${index.toString(36)}`, make(index)]))
const nested = (open: string, core: string, close: string, depth: number): string =>
  open.repeat(depth) + core + close.repeat(depth)

function varint(value: number): Buffer {
  if (value < 128) return Buffer.of(value)
  return Buffer.concat([Buffer.of((value % 128) + 128), varint(Math.floor(value / 128))])
}

const NOTHING = Buffer.alloc(0)
const arrayOf = (items: unknown): object => ({ type: 'array', items })
const block = (count: number): Buffer => Buffer.concat([varint(2 * count), Buffer.of(0)])
const avro = (schema: unknown, value: Buffer = NOTHING): ReturnType<Extreme> => [
  schemaOf('AVRO', schema),
  value,
]
const protobuf = (text: string, body: Buffer = NOTHING): ReturnType<Extreme> => [
  schemaOf('PROTOBUF', `syntax = "proto3"; ${text}`),
  Buffer.concat([Buffer.of(0), body]),
]
const json = (schema: unknown, value = '{}'): ReturnType<Extreme> => [
  schemaOf('JSON', schema),
  Buffer.from(value),
]

/** Each record holds the one before it twice. */
function doubling(levels: number): object {
  if (levels === 0) return record('R0', { a: 'null' })
  return record(`R${levels}`, { a: doubling(levels - 1), b: `R${levels - 1}` })
}

/** Field 1 within field 1, this many times. */
function nestedMessages(depth: number): Buffer {
  const heads: Buffer[] = []
  for (let sizeBytes = 0; heads.length < depth; ) {
    const head = Buffer.concat([Buffer.of(10), varint(sizeBytes)])
    heads.push(head)
    sizeBytes += head.length
  }
  return Buffer.concat(heads.reverse())
}

const protobufFields = (count: number, type: string): string =>
  times(count, (index) => `${type} f${index} = ${20_000 + index};`).join(' ')
const usedOften = (shared: object): object => ({
  properties: named(10_000, () => ({ $ref: '#/$defs/shared' })),
  $defs: { shared },
})

function descriptor(file: object): ReturnType<Extreme> {
  const type = descriptors().FileDescriptorProto
  const bytes = Buffer.from(type.encode(type.fromObject(file)).finish())
  return [schemaOf('PROTOBUF', bytes.toString('base64')), Buffer.of(0)]
}

/** Each level has 900 parts that declare the next. */
function crowded(levels: number, core: object): object {
  if (levels === 0) return core
  const allOf = times(900, () => ({ properties: { a: true } }))
  return { allOf, properties: { a: crowded(levels - 1, core) } }
}

const LONG_NAME = 'n'.repeat(1e6)

export const EXTREMES: Readonly<Record<string, Extreme>> = {
  'Avro: 2^50 nulls': () => avro(arrayOf('null'), block(2 ** 50)),
  'Avro: 2^30 empty records': () => avro(arrayOf(record('E', {})), block(2 ** 30)),
  'Avro: 2^30 fixeds of no bytes': () =>
    avro(arrayOf({ type: 'fixed', name: 'F', size: 0 }), block(2 ** 30)),
  'Avro: many arrays of many nulls': () =>
    avro(
      arrayOf(arrayOf('null')),
      Buffer.concat([varint(100_000), ...times(50_000, () => block(8000)), Buffer.of(0)]),
    ),
  'Avro: a record that always holds itself': () => avro(record('R', { a: 'R', b: 'R' })),
  'Avro: a type that doubles 60 times': () => avro(doubling(60)),
  'Avro: a list of 100,000 links': () =>
    avro(record('R', { next: ['null', 'R'] }), Buffer.concat([Buffer.alloc(1e5, 2), Buffer.of(0)])),
  'Avro: a list of 499 links': () =>
    avro(record('R', { next: ['null', 'R'] }), Buffer.concat([Buffer.alloc(499, 2), Buffer.of(0)])),
  'Avro: a schema 100,000 deep': () => avro(nested('{"type":"array","items":', '"int"', '}', 1e5)),
  'Avro: 50,000 fields': () =>
    avro(
      record(
        'R',
        named(50_000, () => 'int'),
      ),
      Buffer.alloc(50_000),
    ),
  'Avro: 20,000 branches': () =>
    avro(
      times(20_000, (index) => ({ type: 'fixed', name: `F${index}`, size: 0 })),
      Buffer.of(0),
    ),
  'Avro: a fixed of 2 GiB': () => avro({ type: 'fixed', name: 'F', size: 2 ** 31 - 1 }),
  'Avro: a decimal of 1 MB': () =>
    avro(
      { type: 'bytes', logicalType: 'decimal', precision: 2e9, scale: 2e9 },
      Buffer.concat([varint(2e6), Buffer.alloc(1e6, 7)]),
    ),
  'Avro: a long symbol, many times': () =>
    avro(
      arrayOf({ type: 'enum', name: 'E', symbols: ['s'.repeat(1e6)] }),
      Buffer.concat([varint(2e5), Buffer.alloc(1e5 + 1)]),
    ),
  'Avro: many types in a long namespace': () =>
    avro(
      record(
        `${LONG_NAME}.R`,
        named(20_000, (at) => record(`E${at}`, {})),
      ),
    ),
  'Protobuf: many types in a long package': () =>
    protobuf(`package ${LONG_NAME}; ${times(20_000, (at) => `message M${at} {}`).join('')}`),
  'Protobuf: a descriptor whose package has 100,000 parts': () =>
    descriptor({
      package: `${'p.'.repeat(1e5)}p`,
      messageType: [{ name: 'M', field: [{ name: 'a', number: 1, typeName: 'Absent' }] }],
    }),
  'Protobuf: a value 100,000 deep': () => protobuf('message M { M m = 1; }', nestedMessages(1e5)),
  'Protobuf: a value 499 deep': () => protobuf('message M { M m = 1; }', nestedMessages(499)),
  'Protobuf: 500,000 unknown groups in each other': () =>
    protobuf('message M {}', Buffer.concat([Buffer.alloc(5e5, 11), Buffer.alloc(5e5, 12)])),
  'Protobuf: 500,000 empty messages of 1,000 fields': () =>
    protobuf(
      `message M { repeated W w = 1; } message W { ${protobufFields(1000, 'int32')} }`,
      Buffer.alloc(1e6, Buffer.of(10, 0)),
    ),
  'Protobuf: a message merged 500,000 times': () =>
    protobuf('message M { M m = 1; }', Buffer.alloc(1e6, Buffer.of(10, 0))),
  'Protobuf: a type that doubles 60 times': () =>
    protobuf(
      times(61, (at) => `message M${at} { ${protobufFields(2, `M${(at + 1) % 61}`)} }`).join(''),
    ),
  'Protobuf: a schema 50,000 deep': () => protobuf(nested('message M {', '', '}', 50_000)),
  'Protobuf: 20,000 fields': () => protobuf(`message M { ${protobufFields(20_000, 'int32')} }`),
  'Protobuf: 20,000 messages': () => protobuf(times(20_000, (at) => `message M${at} {}`).join('')),
  'Protobuf: a package of 2,000 parts': () =>
    protobuf(
      `package ${'p.'.repeat(2000)}p; message M { ${protobufFields(1000, 'google.protobuf.Timestamp')} }`,
    ),
  'JSON: arrays 500,000 deep': () => json({}, nested('[', '', ']', 5e5)),
  'JSON: objects 255 deep': () => json({}, nested('{"a":', '1', '}', 255)),
  'JSON: 100,000 keys': () => json({}, JSON.stringify(named(1e5, () => 1))),
  'JSON: one key 100,000 times': () => json({}, `{${'"a":1,'.repeat(1e5)}"a":1}`),
  'JSON: a number of a million digits': () => json({}, `{"a":0.${'0'.repeat(1e6)}1}`),
  'JSON: 300,000 empty objects of 250 fields': () =>
    json({}, `{"a":[${JSON.stringify(named(250, () => 1))}${',{}'.repeat(3e5)}]}`),
  'JSON: a schema 100,000 deep': () => json(nested('{"items":', '{}', '}', 1e5)),
  'JSON: a schema that doubles 60 times': () =>
    json({
      $ref: '#/$defs/0',
      $defs: times(60, (at) => ({ properties: named(4, () => ({ $ref: `#/$defs/${at + 1}` })) })),
    }),
  'JSON: a wide object, used often': () =>
    json(usedOften({ properties: named(10_000, () => true) })),
  'JSON: many anchors under a long id': () =>
    json({ $id: `${LONG_NAME}/`, $defs: times(20_000, (at) => ({ $id: `${at}`, $anchor: 'a' })) }),
  'JSON: a long reference, used often': () => json(usedOften({ $ref: `#${'/a'.repeat(5e5)}` })),
  'JSON: a wide object within many parts': () =>
    json(crowded(13, { properties: named(2e5, () => true) })),
  'JSON: a long enum, used often': () => json(usedOften({ enum: times(1e5, (index) => index) })),
  'JSON: a long allOf, used often': () => json(usedOften({ allOf: times(1e5, () => true) })),
}
