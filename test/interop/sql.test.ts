// SQL from end to end on a standalone worker: enrich, aggregate, and query in place.
import { beforeAll, expect, test } from 'vitest'
import { atEnd } from '../support/cleanup.ts'
import { createTopic, kafkaClient } from '../support/kafka.ts'
import { click, type Message, move, NOON_MS, SHOP_PIPELINE, TOP_TOWNS } from '../support/shop.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker } from '../support/worker.ts'

let sql: ReturnType<typeof sqlClient>
let send: (topic: string, messages: Message[]) => Promise<unknown>

beforeAll(async () => {
  const worker = await startWorker({ 'wal.flush.ms': 10 })
  for (const topic of ['clicks', 'shoppers', 'payments']) {
    await createTopic(worker, topic, { partitions: 1, configs: { 'retention.ms': '-1' } })
  }
  const producer = kafkaClient(worker.bootstrapServers).producer()
  await producer.connect()
  atEnd(() => producer.disconnect())
  send = (topic, messages) => producer.send({ topic, messages })
  sql = sqlClient(worker)
})

test('clicks are joined to the town of their time, and counted in windows', async () => {
  const moves = [move(0, 'ann', 'Leeds'), move(0, 'bob', 'York'), move(3, 'ann', 'York')]
  // The last rows of both topics take event time beyond the windows, so nothing waits to be idle.
  const later = [30, 31, 32].map((minute) => move(minute, 'cy', 'Hull'))
  await send('shoppers', [...moves, move(7, 'bob'), ...later])
  await send('clicks', [
    click(1.5, 'ann'),
    click(1, 'bob'),
    click(2, 'ann', 'test'),
    { value: 'not JSON', timestamp: String(NOON_MS) },
    click(4, 'ann'),
    click(6, 'bob'),
    click(8, 'bob'),
    ...[20, 20.1, 20.2, 22, 22.1, 22.2].map((minute) => click(minute, 'ann')),
  ])
  expect(await sql.say(SHOP_PIPELINE)).toBe('Created table per_town.')
  await sql.until('per_town', { state: 'RUNNING', rows_written: 3, rows_late: 0 })

  expect(await sql.run(TOP_TOWNS)).toEqual([
    { town: 'York', h: 12, total: 3 },
    { town: 'Leeds', h: 12, total: 1 },
  ])
  expect(await sql.run('SELECT query, reason, "offset" FROM rejected_rows')).toEqual([
    { query: 'located', reason: 'unparseable', offset: 3 },
  ])
})

test('a count straight after an acknowledged produce includes its record', async () => {
  for (const count of [1, 2]) {
    await send('payments', [{ value: '{"cents":5}' }])
    expect(await sql.run('SELECT count(*) AS count FROM payments')).toEqual([{ count }])
  }
})
