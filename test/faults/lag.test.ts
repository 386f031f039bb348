// Consumer lag equals that of Kafka's own tool, wherever a topic and its groups are.
import { beforeAll, describe, expect, test } from 'vitest'
import { KAFKA_VERSION } from '../../plugins/demo/local-kafka.ts'
import type { Overview } from '../../plugins/monitor/views.ts'
import { DISKLESS_CONFIG, openWire, type Wire } from '../interop/gateway/wire.ts'
import { STORE_PASSWORD } from '../support/certificates.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, type LocalKafka, startKafka } from '../support/kafka.ts'
import { scrape } from '../support/metrics.ts'
import { BRISK, migrate, untilCompacted } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { transactor } from './cutover-rig.ts'
import { commit, expectAge, expectAsTool, fill, groupsOf, HOUR_MS, START_MS } from './lag-rig.ts'
import { byScram, logIn, passwordOf, SecuredKafka } from './security-rig.ts'

const ROUTES = ['groups', 'offsets']

/** Partition 0 gets 5 records, then two transactions of one record and a marker. Partition 1, 3. */
async function populate(wire: Wire, topic: string): Promise<void> {
  await fill(wire, topic, 0, 5)
  await fill(wire, topic, 1, 3)
  const producer = await transactor(wire, topic, topic)
  await producer.run('aborted', 'abort')
  await producer.run('committed', 'commit')
  await eventually(async () => expect((await wire.latest(topic)).offset).toBe(9n))
  await commit(wire, 'slow', topic, [2, 1])
  await commit(wire, 'done', topic, [8, 3])
}

async function expectAges(worker: Worker, topic: string): Promise<void> {
  await expectAge(worker, { topic, group: 'slow' }, START_MS + HOUR_MS)
  await expectAge(worker, { topic, group: 'done' }, undefined)
}

async function statusesOf(worker: Worker, topic: string): Promise<number[]> {
  const answers = ROUTES.map((route) => fetch(`${worker.url}/monitor/topics/${topic}/${route}`))
  return (await Promise.all(answers)).map(({ status }) => status)
}

async function expectUnknownTopics(worker: Worker): Promise<void> {
  for (const name of ['absent', 'not%20a%20name']) {
    expect(await statusesOf(worker, name)).toEqual([404, 404])
  }
}

async function problemsOf(worker: Worker): Promise<string> {
  return (await worker.get<Overview>('/monitor/overview')).problems.join('\n')
}

describe.skipIf(lacks('kafka')).each([KAFKA_VERSION, '3.9.1'])('with Kafka %s', (version) => {
  const TOPICS = ['classic', 'migrated', 'born']
  let kafka: LocalKafka
  let worker: Worker

  beforeAll(async () => {
    kafka = await startKafka({ version })
    const { bootstrapServers } = kafka
    worker = await startWorker({
      ...BRISK,
      'bootstrap.servers': bootstrapServers,
      'plan.watch.ms': 100,
    })
    const wire = await openWire(worker)
    for (const topic of TOPICS) {
      await createTopic(worker, topic, {
        partitions: 2,
        configs: topic === 'born' ? DISKLESS_CONFIG : {},
      })
      await populate(wire, topic)
    }
    await migrate(worker, 'migrated')
    await fill(wire, 'migrated', 1, 4)
    await commit(wire, 'done', 'migrated', [8, 7])
  })

  test("records equal the tool's, partition by partition", async () => {
    const rows = await expectAsTool(worker, TOPICS)
    expect(rows).toHaveLength(12)
    const known = ['done classic 0 8 9 1', 'slow born 0 2 9 7', 'slow migrated 1 1 7 6']
    expect(rows).toEqual(expect.arrayContaining(known))
  })

  test.each(TOPICS)(
    "seconds in %s are the oldest unread record's, not a marker's",
    async (topic) => {
      if (topic !== 'classic') await untilCompacted(worker, topic, true)
      await expectAges(worker, topic)
    },
  )

  test('offsets are placed in Kafka and in Parquet', async () => {
    const second = async (topic: string) =>
      (await worker.get<unknown[]>(`/monitor/topics/${topic}/offsets`))[1]
    const nowhere = { partition: 1, kafka: null, parquet: null, wal: null }
    expect(await second('classic')).toEqual({ ...nowhere, kafka: ['0', '3'] })
    expect(await second('migrated')).toEqual({ ...nowhere, kafka: ['0', '3'], parquet: ['0', '7'] })
    expect(await second('born')).toEqual({ ...nowhere, parquet: ['0', '3'] })
    await expectUnknownTopics(worker)
  })

  test('a classic topic has a size', async () => {
    await eventually(async () => {
      const { topics, problems } = await worker.get<Overview>('/monitor/overview')
      expect(problems).toEqual([])
      expect(topics.find(({ name }) => name === 'classic')?.stored_bytes).toBeGreaterThan(8 * 40)
    })
  })

  test('an outage is a problem with a remedy, and leaves no stale lag', async () => {
    await kafka.stopBroker(1, 'SIGKILL')
    expect(await statusesOf(worker, 'classic')).toEqual([503, 503])
    expect(await statusesOf(worker, 'born')).toEqual([503, 200])
    await eventually(async () => {
      expect(await problemsOf(worker)).toMatch(/groups are missing.*Check that its brokers are up/)
      expect((await scrape(worker.url)).find('icebridge_consumer_lag_records')).toEqual([])
    })
    await worker.kill()
  })
})

test.skipIf(lacks('kafka'))('a lacking right is named, and costs only what needs it', async () => {
  const kafka = await SecuredKafka.start()
  await kafka.admin.create('orders')
  await fill(kafka.admin, 'orders', 0, 5)
  await commit(kafka.admin, 'slow', 'orders', [2])
  await kafka.grant(
    { user: 'worker', operation: 'Describe', on: 'orders' },
    { user: 'worker', operation: 'Describe', on: 'slow', isGroup: true },
  )
  const worker = await startWorker({
    'bootstrap.servers': kafka.address('SASL_SSL'),
    'security.protocol': 'SASL_SSL',
    'ssl.truststore.password': STORE_PASSWORD,
    'ssl.truststore.location': kafka.authority.path('java-trust.p12'),
    'sasl.mechanism': 'SCRAM-SHA-512',
    'sasl.username': 'worker',
    'sasl.password': passwordOf('worker'),
  })
  await eventually(async () => {
    expect(await groupsOf(worker, 'orders')).toMatchObject([{ lag_records: 3, lag_seconds: null }])
    expect(await problemsOf(worker)).toMatch(/lacks Read on orders\. Grant it/)
    expect(await problemsOf(worker)).toMatch(/sizes .* lacks Describe on the cluster\. Grant it/)
  })
  await kafka.grant({ user: 'worker', operation: 'Read', on: 'orders' })
  await expectAge(worker, { topic: 'orders', group: 'slow' }, START_MS + 2 * HOUR_MS)
})

describe('on a standalone worker', () => {
  test.skipIf(lacks('kafka'))("lag equals the tool's, with records in the WAL", async () => {
    const worker = await startWorker({ 'compactor.interval.ms': HOUR_MS })
    await createTopic(worker, 'orders', { partitions: 2 })
    await populate(await openWire(worker), 'orders')
    expect(await expectAsTool(worker, ['orders'])).toHaveLength(4)
    await expectAges(worker, 'orders')
    expect(await worker.get('/monitor/topics/orders/offsets')).toEqual([
      { partition: 0, kafka: null, parquet: null, wal: ['0', '9'] },
      { partition: 1, kafka: null, parquet: null, wal: ['0', '3'] },
    ])
    await expectUnknownTopics(worker)
  })

  test('lag is shown with logins on', async () => {
    const worker = await startWorker({
      'standalone.users': `admin:${passwordOf('admin')}`,
      'super.users': 'User:admin',
    })
    const wire = await openWire(worker)
    await logIn(wire, byScram('admin'))
    await wire.create('orders')
    expect(await groupsOf(worker, 'orders')).toEqual([])
    await fill(wire, 'orders', 0, 5)
    await commit(wire, 'slow', 'orders', [2])
    expect(await groupsOf(worker, 'orders')).toMatchObject([{ group: 'slow', lag_records: 3 }])
  })
})
