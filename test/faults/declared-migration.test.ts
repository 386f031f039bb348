// Migrations that are declared as connectors, and built-in connectors paused at the worst time.
import { beforeAll, describe, expect, test } from 'vitest'
import { produce } from '../drivers/producer.ts'
import { connectClient } from '../support/connect.ts'
import { eventually } from '../support/eventually.ts'
import { type FaultProxy, startFaultProxy } from '../support/fault-proxy.ts'
import { administer, createTopic, type LocalKafka, startKafka } from '../support/kafka.ts'
import { expectLog, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const CUTOVER = '/connectors/icebridge-cutover'
/** How IncrementalAlterConfigs spells "set the limit to 78". */
const RAISE_FENCE = 'max.message.bytes\x00\x0378'

describe.skipIf(lacks('kafka', 'python'))('a Migration connector', () => {
  let kafka: LocalKafka
  let network: FaultProxy
  let worker: Worker
  let api: ReturnType<typeof connectClient>

  beforeAll(async () => {
    network = await startFaultProxy()
    kafka = await startKafka({
      settings: { 'advertised.listeners': `PLAINTEXT://${network.address}` },
    })
    network.targetPort = kafka.port(1)
    worker = await startWorker({
      'bootstrap.servers': network.address,
      'shell.check.interval.ms': 300,
      'cutover.timeout.ms': 60_000,
    })
    api = connectClient(worker)
  })

  const declare = (name: string, config: object, status = 201) =>
    api.expectStatus(status, 'PUT', `/connectors/${name}/config`, {
      'connector.class': 'Migration',
      ...config,
    })
  const reaches = (topic: string, status: object) =>
    eventually(async () => expect(await statusOf(worker, topic)).toMatchObject(status))

  test('migrates its topics, and fails the task of each that is refused', async () => {
    await createTopic(kafka, 'orders')
    await createTopic(kafka, 'unclean', { configs: { 'unclean.leader.election.enable': 'true' } })
    await createTopic(kafka, '_schemas')
    const producer = await produce(kafka, { client: 'librdkafka', topic: 'orders', count: 50 })
    await declare('listed', {}, 400)
    await declare('listed', {
      topics: 'orders, unclean, _schemas, absent',
      'iceberg.mode': 'none',
      'retention.ms': 86_400_123,
    })
    const { tasks } = await api.shows('listed', 'RUNNING', 'RUNNING', 'FAILED', 'FAILED', 'FAILED')
    expect(tasks[1].trace).toContain('Cannot migrate unclean: an unclean election')
    expect(tasks[2].trace).toContain('keeps its own state')
    expect(tasks[3].trace).toContain('no topic named absent')
    await reaches('orders', { phase: 'diskless', table: null })
    expect(await expectLog(worker, 'orders', [producer])).toHaveLength(50)
    expect(await api.get('/connectors/listed/topics')).toEqual({ listed: { topics: ['orders'] } })
    const resources = [{ type: 2, name: 'orders', configNames: ['retention.ms'] }]
    const described = await administer(kafka, (admin) =>
      admin.describeConfigs({ resources, includeSynonyms: false }),
    )
    expect(described.resources[0].configEntries[0].configValue).toBe('86400123')

    await createTopic(kafka, 'absent')
    await api.expectStatus(204, 'POST', '/connectors/listed/tasks/3/restart')
    await reaches('absent', { phase: 'diskless' })
    await declare('listed', { topics: 'orders', 'iceberg.mod': 'none' }, 200)
    const misspelt = await api.shows('listed', 'RUNNING', 'FAILED')
    expect(misspelt.tasks[0].trace).toContain('Did you mean iceberg.mode?')
    await api.expectStatus(204, 'DELETE', '/connectors/listed')
  })

  test('follows a pattern to new topics, past internal ones, and takes none back', async () => {
    await declare('all', { 'topics.regex': 'orders|late-.*|_.*', target: 'mirroring' })
    await api.shows('all', 'RUNNING', 'RUNNING')
    await createTopic(kafka, 'late-1')
    await reaches('late-1', { phase: 'mirroring', migration: { target: 'mirroring' } })
    await eventually(async () =>
      expect(await api.get('/connectors/all/topics')).toEqual({
        all: { topics: ['late-1', 'orders'] },
      }),
    )
    await api.shows('all', 'RUNNING', 'RUNNING', 'RUNNING')
    await api.expectStatus(200, 'PATCH', '/connectors/all/config', { target: 'diskless' })
    await reaches('late-1', { phase: 'diskless' })
  })

  test('begins no cutover while it or the cutover connector is paused', async () => {
    await createTopic(kafka, 'waiting')
    await api.expectStatus(202, 'PUT', `${CUTOVER}/pause`)
    await declare('patient', { topics: 'waiting' })
    const alarms = [{ message: expect.stringContaining('icebridge-cutover is paused') }]
    await reaches('waiting', { phase: 'mirroring', alarms })
    await api.expectStatus(202, 'PUT', '/connectors/patient/pause')
    await api.shows('patient', 'PAUSED', 'PAUSED')
    await api.expectStatus(202, 'PUT', `${CUTOVER}/resume`)
    await reaches('waiting', { phase: 'mirroring', migration: { target: 'mirroring' }, alarms: [] })
    await api.expectStatus(202, 'PUT', '/connectors/patient/resume')
    await reaches('waiting', { phase: 'diskless' })
  })

  test('a cutover that holds produces runs to its end though stopped, even after a crash', async () => {
    await createTopic(kafka, 'halfway')
    const producer = await produce(kafka, { client: 'librdkafka', topic: 'halfway', count: 50 })
    // Cut off from Kafka once the fence is up, the cutover cannot seal.
    const fenced = network.loseReplyTo(RAISE_FENCE).then(() => network.refuse())
    await declare('bold', { topics: 'halfway' })
    await fenced
    await api.expectStatus(204, 'PUT', `${CUTOVER}/stop`)
    await api.expectStatus(400, 'DELETE', CUTOVER)
    await api.expectStatus(204, 'DELETE', '/connectors/bold')
    await worker.kill()
    network.heal()
    await worker.restart()
    await reaches('halfway', { phase: 'diskless' })
    await api.shows('icebridge-cutover', 'STOPPED')
    expect(await expectLog(worker, 'halfway', [producer])).toHaveLength(50)
  })
})
