// Continuous queries on a worker without Kafka: when windows close, and what they wait for.
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { type Admin, Kafka, logLevel, type Producer } from 'kafkajs'
import { beforeAll, expect, test } from 'vitest'
import { atEnd } from '../support/cleanup.ts'
import { connectClient } from '../support/connect.ts'
import { eventually } from '../support/eventually.ts'
import { type LocalRegistry, startRegistry } from '../support/registry.ts'
import { type Row, sqlClient } from '../support/sql.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const DAY_SECONDS = 86_400
const LONG_AGO_MS = Date.UTC(2021, 0, 1)
const QUICK = `'lateness'='10 seconds', 'idle.timeout'='2 seconds'`
const PATIENT = `'lateness'='10 seconds', 'idle.timeout'='5 seconds'`

let registry: LocalRegistry
let worker: Worker
let kafka: Kafka
let admin: Admin
let producer: Producer

beforeAll(async () => {
  registry = await startRegistry()
  worker = await startWorker({
    'wal.flush.ms': 10,
    'storage.delete.grace.ms': 200,
    'schema.registry.url': registry.url,
  })
  kafka = new Kafka({ brokers: [worker.bootstrapServers], logLevel: logLevel.NOTHING })
  admin = kafka.admin()
  producer = kafka.producer({ metadataMaxAge: 1 })
  await Promise.all([admin.connect(), producer.connect()])
  atEnd(() => Promise.all([admin.disconnect(), producer.disconnect()]))
})

async function request(method: string, path: string, body: unknown = {}): Promise<void> {
  const { status, text } = await connectClient(worker).call(method, path, body)
  expect(status, text).toBeLessThan(300)
}

const sql = (text: string): Promise<Row[]> => sqlClient(worker).run(text)
const until = (name: string, fields: Row): Promise<void> => sqlClient(worker).until(name, fields)

async function statusOf(name: string): Promise<Row | undefined> {
  return (await sql('SHOW QUERIES')).find((row) => row.name === name)
}

function range(from: number, to: number, step = 1): number[] {
  return Array.from({ length: Math.round((to - from) / step) }, (_, index) => from + index * step)
}

/** Declares a stream over a new topic, and returns how to send it a row for each given second. */
async function stream(name: string, numPartitions: number, options: string, baseMs = LONG_AGO_MS) {
  await admin.createTopics({ topics: [{ topic: name, numPartitions }] })
  await sql(`CREATE STREAM ${name} (moment BIGINT, sku VARCHAR)
    WITH ('topic'='${name}', 'value.format'='json', 'timestamp'='moment', ${options})`)
  return async (partition: number, seconds: readonly number[], sku = 'a'): Promise<void> => {
    const messages = seconds.map((second) => ({
      partition,
      value: JSON.stringify({ moment: baseMs + Math.round(second * 1000), sku }),
    }))
    while (messages.length > 0) {
      await producer.send({ topic: name, messages: messages.splice(0, 5000) })
    }
  }
}

async function countMinutes(name: string, source: string): Promise<void> {
  await sql(`CREATE TABLE ${name} AS SELECT window_start, COUNT(*) AS n
    FROM TUMBLE(${source}, SIZE 1 MINUTE) GROUP BY window_start, window_end`)
}

async function countsOf(name: string): Promise<unknown[]> {
  return (await sql(`SELECT n FROM ${name} ORDER BY window_start`)).map(({ n }) => n)
}

async function drop(...relations: string[]): Promise<void> {
  await sql(relations.map((relation) => `DROP ${relation}`).join(';'))
}

const anHourAgoMs = Math.floor(Date.now() / 60_000 - 60) * 60_000

test.each([
  ['old', LONG_AGO_MS, false],
  ['recent', anHourAgoMs, false],
  ['old_derived', LONG_AGO_MS, true],
  ['recent_derived', anHourAgoMs, true],
])('idle partitions and a row a day ahead harm no window: %s', async (name, baseMs, isDerived) => {
  const send = await stream(name, 3, QUICK, baseMs)
  const table = `${name}_minutes`
  await send(1, range(0, 5))
  // Among old rows, only the next one shows a leap to be false.
  const first = [...range(0, 150), DAY_SECONDS, ...(baseMs === LONG_AGO_MS ? [149] : [])]
  await send(0, first)
  if (isDerived) await sql(`CREATE STREAM ${name}_copy AS SELECT * FROM ${name}`)
  await countMinutes(table, isDerived ? `${name}_copy` : name)
  await until(table, { rows_written: 2, watermark: new Date(baseMs + 139_000).toJSON() })

  await send(0, [...range(150, 320), 30])
  await producer.send({ topic: name, messages: [{ partition: 0, value: '{"moment":' }] })
  await until(table, { rows_written: 5, rows_late: 1 })
  await until(isDerived ? `${name}_copy` : table, { rows_unparseable: 1 })
  expect(await countsOf(table)).toEqual([65, 60, 60 + first.length - 151, 60, 60])
  expect(
    await sql(`SELECT reason, "offset" FROM rejected_rows
      WHERE query IN ('${table}', '${name}_copy') ORDER BY 2`),
  ).toEqual([
    { reason: 'late', offset: first.length + 170 },
    { reason: 'unparseable', offset: first.length + 171 },
  ])
  await drop(`TABLE ${table}`, ...(isDerived ? [`STREAM ${name}_copy`] : []))
})

test('a backlog is waited for, beside an empty and a live partition', async () => {
  const send = await stream('mixed', 3, `'lateness'='10 seconds', 'idle.timeout'='100 ms'`)
  await send(1, range(0, 300, 0.002))
  await send(2, [600, 600])
  await countMinutes('mixed_minutes', 'mixed')
  await eventually(async () => {
    await send(2, [601])
    return (await statusOf('mixed_minutes'))?.rows_written === 5
  })
  expect(await countsOf('mixed_minutes')).toEqual(Array(5).fill(30_000))
  expect(await statusOf('mixed_minutes')).toMatchObject({ rows_late: 0 })
  await drop('TABLE mixed_minutes')
})

test('a partition with an open transaction is waited for', async () => {
  const send = await stream('paid', 2, QUICK)
  const payer = kafka.producer({ transactionalId: 'payer', maxInFlightRequests: 1 })
  await payer.connect()
  atEnd(() => payer.disconnect())
  const open = await payer.transaction()
  const value = JSON.stringify({ moment: LONG_AGO_MS + 30_000, sku: 'a' })
  await open.send({ topic: 'paid', messages: [{ partition: 1, value }] })
  await send(0, range(0, 80))
  await countMinutes('paid_minutes', 'paid')
  await until('paid_minutes', { rows_read: 80 })

  // A later query, on a topic with an empty partition, shows that the idle timeout has passed.
  await (await stream('unpaid', 2, QUICK))(0, range(0, 80))
  await countMinutes('unpaid_minutes', 'unpaid')
  await until('unpaid_minutes', { rows_written: 1 })
  await open.commit()
  await until('paid_minutes', { rows_read: 81, rows_written: 1, rows_late: 0 })
  expect(await countsOf('paid_minutes')).toEqual([61])
  await drop('TABLE paid_minutes', 'TABLE unpaid_minutes')
})

test('a paused upstream makes no row late, and one that filters all freezes nothing', async () => {
  const send = await stream('source', 2, PATIENT)
  await send(0, range(0, 320))
  await send(1, range(0, 80))
  await sql(`CREATE STREAM kept AS SELECT * FROM source WHERE sku <> 'test'`)
  await countMinutes('kept_minutes', 'kept')
  await eventually(async () => {
    await send(1, [79], 'test')
    const watermark = new Date(LONG_AGO_MS + 69_000).toJSON()
    expect(await statusOf('kept_minutes')).toMatchObject({ rows_read: 400, watermark })
  })
  await request('PUT', '/connectors/sql-kept/pause')
  await until('kept', { state: 'PAUSED' })
  await send(1, range(80, 200))

  // A query that knows nothing of the upstream shows that the idle timeout has passed.
  await sql(
    `CREATE STREAM naive (sku VARCHAR) WITH ('topic'='kept', 'value.format'='json', ${PATIENT})`,
  )
  await countMinutes('naive_minutes', 'naive')
  await until('naive_minutes', { rows_written: 5 })
  expect(await statusOf('kept_minutes')).toMatchObject({ rows_written: 1 })

  await request('PUT', '/connectors/sql-kept/resume')
  await send(1, range(200, 320), 'test')
  await until('kept_minutes', { rows_written: 5, rows_late: 0 })
  expect(await countsOf('kept_minutes')).toEqual([120, 120, 120, 80, 60])
  await drop('TABLE naive_minutes', 'STREAM naive', 'TABLE kept_minutes', 'STREAM kept')
})

test('a join waits for a changelog that is never idle, but not for ever', async () => {
  const send = await stream('sales', 2, QUICK)
  await admin.createTopics({ topics: [{ topic: 'prices', numPartitions: 2 }] })
  const price = (second: number, cents: number): Promise<unknown> => {
    const value = JSON.stringify({ moment: LONG_AGO_MS + second * 1000, sku: 'a', cents })
    return producer.send({ topic: 'prices', messages: [{ partition: 0, key: '"a"', value }] })
  }
  await price(0, 1)
  await price(50, 2)
  await send(0, [10, DAY_SECONDS, 60])
  await sql(`CREATE CHANGELOG prices (moment BIGINT, sku VARCHAR, cents INTEGER, PRIMARY KEY (sku))
      WITH ('topic'='prices', 'value.format'='json', 'timestamp'='moment',
        'lateness'='5 seconds', 'idle.timeout'='1 hour');
    CREATE STREAM priced AS SELECT cents FROM sales JOIN prices ON prices.sku = sales.sku`)
  await until('priced', { rows_read: 2, rows_written: 0 })
  await send(1, [55])
  await price(55, 3)
  await until('priced', { rows_written: 4 })
  const rows = await sql('SELECT cents FROM priced ORDER BY 1')
  expect(rows.map(({ cents }) => cents)).toEqual([1, 3, 3, 3])
  await drop('STREAM priced')
})

test('a query on registry columns sees a change that comes just after its row', async () => {
  const send = await stream('visits', 1, QUICK)
  await admin.createTopics({ topics: [{ topic: 'stock', numPartitions: 1 }] })
  const fields = [
    { name: 'Sku', type: 'string' },
    { name: 'Units', type: 'int' },
  ]
  const registered = await fetch(`${registry.url}/subjects/stock-value/versions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ schema: JSON.stringify({ type: 'record', name: 'Stock', fields }) }),
  })
  const { id } = (await registered.json()) as { id: number }
  const restock = (second: number, units: number): Promise<unknown> => {
    const value = Buffer.of(0, 0, 0, 0, id, 2, 'a'.charCodeAt(0), units * 2)
    const timestamp = String(LONG_AGO_MS + second * 1000)
    return producer.send({ topic: 'stock', messages: [{ key: 'a', value, timestamp }] })
  }
  await restock(0, 1)
  await send(0, [10])
  await sql(`CREATE CHANGELOG stock (PRIMARY KEY (sku)) WITH ('topic'='stock', 'idle.timeout'='1 second');
    CREATE STREAM stocked AS SELECT moment, units FROM visits JOIN stock USING (sku)`)
  // With the default lateness, only an idle changelog lets the first row go so soon.
  await until('stocked', { rows_written: 1 })
  await send(0, [30])
  await restock(20, 2)
  await until('stocked', { rows_written: 2 })
  expect(await sql('SELECT units FROM stocked ORDER BY moment')).toEqual([
    { units: 1 },
    { units: 2 },
  ])
  await drop('STREAM stocked')
})

test('new partitions are read, offsets can be moved, and a foreign row stops the query', async () => {
  const send = await stream('growing', 1, QUICK)
  await send(0, range(0, 10))
  await sql('CREATE STREAM grown AS SELECT * FROM growing')
  await until('grown', { rows_written: 10 })
  await admin.createPartitions({ topicPartitions: [{ topic: 'growing', count: 2 }] })
  await send(1, range(0, 5))
  await until('grown', { rows_written: 15 })
  const path = '/connectors/sql-grown'
  const offsetOf = (kafka_partition: number, kafka_offset: number): Row => ({
    partition: { kafka_topic: 'growing', kafka_partition },
    offset: { kafka_offset },
  })
  expect(await worker.get(`${path}/offsets`)).toEqual({
    offsets: [offsetOf(0, 10), offsetOf(1, 5)],
  })

  await request('PUT', `${path}/stop`)
  await eventually(() => request('PATCH', `${path}/offsets`, { offsets: [offsetOf(0, 8)] }))
  await request('PUT', `${path}/resume`)
  await until('grown', { rows_written: 17 })

  await producer.send({ topic: 'grown', messages: [{ value: '{}' }] })
  await send(0, [10])
  await until('grown', { state: 'FAILED', error: expect.stringContaining('output.accept.end=18') })
  const config = await worker.get<Row>(`${path}/config`)
  await request('PUT', `${path}/config`, { ...config, 'output.accept.end': '18' })
  await until('grown', { state: 'RUNNING', rows_written: 18 })
  await drop('STREAM grown')
})

test('state outlives a worker, and is deleted after its query', async () => {
  const stateFiles = async (): Promise<string[]> => {
    const names = await readdir(join(worker.dataDir, 'objects', 'sql'), { recursive: true })
    return names.filter((name) => name.endsWith('.parquet'))
  }
  const send = await stream('lasting', 1, QUICK)
  await send(0, range(0, 100))
  await countMinutes('lasting_minutes', 'lasting')
  await until('lasting_minutes', { rows_written: 1 })
  await worker.restart()
  await send(0, range(100, 140))
  await until('lasting_minutes', { rows_written: 2 })
  expect(await countsOf('lasting_minutes')).toEqual([60, 60])
  expect(await stateFiles()).not.toEqual([])
  await drop('TABLE lasting_minutes')
  await eventually(async () => expect(await stateFiles()).toEqual([]))
})
