// What records become in a real sandbox.
import avro from 'avsc'
import { beforeAll, expect, test } from 'vitest'
import type { Resolution } from '../../../plugins/formats/service.ts'
import type { Sandbox } from '../../../plugins/sql/engine/sandbox.ts'
import { decodeInto } from '../../../plugins/sql/input/decode.ts'
import type { SchemaNeeds } from '../../../plugins/sql/input/needs.ts'
import { avroSchemaOf } from '../../../plugins/sql/output/avro-schema.ts'
import { encodeOutput } from '../../../plugins/sql/output/encode.ts'
import type { OutputNeeds } from '../../../plugins/sql/output/needs.ts'
import type { Topic } from '../../../plugins/topics/service.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { NewRecord } from '../../../schemas/kafka/records.ts'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import { startSandbox } from '../../support/sandbox.ts'
import { type Bytes, declared, partitionOf, record, zipped } from './input-rig.ts'
import { COLUMNS, fillOutput, outputOf, TWO_ROWS } from './output-rows.ts'

const DOWN = 503
const CENTS = { type: 'bytes', logicalType: 'decimal', precision: 2, scale: 2 } as const
const SCHEMAS = new Map<unknown, avro.Schema>([
  [3, { type: 'record', name: 'K', fields: [{ name: 'ID', type: 'int' }] }],
  [9, 'long'],
  [
    10,
    {
      type: 'record',
      name: 'P',
      fields: [
        { name: 'x', type: CENTS },
        { name: 'y', type: CENTS },
      ],
    },
  ],
])
const topic = { id: 'id', name: 't', partitions: 2, settings: {}, defaults: {} } as Topic
const needs: SchemaNeeds = {
  topics: { byName: () => topic },
  formats: {
    topicSchema: async () => undefined,
    latest: async () => ({ kind: 'no-registry' }),
    async resolve(id): Promise<Resolution> {
      if (id === DOWN) throw new IcebridgeError('unavailable', 'The registry is down.')
      if (!SCHEMAS.has(id)) return { kind: 'unknown', reason: `There is no schema ${id}.` }
      return {
        kind: 'found',
        schema: { type: 'AVRO', text: JSON.stringify(SCHEMAS.get(id)), references: [] },
      }
    },
  },
}

let sandbox: Sandbox
beforeAll(async () => {
  sandbox = await startSandbox()
})

function framed(id: number, value: unknown): Buffer {
  const prefix = Buffer.alloc(5)
  prefix.writeInt32BE(id, 1)
  return Buffer.concat([prefix, avro.Type.forSchema(SCHEMAS.get(id) ?? 'int').toBuffer(value)])
}

/** For each record, its error or else the expression as text. */
async function seen(statement: string, records: NewRecord[], expression = 'x'): Promise<unknown[]> {
  await sandbox.run('DROP TABLE IF EXISTS t')
  await decodeInto(sandbox, needs, declared(statement), [partitionOf([zipped(records)])], 't')
  const rows = await sandbox.rows<{ text: unknown }>(
    `SELECT coalesce(_kafka_error, (${expression})::VARCHAR) AS text FROM t ORDER BY _kafka_offset`,
  )
  return rows.map(({ text }) => text)
}

const MISFIT = expect.stringMatching(/^The value's field x.* does not fit /)

test.for<[type: string, ...[json: string, expected: unknown][]]>([
  [
    'BIGINT',
    ['9223372036854775807', '9223372036854775807'],
    ['9223372036854775808', MISFIT],
    ['1.5', MISFIT],
    ['1.0000000000000000001', MISFIT],
    ['1e3', '1000'],
    ['"7"', '7'],
    ['""', MISFIT],
    ['true', MISFIT],
    ['null', null],
  ],
  ['TINYINT', ['-128', '-128'], ['128', MISFIT]],
  [
    'DECIMAL(20, 2)',
    ['123456789012345678.91', '123456789012345678.91'],
    ['-0.5', '-0.50'],
    ['0.001', MISFIT],
    ['1e18', MISFIT],
  ],
  [
    'DOUBLE',
    ['0.30000000000000004', '0.30000000000000004'],
    ['"-Infinity"', '-inf'],
    ['1e999', MISFIT],
    ['"a"', MISFIT],
  ],
  ['FLOAT', ['1e39', MISFIT]],
  ['BOOLEAN', ['false', 'false'], ['1', MISFIT]],
  [
    'VARCHAR',
    ['"a\\u0000b"', 'a\0b'],
    ['"\\ud800"', '\ufffd'],
    ['{"a":[12345678901234567890]}', '{"a":[12345678901234567890]}'],
  ],
  ['BYTES', ['"YQ=="', 'a'], ['"a b!"', MISFIT]],
  [
    'TIMESTAMP',
    ['1500', '1970-01-01 00:00:01.5'],
    ['"2024-03-01T01:00:00.123456789+02:00"', '2024-02-29 23:00:00.123456'],
    ['"2024-03-01 01:02"', '2024-03-01 01:02:00'],
    ['"2023-02-29"', MISFIT],
    ['1e17', MISFIT],
  ],
  ['DATE', ['"2024-02-29"', '2024-02-29'], ['"2024-02-29T01:00:00"', MISFIT]],
  [
    'ARRAY<STRUCT<a INTEGER>>',
    ['[{"A":1,"a":2},{"A":3},{},null]', "[{'a': 2}, {'a': 3}, {'a': NULL}, NULL]"],
    ['[1]', MISFIT],
    ['{}', MISFIT],
  ],
  [
    'STRUCT<constructor ARRAY<INTEGER>>',
    ['{}', "{'constructor': NULL}"],
    ['null', null],
    ['{"constructor":[1]}', "{'constructor': [1]}"],
  ],
  ['MAP<INTEGER, BIGINT>', ['{"1":1,"01":2}', '{1=2}'], ['{"a":1}', MISFIT]],
])('%s takes what fits it exactly', async ([type, ...cases]) => {
  const records = cases.map(([json]) => record(`{"X":${json},"extra":1}`))
  expect(await seen(`CREATE STREAM t (x ${type})`, records)).toEqual(cases.map(([, text]) => text))
})

test('a bad value is one row with its bytes, and its neighbours are unharmed', async () => {
  const deep = `{"x":${'['.repeat(100_000)}${']'.repeat(100_000)}}`
  const values: Bytes[] = ['{"x":', '', '[1]', 'null', Buffer.from('ff', 'hex'), deep, framed(4, 1)]
  const records = [...values, '\ufeff {"x":"ok"}\r\n', '{}', null].map((value) =>
    record(value, 'k'),
  )
  expect(
    await seen('CREATE STREAM t (x VARCHAR)', records, `coalesce(x, '-') || _kafka_tombstone`),
  ).toEqual([
    expect.stringMatching(/^The value is not JSON/),
    expect.stringMatching(/^The value is not JSON/),
    'The value is not an object.',
    'The value is not an object.',
    'The value is not UTF-8.',
    expect.stringMatching(/^The value cannot be read/),
    'The value cannot be read: There is no schema 4.',
    'okfalse',
    '-false',
    '-true',
  ])
  const raw = 'SELECT decode(_kafka_key || _kafka_value) AS raw FROM t WHERE _kafka_offset = 0'
  expect(await sandbox.rows(raw)).toEqual([{ raw: 'k{"x":' }])
})

test('event time comes from the record or the column, and must be plausible', async () => {
  const absurd = expect.stringMatching(/no event time/)
  const stamped = [record('{}'), record('{}', null, -1n)]
  expect(await seen('CREATE STREAM t (x BIGINT)', stamped, '_event_ms')).toEqual(['5', absurd])
  for (const [type, json] of [
    ['BIGINT', '2000'],
    ['TIMESTAMP_LTZ', '2000'],
    ['TIMESTAMP', '"1970-01-01T00:00:02Z"'],
  ]) {
    const statement = `CREATE CHANGELOG t (k VARCHAR, x ${type}, PRIMARY KEY (k)) WITH ('timestamp'='x')`
    const records = [`{"x":${json}}`, '{}', '{"x":-1}', null].map((value) => record(value, 'k'))
    expect(await seen(statement, records, '_event_ms')).toEqual(['2000', absurd, absurd, '5'])
  }
})

test.for<[options: string, ...keys: Bytes[]]>([
  [`'key.format'='json', 'key.type'='STRUCT<x BIGINT>'`, '{"X":7,"y":1}', '7'],
  [`'key.format'='primitive', 'key.type'='INTEGER'`, Buffer.from('00000007', 'hex')],
  [`'key.format'='avro'`, framed(3, { ID: 7 }), framed(9, 7)],
  [`'topic'='t'`, '7', '{"x":7}', framed(9, 7), Buffer.from('0000000000000007', 'hex')],
])('a tombstone names its row under %s', async ([options, ...keys]) => {
  const statement = `CREATE CHANGELOG t (x BIGINT, PRIMARY KEY (x)) WITH (${options})`
  const records = [
    record('{"x":1}', 'ignored'),
    record('{}'),
    ...keys.map((key) => record(null, key)),
  ]
  const lacking = 'The key and the value both lack x, which is in the primary key.'
  expect(await seen(statement, records)).toEqual(['1', lacking, ...keys.map(() => '7')])
})

test("a stream's key fills what its value lacks", async () => {
  const statement = `CREATE STREAM t (x INTEGER) WITH ('key.type'='STRUCT<x INTEGER>')`
  const records = [record('{"x":1}', '{"x":2}'), record('{}', '{"x":2}'), record('{}')]
  expect(await seen(statement, records)).toEqual(['1', '2', null])
})

test('a value that breaks its own schema is an error only where it is read', async () => {
  const [fine, large] = [Buffer.of(99), Buffer.of(100)]
  const values = [
    { x: large, y: fine },
    { x: fine, y: large },
  ]
  const records = values.map((value) => record(framed(10, value)))
  expect(await seen('CREATE STREAM t (x DECIMAL(9, 3))', records)).toEqual([
    "The value's field x is out of the range that its schema gives it.",
    '0.990',
  ])
})

test('a registry that is down rejects no row', async () => {
  const decoding = seen('CREATE STREAM t (x INTEGER)', [record(framed(DOWN, 1))])
  await expect(decoding).rejects.toMatchObject({ kind: 'unavailable' })
})

test('bounded calls decode each wanted record once', async () => {
  const relation = declared('CREATE STREAM t (x VARCHAR)')
  const five = Array.from({ length: 5 }, () => record(`{"x":"${'a'.repeat(1000)}"}`))
  let rest = [partitionOf([zipped(five), zipped(five, 5n)], 0, 3n), partitionOf([zipped(five)], 1)]
  const counts: number[] = []
  while (rest.length > 0) {
    const decoded = await decodeInto(sandbox, needs, relation, rest, 'bounded', 5000)
    counts.push(decoded.rowCount)
    rest = [...decoded.rest]
  }
  expect(counts).toEqual([5, 5, 2])
  const places = `SELECT string_agg(_kafka_partition || ':' || _kafka_offset, ' '
    ORDER BY _kafka_partition, _kafka_offset) AS list FROM bounded`
  expect(await sandbox.rows(places)).toEqual([
    { list: '0:3 0:4 0:5 0:6 0:7 0:8 0:9 1:0 1:1 1:2 1:3 1:4' },
  ])
})

test.for(['stream', 'table'] as const)('every type survives a derived %s', async (kind) => {
  const relation = outputOf(kind, 'id')
  await fillOutput(sandbox, TWO_ROWS)
  const outputNeeds = { topics: { byId: () => topic } } as unknown as OutputNeeds
  const batches = await encodeOutput(sandbox, outputNeeds, relation)
  const schema = { type: 'AVRO', text: avroSchemaOf(COLUMNS), references: [] }
  const topicSchema = async () => (kind === 'table' ? { id: -1, schema } : undefined)
  await decodeInto(
    sandbox,
    { ...needs, formats: { ...needs.formats, topicSchema } },
    { ...relation, valueEncoding: kind === 'table' ? 'registry' : 'json', timestamp: undefined },
    batches.map(({ bytes, partition }) => partitionOf([bytes], partition)),
    `${kind}_again`,
  )
  const texts = COLUMNS.map(({ name }) => `${quoteName(name)}::VARCHAR`)
  const rowsOf = (table: string, error: string): Promise<unknown[]> =>
    sandbox.rows(`SELECT ${texts}, ${error} AS error, _event_ms FROM ${table} ORDER BY _event_ms`)
  expect(await rowsOf(`${kind}_again`, '_kafka_error')).toEqual(await rowsOf('output', 'NULL'))
})
