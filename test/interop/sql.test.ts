// SQL from end to end on a standalone worker: enrich, aggregate, and query in place.
import { beforeAll, expect, test } from 'vitest'
import { atEnd } from '../support/cleanup.ts'
import { createTopic, kafkaClient } from '../support/kafka.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker } from '../support/worker.ts'

const NOON_MS = Date.UTC(2024, 0, 1, 12)

const PIPELINE = `
CREATE STREAM clicks (clicktime BIGINT, shopper VARCHAR, sku VARCHAR)
  WITH ('topic'='clicks', 'value.format'='JSON');

CREATE CHANGELOG shoppers (joined BIGINT, shopper VARCHAR, tags ARRAY<VARCHAR>,
    address STRUCT<town VARCHAR, "state" VARCHAR>, PRIMARY KEY(shopper))
  WITH ('topic'='shoppers', 'key.format'='json', 'key.type'='STRUCT<shopper VARCHAR>', 'value.format'='json');

CREATE STREAM located AS
  SELECT TO_TIMESTAMP_LTZ(clicktime, 3) AS clicktime, c.shopper AS shopper, sku, tags,
         address -> town AS town, address -> "state" AS region
  FROM clicks c JOIN shoppers s ON s.shopper = c.shopper WHERE sku <> 'test';

CREATE TABLE per_town WITH ('iceberg.rest.catalog.namespace.name'='shop', 'iceberg.rest.catalog.table.name'='per_town')
  AS SELECT town, COUNT(sku) AS clicks, window_start, window_end
  FROM TUMBLE(located, SIZE 5 MINUTES) GROUP BY town, window_start, window_end;`

interface Message {
  readonly key?: string
  readonly value: string | null
  readonly timestamp?: string
}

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

function click(minute: number, shopper: string, sku = 'hat'): Message {
  const clicktime = NOON_MS + minute * 60_000
  return { value: JSON.stringify({ clicktime, shopper, sku }), timestamp: String(clicktime) }
}

/** Without a town, the shopper leaves. */
function move(minute: number, shopper: string, town?: string): Message {
  const row = { joined: NOON_MS, shopper, tags: ['new'], address: { town, state: 'north' } }
  return {
    key: JSON.stringify({ shopper }),
    value: town === undefined ? null : JSON.stringify(row),
    timestamp: String(NOON_MS + minute * 60_000),
  }
}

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
  expect(await sql.say(PIPELINE)).toBe('Created table per_town.')
  await sql.until('per_town', { state: 'RUNNING', rows_written: 3, rows_late: 0 })

  const totals = await sql.run(`SELECT town, HOUR(window_start) AS h, SUM(clicks) AS total
    FROM per_town GROUP BY town, HOUR(window_start) ORDER BY total DESC LIMIT 3;`)
  expect(totals).toEqual([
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
