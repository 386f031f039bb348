// Values with no prefix, typed by a schema that their topic names in a file or a subject.
import { mkdir, rm, symlink, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { expect, test, vi } from 'vitest'
import formats from '../../../plugins/formats/plugin.ts'
import parquetPlugin from '../../../plugins/parquet/plugin.ts'
import { Parquet } from '../../../plugins/parquet/service.ts'
import storage from '../../../plugins/storage/plugin.ts'
import topicsPlugin from '../../../plugins/topics/plugin.ts'
import { Topics } from '../../../plugins/topics/service.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'
import { boot } from '../../support/boot.ts'
import { scratchFolder } from '../../support/cleanup.ts'
import { startRegistry } from '../../support/registry.ts'
import { outline } from '../columns/table.ts'
import { record, serializer, TOPIC } from '../parquet/harness.ts'

vi.setConfig({ testTimeout: 600_000 })

const ORDER = record({ id: 'long', note: 'string' })
const FILES = {
  'schemas/order.avsc': `\ufeff${JSON.stringify(ORDER, null, 2).replaceAll('\n', '\r\n')}`,
  'schemas/WIDE.AVSC': Buffer.from(`\ufeff${JSON.stringify(ORDER)}`, 'utf16le'),
  'schemas/doomed.avsc': JSON.stringify(ORDER),
  'schemas/broken.avsc': '{"type": "record"',
  'schemas/shop/order.proto': [
    '\ufeffsyntax = "proto3"; package shop;',
    'import "shop/money.proto"; import "google/protobuf/timestamp.proto";',
    'message Refund { string reason = 1 [(rules) = { any: [{ in: ["a"] }], [shop.more]: <a: 1> }]; }',
    'message Order { Money price = 1; google.protobuf.Timestamp at = 2; }',
  ].join('\r\n'),
  'schemas/shop/money.proto': 'syntax = "proto3"; package shop; message Money { int64 cents = 1; }',
  'schemas/broken.proto': 'message {',
  'schemas/reaching.proto': 'import "../secret.proto"; message A { optional Secret a = 1; }',
  'secret.proto': 'message Secret { optional int32 a = 1; }',
  'schemas-too/order.avsc': JSON.stringify(ORDER),
}

const root = await scratchFolder('schemas')
for (const [name, content] of Object.entries(FILES)) {
  await mkdir(dirname(join(root, name)), { recursive: true })
  await writeFile(join(root, name), content)
}
await symlink(join(root, 'secret.proto'), join(root, 'schemas/link.proto'))
const registry = await startRegistry()
registry.register('orders', { schema: JSON.stringify(ORDER) })
registry.register('orders', { schema: JSON.stringify(record({ sum: 'double' })) })
const { get } = await boot([storage, topicsPlugin, formats, parquetPlugin], {
  'schema.files.dir': join(root, 'schemas'),
  'schema.registry.url': registry.url,
})
const [topics, parquet] = [get(Topics), get(Parquet)]

const named = (settings: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(settings).map(([key, text]) => [`value.schema.${key}`, text]))

/** The id 0 makes a value start as a registry's prefix does. */
const AVRO = [0, 7].map((id) => serializer(0, ORDER)({ id, note: 'a note' }).subarray(5))
const AVRO_COLUMNS = ['id: long', 'note: string']
const HEADERS = [{ key: Buffer.from('__value_schema_id'), value: Buffer.of(0, 0, 0, 0, 2) }]
const batchOf = (values: Buffer[]): Buffer =>
  encodeRecords(values.map((value) => ({ timestamp: 1n, value, headers: HEADERS })))

let topicCount = 0

async function write(settings: Record<string, string>, values: Buffer[]) {
  const topic = { ...TOPIC, id: `topic-${topicCount++}`, settings: named(settings) }
  const { file, spans } = await parquet.write(topic, [{ partition: 0, batches: batchOf(values) }])
  const { columns } = await parquet.columns(topic.id)
  const originals = (await parquet.metrics(file)).columns.find(({ fieldId }) => fieldId === 8)
  return {
    columns: outline(columns.filter(({ name }) => !name.startsWith('_kafka_'))),
    originals: values.length - Number(originals?.nullCount),
    replay: () => parquet.replay({ ...spans[0], kind: 'parquet', objectKey: file.key }),
  }
}

test.each([
  [{ file: 'order.avsc' }, AVRO, AVRO_COLUMNS],
  [{ file: 'WIDE.AVSC' }, AVRO, AVRO_COLUMNS],
  [{ subject: 'orders', version: '1' }, AVRO, AVRO_COLUMNS],
  [{ subject: 'orders' }, [Buffer.alloc(8)], ['sum: double']],
  [
    { file: 'shop/order.proto', message: 'shop.Order' },
    [Buffer.from('0a020805', 'hex'), Buffer.alloc(0)],
    ['price: struct<cents: long>', 'at: timestamptz'],
  ],
])('%j gives typed columns, and the bytes back', async (settings, values, columns) => {
  await topics.check('orders', named(settings))
  const written = await write(settings, values)
  expect(written).toMatchObject({ columns, originals: 0 })
  expect(await written.replay()).toEqual(batchOf(values))
})

test('replay needs no file, and a value that does not fit is kept', async () => {
  const values = [...AVRO, Buffer.of(2, 100)]
  const { originals, replay } = await write({ file: 'doomed.avsc' }, values)
  await rm(join(root, 'schemas/doomed.avsc'))
  expect([originals, await replay()]).toEqual([1, batchOf(values)])
})

test('a file that has gone makes records wait, and blocks no other setting', async () => {
  const settings = named({ file: 'gone.avsc' })
  await topics.create({ ...TOPIC, name: 'waiting', settings })
  await topics.check('waiting', { ...settings, 'retention.ms': '5' })
  await expect(write({ file: 'gone.avsc' }, AVRO)).rejects.toMatchObject({ kind: 'unavailable' })
})

test.each([
  [{ file: 'absent.avsc' }, /is not in schema.files.dir/],
  [{ file: '../secret.proto' }, /is not in schema.files.dir/],
  [{ file: join(root, 'schemas-too/order.avsc') }, /is not in schema.files.dir/],
  [{ file: 'link.proto' }, /is not in schema.files.dir/],
  [{ file: 'reaching.proto' }, /Secret is not defined/],
  [{ file: 'order.txt' }, /must end in/],
  [{ file: 'broken.avsc' }, /Avro schema cannot be used/],
  [{ file: 'broken.proto' }, /is not Protobuf/],
  [{ file: 'shop/order.proto', message: 'Offer' }, /no message Offer/],
  [{ file: 'order.avsc', message: 'Order' }, /is for Protobuf/],
  [{ file: 'order.avsc', subject: 'orders' }, /not both/],
  [{ subject: 'offers' }, /subject offers cannot be used/],
  [{ subject: 'orders', version: '3' }, /Version 3 of/],
  [{ message: 'Order' }, /needs value.schema.file/],
])('%j is refused when it is set', async (settings, message) => {
  const refusal = { kind: 'invalid', message: expect.stringMatching(message) }
  await expect(topics.check('orders', named(settings))).rejects.toMatchObject(refusal)
})

test('a worker with no folder reads no file', async () => {
  const plain = (await boot([topicsPlugin, formats])).get(Topics)
  const settings = named({ file: join(root, 'schemas/order.avsc') })
  await expect(plain.check('orders', settings)).rejects.toThrow(/needs .* schema.files.dir/)
})
