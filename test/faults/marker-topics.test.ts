// A marker topic's life, request by request: made, grown, damaged, deleted, and denied to the worker.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { splitBatches } from '../../schemas/kafka/batch.ts'
import { CreatePartitions, DeleteTopics } from '../../schemas/kafka/codec.ts'
import { takeCommitted } from '../../schemas/kafka/committed.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { DISKLESS_CONFIG, only, openWire, type Wire } from '../interop/gateway/wire.ts'
import { cleanUp } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { kafkaClient, startKafka } from '../support/kafka.ts'
import { BRISK, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { deleteBefore } from './mirror-rig.ts'
import { type Acl, byScram, passwordOf, SecuredKafka } from './security-rig.ts'
import { WireProducer } from './wire-producer.ts'

const { COORDINATOR_NOT_AVAILABLE, TRANSACTION_ABORTABLE } = ErrorCode

async function open(producer: WireProducer, topic: string, value: string): Promise<void> {
  await producer.join(topic)
  expect(await producer.write(value, topic)).toEqual([0])
}

async function committedIn(wire: Wire, topic: string, partition = 0): Promise<string[]> {
  const topics = [{ topic, partitions: [{ partition, partitionMaxBytes: 1 << 20 }] }]
  const { responses } = await wire.fetch({}, { topics, isolationLevel: 1 })
  const { records, abortedTransactions } = only(only(responses).partitions)
  const batches = splitBatches(records ?? Buffer.alloc(0))
  const committed = takeCommitted(batches, abortedTransactions ?? [], 0n, Infinity)
  return committed.records.map(({ value }) => `${value}`)
}

function untilAlarms(worker: Worker, topic: string, ...alarms: [string, RegExp][]): Promise<void> {
  const expected = alarms.map(([name, text]) => ({ name, message: expect.stringMatching(text) }))
  return eventually(async () => expect((await statusOf(worker, topic)).alarms).toEqual(expected))
}

describe.skipIf(lacks('kafka'))('with Kafka 3.9 as the coordinator', () => {
  let worker: Worker
  let kafka: Wire
  beforeAll(async () => {
    const cluster = await startKafka({ version: '3.9.1' })
    worker = await startWorker({ 'bootstrap.servers': cluster.bootstrapServers })
    kafka = await openWire(cluster)
  })
  afterAll(cleanUp)

  async function begin(topic: string) {
    const wire = await openWire(worker)
    const markers = `__icebridge_markers_${await wire.create(topic, DISKLESS_CONFIG)}`
    const producer = await WireProducer.start(wire, topic, false)
    await open(producer, topic, 'first')
    return { wire, markers, producer }
  }

  const untilCommitted = (wire: Wire, topic: string, values: string[], partition?: number) =>
    eventually(async () => expect(await committedIn(wire, topic, partition)).toEqual(values))

  test('transactions that end unseen by the worker stay apart, and refuse a late write', async () => {
    const { wire, producer } = await begin('apart')
    expect(await statusOf(worker, 'apart')).toMatchObject({ unstable_offsets: 1 })
    await producer.on(kafka).end(true)
    for (const value of ['no', 'second', 'no', 'third']) {
      await open(producer, 'apart', value)
      await producer.on(kafka).end(value !== 'no')
    }
    await untilCommitted(wire, 'apart', ['first', 'second', 'third'])
    await eventually(async () =>
      expect(await producer.on(await openWire(worker)).write('late', 'apart')).toEqual([
        TRANSACTION_ABORTABLE,
      ]),
    )
    expect(await statusOf(worker, 'apart')).toMatchObject({ unstable_offsets: 0, alarms: [] })
  })

  test('the marker topic grows with its topic, and goes after its last transaction', async () => {
    const { wire, markers, producer } = await begin('brief')
    const topics = [{ name: 'brief', count: 2, assignments: null }]
    await wire.call(CreatePartitions, 2, { topics, timeoutMs: 60_000 })
    const other = kafkaClient(worker.bootstrapServers).producer({ transactionalId: 'other' })
    await other.connect()
    const transaction = await other.transaction()
    await transaction.send({ topic: 'brief', messages: [{ partition: 1, value: 'second' }] })
    await transaction.commit()
    await other.disconnect()
    await untilCommitted(wire, 'brief', ['second'], 1)
    await wire.call(DeleteTopics, 4, { topicNames: ['brief'], timeoutMs: 60_000 })
    expect((await kafka.describe(markers)).partitions).toHaveLength(2)
    await producer.end(true)
    await eventually(async () => expect((await kafka.describe(markers)).partitions).toEqual([]))
  })

  test.for(['truncated', 'recreated'])('a %s marker topic decides nothing', async (topic) => {
    const { markers, producer } = await begin(topic)
    await worker.kill()
    await producer.on(kafka).end(false)
    await eventually(async () => (await kafka.latest(markers)).offset === 1n)
    if (topic === 'truncated') await deleteBefore(kafka, markers, 1n)
    else {
      await kafka.call(DeleteTopics, 4, { topicNames: [markers], timeoutMs: 60_000 })
      await eventually(() => kafka.create(markers))
    }
    await worker.restart()
    const wire = await openWire(worker)
    await untilAlarms(worker, topic, ['markers-lost', /lacks offset 0|made again/])
    expect(await producer.on(wire).add(topic)).toEqual([COORDINATOR_NOT_AVAILABLE])
    expect(await committedIn(wire, topic)).toEqual([])
    expect(await statusOf(worker, topic)).toMatchObject({ last_stable_offsets: [0] })
  })
})

describe.skipIf(lacks('kafka'))('with ACLs', () => {
  test('a worker that lacks rights names them, and needs no others', async () => {
    const topic = 'guarded'
    const kafka = await SecuredKafka.start()
    const rights = (user: string, on: string, ...operations: Acl['operation'][]): Acl[] =>
      operations.map((operation) => ({ user, on, operation }))
    const onIds = (user: string): Acl => ({
      user,
      on: '*',
      operation: 'Write',
      isTransactionalId: true,
    })
    await kafka.grant(
      ...rights('worker', topic, 'Read', 'Write', 'AlterConfigs'),
      ...rights('alice', topic, 'All'),
      onIds('alice'),
    )
    const worker = await startWorker({
      ...BRISK,
      'bootstrap.servers': kafka.address('SASL_SSL'),
      'security.protocol': 'SASL_SSL',
      'ssl.truststore.location': kafka.authority.path('ca.crt'),
      'gateway.ssl.keystore.location': kafka.authority.path('gateway.pem'),
      'sasl.mechanism': 'SCRAM-SHA-512',
      'sasl.username': 'worker',
      'sasl.password': passwordOf('worker'),
    })
    const wire = await kafka.connect(worker.gatewayPort, byScram('alice'))
    await wire.create(topic, DISKLESS_CONFIG)
    const producer = await WireProducer.start(wire, topic, false)

    expect(await producer.add(topic)).toEqual([COORDINATOR_NOT_AVAILABLE])
    await untilAlarms(worker, topic, [
      'transactions-blocked',
      /would not create.*__icebridge_markers_;/,
    ])
    await kafka.grant(...rights('worker', '__icebridge_', 'Create', 'Read', 'Write'))
    expect(await producer.add(topic)).toEqual([COORDINATOR_NOT_AVAILABLE])
    await untilAlarms(worker, topic, ['transactions-blocked', /TRANSACTIONAL_ID_AUTHORIZATION/])
    await kafka.grant(onIds('worker'))
    await open(producer, topic, 'paid')
    await producer.end(true)
    await eventually(async () => expect((await statusOf(worker, topic)).table_rows).toBe(1))
    await untilAlarms(worker, topic)
  })
})
