// What a query's rows become, as read by JSON.parse and by avsc.
import avro from 'avsc'
import { beforeAll, expect, test } from 'vitest'
import type { Sandbox } from '../../../plugins/sql/engine/sandbox.ts'
import { avroSchemaOf } from '../../../plugins/sql/output/avro-schema.ts'
import type { OutputBatch } from '../../../plugins/sql/output/commit.ts'
import { encodeOutput, encodeRejects } from '../../../plugins/sql/output/encode.ts'
import type { OutputNeeds } from '../../../plugins/sql/output/needs.ts'
import { REJECTED_ROWS } from '../../../plugins/sql/output/rejects.ts'
import { decodeRecords } from '../../../schemas/kafka/records.ts'
import { validateBatch } from '../../../schemas/kafka/validate-batch.ts'
import { parseType } from '../../../schemas/sql/parse-type.ts'
import type { SqlColumn } from '../../../schemas/sql/types.ts'
import { startSandbox } from '../../support/sandbox.ts'
import { COLUMNS, fillOutput, outputOf, TWO_ROWS } from './output-rows.ts'

const MAX_BATCH_BYTES = 2000
const settings = { 'max.message.bytes': `${MAX_BATCH_BYTES}`, 'value.schema.avro': '{}' }
const topic = { id: 'id', name: 'out', partitions: 2, settings, defaults: {}, deleted: false }
const needs = { topics: { byId: () => topic, byName: () => topic } } as unknown as OutputNeeds
const long = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: () => Buffer.alloc(8),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: () => 0,
})

let sandbox: Sandbox
beforeAll(async () => {
  sandbox = await startSandbox()
})

function valuesOf(batches: readonly OutputBatch[]): Buffer[] {
  return batches.flatMap(({ bytes }) => decodeRecords(bytes).map(({ value }) => value as Buffer))
}

function avroRows(batches: readonly OutputBatch[], columns: readonly SqlColumn[]): object[] {
  const schema = JSON.parse(avroSchemaOf(columns))
  const type = avro.Type.forSchema(schema, { registry: { long }, wrapUnions: false })
  return valuesOf(batches).map((value) => type.fromBuffer(value))
}

async function spell(type: string, value: string): Promise<string> {
  const columns = [{ name: 'x', type: parseType(type) }]
  await fillOutput(sandbox, `SELECT ${value}, 0, 0, NULL, 0`, columns)
  return String(valuesOf(await encodeOutput(sandbox, needs, outputOf('stream', 'id', columns)))[0])
}

test("a stream's values are JSON with every digit", async () => {
  await fillOutput(sandbox, TWO_ROWS)
  const batches = await encodeOutput(sandbox, needs, outputOf('stream', 'id'))
  const [full = '', empty = ''] = valuesOf(batches).map(String)
  expect(full).toContain('"big":9223372036854775807,')
  expect(full).toContain('"money":-123456789012345678901234567890123456.78,"share":-0.50,')
  expect(JSON.parse(full)).toMatchObject({
    flag: true,
    tiny: -128,
    single: 1.5,
    wide: 0.1,
    'it\'s "odd"': '\ufeffé"\\\n',
    raw: 'AP8=',
    id: '123e4567-e89b-12d3-a456-426614174000',
    day: '1969-12-31',
    clock: '01:02:03.000004',
    local: '2024-01-02T03:04:05.123456',
    instant: '1970-01-01T00:00:01.000000Z',
    grid: [[1, null], [], null],
    counts: { 1: 'a', 2: null },
    place: { town: null, 'post code': 'YQ==' },
  })
  expect(Object.values(JSON.parse(empty))).toEqual(COLUMNS.map(() => null))
  expect(batches.flatMap(({ bytes }) => decodeRecords(bytes))).toMatchObject([
    { key: Buffer.from('k'), timestamp: 1000n },
    { key: null, timestamp: 2000n },
  ])
})

test.each([
  [
    'ARRAY<DOUBLE>',
    `['nan', 'inf', '-inf', '1e300']::DOUBLE[]`,
    ['NaN', 'Infinity', '-Infinity', 1e300],
  ],
  ['TIMESTAMP_LTZ', `'infinity'`, 'infinity'],
  ['MAP<VARCHAR, INTEGER>', 'MAP {}', {}],
  ['ARRAY<STRUCT<a DATE>>', `[{a: DATE '2024-02-29'}, NULL]`, [{ a: '2024-02-29' }, null]],
])('the %s %s is valid JSON', async (type, value, expected) => {
  expect(JSON.parse(await spell(type, value))).toEqual({ x: expected })
})

test("a table's values are Avro that a strict reader accepts", async () => {
  await fillOutput(sandbox, TWO_ROWS)
  const batches = await encodeOutput(sandbox, needs, outputOf('table', 'id'))
  const [full, empty = {}] = avroRows(batches, COLUMNS)
  const money = BigInt.asUintN(128, -12345678901234567890123456789012345678n)
  expect(full).toEqual({
    flag: true,
    tiny: -128,
    whole: -(2 ** 31),
    big: 2n ** 63n - 1n,
    single: 1.5,
    wide: 0.1,
    money: Buffer.from(money.toString(16), 'hex'),
    share: Buffer.from([-50]),
    _it_s__odd_: '\ufeffé"\\\n',
    raw: Buffer.from([0, 255]),
    id: '123e4567-e89b-12d3-a456-426614174000',
    day: -1,
    clock: 3_723_000_004,
    local: 1_704_164_645_123_456,
    instant: 1_000_000,
    grid: [[1, null], [], null],
    counts: { 1: 'a', 2: null },
    place: { town: null, _post_code: Buffer.from('a') },
  })
  expect(Object.values(empty)).toEqual(COLUMNS.map(() => null))
})

test.each(['a.b', '_file'])('a table cannot have the column %s', (name) => {
  expect(() => avroSchemaOf([{ name, type: { kind: 'BIGINT' } }])).toThrow(`named "${name}"`)
})

test('batches are valid, bounded and in order, and a row too large for one is rejected', async () => {
  const columns = [{ name: 'x', type: parseType('VARCHAR') }]
  const rows = `SELECT CASE WHEN n = 4 THEN repeat('é', 70000) ELSE n::VARCHAR END, n % 4, n, NULL, n
    FROM range(4999, -1, -1) AS numbers(n)`
  await fillOutput(sandbox, rows, columns)
  const batches = await encodeOutput(sandbox, needs, outputOf('stream', 'id', columns))
  const rules = { nowMs: 0n, maxBatchBytes: MAX_BATCH_BYTES }
  expect(batches.filter(({ bytes }) => !validateBatch(bytes, rules).ok)).toEqual([])
  const from = (first: number): number[] => Array.from({ length: 1250 }, (_, n) => first + 4 * n)
  const written = (partition: number): number[] =>
    valuesOf(batches.filter((batch) => batch.partition === partition)).map((value) =>
      Number(JSON.parse(String(value)).x),
    )
  expect(written(0)).toEqual([...from(0), ...from(2)].filter((n) => n !== 4))
  expect(written(1)).toEqual([...from(1), ...from(3)])
  expect(avroRows(await encodeRejects(sandbox, needs, 'out'), REJECTED_ROWS.columns)).toMatchObject(
    [{ query: 'out', reason: 'failed', offset: 4n, event_time: 4000, truncated: true }],
  )
})

test('a rejected value is cut and marked, and a time that no engine shows is left out', async () => {
  await fillOutput(sandbox, TWO_ROWS)
  expect(await encodeRejects(sandbox, needs, 'out')).toEqual([])
  await sandbox.run(`INSERT INTO rejects VALUES
    ('unparseable', 'no', 'in', 0, 1, 9000000000000000000, NULL, encode(repeat('x', 2000000)), NULL),
    ('late', NULL, 'in', 0, 2, 5, 'k', 'v', '{}')`)
  const rows = avroRows(await encodeRejects(sandbox, needs, "it's"), REJECTED_ROWS.columns)
  expect(rows).toMatchObject([
    { query: "it's", event_time: null, value: { length: 256 * 1024 }, truncated: true },
    { reason: 'late', key: Buffer.from('k'), value: Buffer.from('v'), row: '{}', truncated: false },
  ])
})
