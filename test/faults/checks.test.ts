// Data checks on a standalone worker: flagged in the table, counted once, and unseen by consumers.
import { Kafka, logLevel, type Message } from 'kafkajs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { addRowFaults, rowFaultsReporter } from '../../plugins/offset-map/row-faults.ts'
import { migrations } from '../../plugins/offset-map/tables.ts'
import { readTopic } from '../drivers/consumer.ts'
import { DIALECTS, freshDatabase } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { lacks } from '../support/needs.ts'
import { startRegistry } from '../support/registry.ts'
import { sqlClient } from '../support/sql.ts'
import { readTable } from '../support/table.ts'
import { startWorker } from '../support/worker.ts'
import { record, serializer, TOPIC } from '../unit/parquet/harness.ts'

vi.setConfig({ testTimeout: 300_000 })

const CHECKS = {
  'checks.required': 'sku',
  'checks.ranges': 'Amount = 0..1000',
  'checks.patterns': 'sku=/[A-Z]{2,3}/',
}
/** Each leaves a file, and eight of a size are merged. */
const ROUNDS = 8
const ORDER = record({ sku: ['null', 'string'], amount: 'long' })
const ORDERS = [
  { sku: 'AB', amount: 1000 },
  { sku: null, amount: 5 },
  { sku: 'abc', amount: -1 },
]
const FLAGS = [null, 'required:sku', 'range:Amount,pattern:sku']
const JSON_ORDERS = ORDERS.map((order) => ({ value: Buffer.from(JSON.stringify(order, null, 1)) }))

type Counts = { held_for_snapshots_bytes: number }

async function start(settings: Record<string, string>) {
  const worker = await startWorker({
    'wal.flush.ms': 10,
    'compactor.interval.ms': 250,
    ...settings,
  })
  const kafka = new Kafka({ brokers: [worker.bootstrapServers], logLevel: logLevel.NOTHING })
  const [admin, producer] = [kafka.admin(), kafka.producer()]
  await producer.connect()
  onTestFinished(async () => {
    await Promise.all([admin.disconnect(), producer.disconnect()])
    await worker.kill()
  })
  const entries = (texts: Record<string, string>) =>
    Object.entries(texts).map(([name, value]) => ({ name, value }))
  const status = (topic: string) => worker.get<Counts>(`/topics/${topic}`)
  return {
    worker,
    status,
    create: (topic: string, texts: Record<string, string>) =>
      admin.createTopics({ topics: [{ topic, numPartitions: 1, configEntries: entries(texts) }] }),
    alter: (name: string, texts: Record<string, string>) =>
      admin.alterConfigs({
        validateOnly: false,
        resources: [{ type: 2, name, configEntries: entries(texts) }],
      }),
    send: (topic: string, messages: Message[]) => producer.send({ topic, messages }),
    untilRows: (topic: string, table_rows: number) =>
      eventually(async () =>
        expect(await status(topic)).toMatchObject({ wal_bytes: 0, table_rows }),
      ),
    async flags(topic: string): Promise<unknown[]> {
      const query = `SELECT _kafka_failed_checks AS flag FROM ${topic} ORDER BY _kafka_offset`
      return (await sqlClient(worker).run(query)).map(({ flag }) => flag)
    },
  }
}

test.skipIf(lacks('python')).each(['shared', 'copy'])(
  'a %s table flags JSON and Avro rows, and consumers get the same bytes',
  async (mode) => {
    const registry = await startRegistry()
    registry.register('orders-value', { schema: JSON.stringify(ORDER) })
    const { worker, create, send, status, untilRows } = await start({
      'schema.registry.url': registry.url,
    })
    await create('orders', { ...CHECKS, 'iceberg.mode': mode })
    const avro = ORDERS.map((order) => ({ value: serializer(1, ORDER)(order) }))
    const messages = [
      ...JSON_ORDERS,
      ...avro,
      { value: null },
      { value: Buffer.of(0, 0, 0, 0, 1, 9) },
    ]
    await send('orders', messages)
    await untilRows('orders', messages.length)

    const { rows } = await readTable(worker, 'kafka.orders')
    expect(rows.map((row) => row._kafka_failed_checks)).toEqual([...FLAGS, ...FLAGS, null, null])
    expect(rows[5]).toMatchObject({ sku: 'abc', amount: -1n, _kafka_value: null })
    const consumed = await readTopic(worker, 'orders')
    expect(consumed.map(({ value }) => value)).toEqual(messages.map(({ value }) => value))
    expect(await status('orders')).toMatchObject({ dead_letters: 1, failed_checks: 4, alarms: [] })
    const { stdout } = await worker.cli('status')
    expect(stdout).toContain('orders has had 1 dead letter and 4 rows that failed a check')
    expect(await worker.cli('verify', 'orders')).toMatchObject({ status: 0 })
  },
)

test('later checks spare older rows, and neither merges nor a restart count again', async () => {
  const { worker, create, alter, send, status, untilRows, flags } = await start({})
  await create('orders', {})
  await send('orders', JSON_ORDERS)
  await untilRows('orders', 3)
  await expect(alter('orders', { 'checks.ranges': 'amount=9..1' })).rejects.toMatchObject({
    type: 'INVALID_CONFIG',
  })
  await alter('orders', CHECKS)
  const expected: unknown[] = [null, null, null]
  for (let round = 0; round < ROUNDS; round++) {
    await send('orders', JSON_ORDERS)
    await untilRows('orders', expected.push(...FLAGS))
  }
  // Files are kept for snapshots alone once a merge has replaced them.
  await eventually(async () => (await status('orders')).held_for_snapshots_bytes > 0)
  await worker.kill()
  await worker.restart()
  expect(await flags('orders')).toEqual(expected)
  expect(await status('orders')).toMatchObject({ dead_letters: 0, failed_checks: ROUNDS * 2 })
  expect(await worker.cli('verify', 'orders')).toMatchObject({ status: 0 })
})

test('key cleaning keeps the flags of the rows that stay', async () => {
  const { create, send, status, untilRows, flags } = await start({})
  await create('stock', {
    ...CHECKS,
    'cleanup.policy': 'compact',
    'min.cleanable.dirty.ratio': '0',
  })
  const keyed = JSON_ORDERS.map((message, index) => ({ ...message, key: `k${index}` }))
  await send('stock', [...keyed, ...keyed])
  await untilRows('stock', 3)
  expect(await flags('stock')).toEqual(FLAGS)
  expect(await status('stock')).toMatchObject({ failed_checks: 4 })
})

test('SQL flags records that are still in the WAL, without counting them', async () => {
  const { create, send, status, flags } = await start({ 'compactor.interval.ms': '3600000' })
  await create('orders', CHECKS)
  await send('orders', JSON_ORDERS)
  expect(await flags('orders')).toEqual(FLAGS)
  expect(await status('orders')).toMatchObject({ parquet_files: 0, failed_checks: 0 })
})

test.each(DIALECTS)('the totals add up on %s', async (dialect) => {
  const database = await freshDatabase(dialect)
  await database.migrate('offset-map', migrations)
  for (const deadLetters of [1, 2]) {
    const faults = { deadLetters, failedChecks: 2 ** 31 }
    await database.transaction((transaction) => addRowFaults(transaction, TOPIC.id, faults))
  }
  const report = await rowFaultsReporter(database)([TOPIC, { ...TOPIC, id: 'clean' }])
  expect([...report.values()]).toEqual([
    { dead_letters: 3, failed_checks: 2 ** 32 },
    { dead_letters: 0, failed_checks: 0 },
  ])
})
