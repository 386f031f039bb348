// The overview, the history, the workers and the installation's gauges, on real workers.
import { type Admin, Kafka, logLevel, type Producer } from 'kafkajs'
import { expect, onTestFinished, test } from 'vitest'
import type { History, Overview, TopicRow, WorkerView } from '../../plugins/monitor/views.ts'
import { startStores } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { startKafka } from '../support/kafka.ts'
import { scrape } from '../support/metrics.ts'
import { migrate } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const BRISK = { 'compactor.interval.ms': 250, 'wal.flush.ms': 10 }
const MESSAGES = Array.from({ length: 10 }, (_, index) => ({ value: `order ${index}` }))

async function clientsOf(bootstrapServers: string): Promise<{ admin: Admin; producer: Producer }> {
  const kafka = new Kafka({
    brokers: [bootstrapServers],
    logLevel: logLevel.NOTHING,
    requestTimeout: 300_000,
  })
  const [admin, producer] = [kafka.admin(), kafka.producer()]
  await producer.connect()
  onTestFinished(async () => void (await Promise.all([admin.disconnect(), producer.disconnect()])))
  return { admin, producer }
}

async function rowOf(worker: Worker, topic: string): Promise<TopicRow | undefined> {
  const { topics } = await worker.get<Overview>('/monitor/overview')
  return topics.find(({ name }) => name === topic)
}

test('the overview, the history and the gauges follow a topic', async () => {
  const worker = await startWorker(BRISK)
  expect(await worker.get('/monitor/overview')).toMatchObject({ topics: [], problems: [] })
  const { admin, producer } = await clientsOf(worker.bootstrapServers)
  await admin.createTopics({ topics: [{ topic: 'orders', numPartitions: 2 }] })
  await admin.setOffsets({
    groupId: 'billing',
    topic: 'orders',
    partitions: [0, 1].map((partition) => ({ partition, offset: '0' })),
  })

  let sent = 0
  await eventually(async () => {
    await producer.send({ topic: 'orders', messages: MESSAGES })
    sent += MESSAGES.length
    const history = await worker.get<History>('/monitor/topics/orders/history')
    expect(history.records_per_second.at(-1)).toBeGreaterThan(0)
    expect(history.produced_bytes_per_second.at(-1)).toBeGreaterThan(0)
    expect(new Set(Object.values(history).map((list) => list.length)).size).toBe(1)
  })
  await eventually(async () => {
    expect(await rowOf(worker, 'orders')).toMatchObject({
      phase: 'diskless',
      partitions: 2,
      lag_records: sent,
      freshness_ms: 0,
      dead_letters: 0,
      monthly_cost: expect.any(Number),
    })
    const status = await worker.get<Record<string, number>>('/topics/orders')
    const metrics = await scrape(worker.url)
    const topic = { topic: 'orders' }
    expect(status.table_rows).toBe(sent)
    expect(metrics.value('icebridge_parquet_bytes', topic)).toBe(status.parquet_bytes)
    expect(metrics.value('icebridge_held_bytes', { ...topic, reason: 'in_log' })).toBe(
      status.held_in_log_bytes,
    )
    expect(metrics.value('icebridge_compaction_backlog_seconds', topic)).toBe(0)
    expect(metrics.value('icebridge_table_snapshot_age_seconds', topic)).toBeGreaterThan(0)
    expect(metrics.value('icebridge_topics', { phase: 'diskless' })).toBe(1)
    expect(metrics.value('icebridge_workers', { role: 'compactor' })).toBe(1)
    expect(metrics.value('icebridge_connector_tasks', { state: 'RUNNING' })).toBeGreaterThan(0)
    expect(metrics.value('icebridge_monitor_problems')).toBe(0)
  })
  await expect(worker.get('/monitor/topics/nope/history')).rejects.toThrow(
    /404.*no topic named nope/,
  )

  await admin.deleteTopics({ topics: ['orders'] })
  await eventually(async () =>
    expect((await scrape(worker.url)).find('icebridge_wal_bytes')).toEqual([]),
  )
})

test("only an admin's scrape has an alarm's message", async () => {
  const worker = await startWorker(BRISK)
  const { admin, producer } = await clientsOf(worker.bootstrapServers)
  const configEntries = [{ name: 'freshness.objective.ms', value: '2000' }]
  await admin.createTopics({ topics: [{ topic: 'orders', configEntries }] })
  await fetch(`${worker.url}/connectors/icebridge-compactor/pause`, { method: 'PUT' })
  await eventually(async () => {
    await producer.send({ topic: 'orders', messages: MESSAGES })
    expect((await rowOf(worker, 'orders'))?.alarms).not.toEqual([])
  })
  await worker.restart({
    'rest.auth.admin.users': 'ann:first-secret',
    'rest.auth.readonly.users': 'bob:other-secret',
  })
  const [ann, bob] = ['ann:first-secret', 'bob:other-secret'].map((login) => ({
    authorization: `Basic ${btoa(login)}`,
  }))

  await eventually(async () => {
    const [full, screened] = [await scrape(worker.url, ann), await scrape(worker.url, bob)]
    const alarm = { alarm: 'compactor-stopped' }
    expect(full.find('icebridge_alarm_info', alarm)[0]?.labels.message).toMatch(/resume/i)
    expect(full.value('icebridge_compaction_backlog_seconds')).toBeGreaterThan(0)
    expect(screened.value('icebridge_alarm', alarm)).toBe(1)
    expect(screened.find('icebridge_alarm_info')).toEqual([])
  })
  const sessions = [ann, bob].map(async (headers) =>
    (await fetch(`${worker.url}/monitor/session`, { headers })).json(),
  )
  expect(await Promise.all(sessions)).toMatchObject([
    { role: 'admin', has_kafka: false },
    { role: 'read-only' },
  ])
})

test.skipIf(lacks('postgres', 's3'))(
  'a worker of any role shows all of them, and all topics',
  async () => {
    const { settings } = await startStores()
    const gateway = await startWorker({ ...settings, ...BRISK, roles: 'gateway' })
    const other = await startWorker({ ...settings, ...BRISK, roles: 'compactor' })
    const { admin, producer } = await clientsOf(gateway.bootstrapServers)
    await admin.createTopics({ topics: [{ topic: 'orders' }] })
    await producer.send({ topic: 'orders', messages: MESSAGES })
    await eventually(async () => {
      const workers = await other.get<WorkerView[]>('/monitor/workers')
      expect(workers.find(({ is_self }) => is_self)).toMatchObject({
        address: other.url,
        connections: null,
      })
      expect(workers.find(({ is_self }) => !is_self)).toMatchObject({
        address: gateway.url,
        roles: ['gateway'],
      })
      expect(workers.find(({ is_self }) => !is_self)?.connections).toBeGreaterThan(0)
      const metrics = await scrape(other.url)
      expect(metrics.value('icebridge_parquet_bytes', { topic: 'orders' })).toBeGreaterThan(0)
      expect(metrics.value('icebridge_monitor_problems')).toBe(0)
    })
  },
)

test.skipIf(lacks('kafka'))(
  'classic and mirrored topics stand side by side, also while Kafka is down',
  async () => {
    const kafka = await startKafka()
    const worker = await startWorker({ ...BRISK, 'bootstrap.servers': kafka.bootstrapServers })
    const { admin, producer } = await clientsOf(kafka.bootstrapServers)
    const names = ['clicks', 'orders', 'prices']
    await admin.createTopics({ topics: names.map((topic) => ({ topic, numPartitions: 2 })) })
    for (const name of names.slice(1)) await migrate(worker, name, '--to', 'mirroring')
    await eventually(async () => {
      await producer.send({ topic: 'clicks', messages: MESSAGES })
      const clicks = await rowOf(worker, 'clicks')
      expect(clicks?.phase).toBe('classic')
      expect(clicks?.records_per_second).toBeGreaterThan(0)
      expect(clicks?.stored_bytes).toBeGreaterThan(0)
    })
    await producer.send({ topic: 'orders', messages: MESSAGES })
    await eventually(async () => {
      expect(await worker.get('/topics')).toMatchObject([
        {},
        { lag: 0, kafka_records: 10 },
        { lag: 0, kafka_records: 0 },
      ])
      expect(await rowOf(worker, 'orders')).toMatchObject({
        phase: 'mirroring',
        mirror_lag_records: 0,
      })
    })

    await kafka.stop()
    await eventually(async () => {
      const { problems, topics } = await worker.get<Overview>('/monitor/overview')
      expect(problems.join()).toMatch(/Kafka/)
      expect(problems.join()).not.toMatch(/topics' status/)
      expect(topics.find(({ name }) => name === 'orders')).toMatchObject({
        mirror_lag_records: null,
      })
      expect((await scrape(worker.url)).value('icebridge_monitor_problems')).toBeGreaterThan(0)
    })
  },
)

test('2,000 topics are all in the overview and the gauges', async () => {
  const worker = await startWorker()
  const { admin } = await clientsOf(worker.bootstrapServers)
  const topics = Array.from({ length: 2000 }, (_, index) => ({ topic: `topic-${index}` }))
  for (let from = 0; from < topics.length; from += 200) {
    await admin.createTopics({
      topics: topics.slice(from, from + 200),
      timeout: 300_000,
      waitForLeaders: false,
    })
  }
  await eventually(async () => {
    const overview = await worker.get<Overview>('/monitor/overview')
    expect(overview.problems).toEqual([])
    expect(overview.topics).toHaveLength(2000)
  })
  expect((await scrape(worker.url)).find('icebridge_wal_bytes')).toHaveLength(2000)

  // Each round waits for a survey of its own, and times the call that paid for it.
  for (let round = 0; round < 5; round++) {
    const tookMs = await eventually(async () => {
      const askedMs = Date.now()
      const { taken_at_ms } = await worker.get<Overview>('/monitor/overview')
      expect(taken_at_ms).toBeGreaterThan(askedMs)
      return [taken_at_ms - askedMs, Date.now() - askedMs]
    })
    console.info(`2,000 topics: surveyed in ${tookMs[0]} ms, received after ${tookMs[1]} ms`)
  }
})
