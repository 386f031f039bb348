// Continuous queries must equal the same computation in batch: in calm, killed, and migrated.
import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { describe, expect, test } from 'vitest'
import { readTopic } from '../drivers/consumer.ts'
import { startStores, startWorkers } from '../support/cluster.ts'
import { Dice } from '../support/dice.ts'
import { eventually } from '../support/eventually.ts'
import { startKafka } from '../support/kafka.ts'
import { migrate, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { SHOP_PIPELINE, TOP_TOWNS } from '../support/shop.ts'
import { type Row, sqlClient } from '../support/sql.ts'
import { readTable, type ScanOptions } from '../support/table.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { inBatch } from './sql-batch.ts'
import { queriesOf } from './sql-rig.ts'
import { startTraffic, type Traffic } from './sql-traffic.ts'

const SEED = Number(process.env.SQL_SEED ?? 8)
const KILLS = 6
const QUERIES = ['located', 'per_town', 'busy_towns']
const SETTINGS = { 'compactor.interval.ms': 5000 }
const WAIT = { timeoutMs: 120_000, intervalMs: 300 }
const BUSY_CLICKS = 70
const BUSY_TOWNS = `
CREATE TABLE busy_towns AS
  SELECT address -> town AS town, COUNT(*) AS clicks, COUNT(*) - COUNT(s.shopper) AS strangers,
         COUNT(DISTINCT c.shopper) AS people, window_start, window_end
  FROM HOP(clicks, SIZE 6 MINUTES, ADVANCE BY 2 MINUTES) c
  LEFT JOIN shoppers s ON s.shopper = c.shopper WHERE sku <> 'test'
  GROUP BY address -> town, window_start, window_end HAVING COUNT(*) >= ${BUSY_CLICKS};`

/** Waits until every query has written rows that come from clicks which are yet to be sent. */
async function progress(worker: Worker, { sent }: Traffic): Promise<void> {
  const sentBefore = sent.clicks.length + sent.shoppers.length
  const before = await eventually(async () => {
    const queries = await queriesOf(worker)
    expect(queries.located.rows_read, JSON.stringify(queries)).toBeGreaterThan(sentBefore)
    return queries
  }, WAIT)
  await eventually(async () => {
    const queries = await queriesOf(worker)
    for (const name of QUERIES) {
      const { rows_written } = queries[name]
      expect(rows_written, JSON.stringify(queries)).toBeGreaterThan(before[name].rows_written)
    }
  }, WAIT)
}

/** One line of text a row, in any order, with repeats kept. */
function linesOf(rows: readonly object[]): string[] {
  return rows.map((row) => JSON.stringify(row, Object.keys(row).sort())).sort()
}

/** A row of PyIceberg's, as the batch has it. */
function plain(row: Row): Row {
  const own = Object.entries(row).filter(([name]) => !name.startsWith('_kafka_'))
  return Object.fromEntries(
    own.map(([name, value]) => [
      name,
      typeof value === 'bigint' ? Number(value) / (name.startsWith('window_') ? 1000 : 1) : value,
    ]),
  )
}

async function expectBatchResult(worker: Worker, traffic: Traffic, scan?: ScanOptions) {
  await traffic.finish()
  const [clicks, shoppers] = [
    await readTopic(worker, 'clicks'),
    await readTopic(worker, 'shoppers'),
  ]
  expect(clicks.length).toBeGreaterThanOrEqual(traffic.sent.clicks.length)
  expect(shoppers.length).toBeGreaterThanOrEqual(traffic.sent.shoppers.length)
  const { located, perTown, perHour, hopping, unparseable } = inBatch(clicks, shoppers)
  const busy = hopping.filter((row) => row.clicks >= BUSY_CLICKS)
  expect(busy.length).toBeLessThan(hopping.length)
  expect(busy.some(({ strangers }) => strangers > 0)).toBe(true)
  expect(unparseable).not.toEqual([])

  const sound = { state: 'RUNNING', lag: 0, rows_late: 0, rows_failed: 0 }
  const joining = {
    ...sound,
    rows_read: clicks.length + shoppers.length,
    rows_unparseable: unparseable.length,
  }
  await eventually(async () => {
    expect(await queriesOf(worker)).toMatchObject({
      located: { ...joining, rows_written: located.length },
      per_town: { ...sound, rows_read: located.length, rows_written: perTown.length },
      busy_towns: { ...joining, rows_written: busy.length },
    })
  }, WAIT)

  const consumed = (await readTopic(worker, 'located')).map(({ partition, value, timestampMs }) => {
    const row = JSON.parse(String(value))
    expect(Date.parse(row.clicktime)).toBe(Number(timestampMs))
    return { ...row, partition, clicktime: Number(timestampMs) }
  })
  expect(consumed).toEqual(located)

  // Which of equal totals come first is open.
  const top = await sqlClient(worker).run(TOP_TOWNS)
  const totals = perHour.map(({ total }) => total).sort((a, b) => b - a)
  expect(top.map(({ total }) => total)).toEqual(totals.slice(0, 3))
  expect(perHour).toEqual(expect.arrayContaining(top))

  const rejected = await sqlClient(worker).run(
    `SELECT query, reason, topic, "partition", "offset" FROM rejected_rows`,
  )
  const expected = ['located', 'busy_towns'].flatMap((query) =>
    unparseable.map((place) => ({ query, reason: 'unparseable', ...place })),
  )
  expect(linesOf(rejected)).toEqual(linesOf(expected))

  for (const [topic, table, rows] of [
    ['per_town', 'shop.per_town', perTown],
    ['busy_towns', 'kafka.busy_towns', busy],
  ] as const) {
    await eventually(async () => (await statusOf(worker, topic)).table_rows >= rows.length, WAIT)
    expect(linesOf((await readTable(worker, table, scan)).rows.map(plain))).toEqual(linesOf(rows))
  }
}

/** The zone of the worker that runs a query. Only the database knows whose id is whose. */
async function zoneOf(query: string, asked: Worker, databaseUrl: string): Promise<string> {
  type Status = { tasks: { worker_id: string }[] }
  const { tasks } = await asked.get<Status>(`/connectors/sql-${query}/status`)
  const client = new pg.Client(databaseUrl)
  await client.connect()
  const { rows } = await client
    .query('select zone from members where id = $1', [tasks[0].worker_id])
    .finally(() => client.end())
  return rows[0].zone
}

test.skipIf(lacks('python'))('in calm, from a backlog and then live', async () => {
  const worker = await startWorker(SETTINGS)
  const traffic = await startTraffic(worker, SEED)
  await eventually(() => traffic.sent.clicks.length >= 3000)
  await sqlClient(worker).run(SHOP_PIPELINE + BUSY_TOWNS)
  await progress(worker, traffic)
  await expectBatchResult(worker, traffic)
  await worker.stop()
})

describe.skipIf(lacks('python', 'postgres', 's3'))('on two workers', () => {
  test('with kill -9 at random moments', async () => {
    const cluster = await startWorkers(await startStores(), {
      settings: { ...SETTINGS, 'lease.ms': 5000 },
      workers: [{ zone: 'a' }, { zone: 'b' }],
    })
    const { workers, s3 } = cluster
    const databaseUrl = String(cluster.settings['metadata.url'])
    const dice = new Dice(SEED)
    const traffic = await startTraffic(cluster, SEED)
    await sqlClient(workers[0]).run(SHOP_PIPELINE + BUSY_TOWNS)
    for (let kill = 0; kill < KILLS; kill++) {
      const query = QUERIES[kill % QUERIES.length]
      await progress(workers[0], traffic)
      // A query commits about once a second, so this falls anywhere in its turn.
      await sleep(dice.below(1000))
      const zone = await eventually(() => zoneOf(query, workers[0], databaseUrl))
      const [victim, survivor] = zone === 'a' ? workers : workers.toReversed()
      await victim.kill()
      await progress(survivor, traffic)
      expect(await zoneOf(query, survivor, databaseUrl)).not.toBe(zone)
      await victim.restart()
    }
    await expectBatchResult(workers[0], traffic, { s3 })
    await Promise.all(workers.map((worker) => worker.stop()))
  })
})

test.skipIf(lacks('python', 'kafka'))('with both inputs migrated mid-run', async () => {
  const kafka = await startKafka()
  const worker = await startWorker({ ...SETTINGS, 'bootstrap.servers': kafka.bootstrapServers })
  const traffic = await startTraffic(worker, SEED)
  await sqlClient(worker).run(SHOP_PIPELINE + BUSY_TOWNS)
  for (const topic of ['clicks', 'shoppers']) {
    await progress(worker, traffic)
    expect((await statusOf(worker, topic)).phase).toBe('classic')
    await migrate(worker, topic)
    expect((await statusOf(worker, topic)).phase).toBe('diskless')
  }
  await progress(worker, traffic)
  await expectBatchResult(worker, traffic)
})
