// Topics and their settings on a cluster with no Kafka, where Kafka has no answer to compare with.
import { beforeAll, describe, expect, test } from 'vitest'
import type { Edit } from '../../plugins/topics/service.ts'
import {
  CreatePartitions,
  CreateTopics,
  type CreateTopicsRequestCreatableTopic,
  DeleteTopics,
  DescribeConfigs,
  type Draft,
  IncrementalAlterConfigs,
  Metadata,
} from '../../schemas/kafka/codec.ts'
import { ConfigResource } from '../../schemas/kafka/configs.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { batchOf, entries, only, openWire, type Wire } from '../interop/gateway/wire.ts'
import { startStores, startWorkers } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { BRISK, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const { TOPIC, BROKER, GROUP } = ConfigResource

async function create(wire: Wire, name: string, more?: Draft<CreateTopicsRequestCreatableTopic>) {
  const topics = [{ name, numPartitions: 1, replicationFactor: 3, ...more }]
  return only((await wire.call(CreateTopics, 7, { topics })).topics)
}

async function alter(wire: Wire, resourceType: number, resourceName: string, configs: Edit[]) {
  const resources = [{ resourceType, resourceName, configs }]
  return only((await wire.call(IncrementalAlterConfigs, 1, { resources })).responses)
}

async function settingsOf(wire: Wire, resourceType: number, resourceName: string) {
  const resources = [{ resourceType, resourceName, configurationKeys: null }]
  const { configs } = only((await wire.call(DescribeConfigs, 4, { resources })).results)
  return Object.fromEntries(configs.map(({ name, value }) => [name, value]))
}

async function askFor(wire: Wire, name: string) {
  const request = { topics: [{ name }], allowAutoTopicCreation: true }
  return only((await wire.call(Metadata, 12, request)).topics)
}

describe('one worker', () => {
  let worker: Worker
  let wire: Wire

  beforeAll(async () => {
    worker = await startWorker({ ...BRISK, 'num.partitions': 2, 'max.partitions': 50 })
    wire = await openWire(worker)
  })

  test('a topic that is created again gets a table of its own, and the old one stays', async () => {
    const fill = async (...values: string[]): Promise<string> => {
      expect(await create(wire, 'Re-born')).toMatchObject({ errorCode: 0 })
      expect(await wire.produce('Re-born', batchOf(...values))).toMatchObject({ baseOffset: 0n })
      await eventually(async () => (await statusOf(worker, 'Re-born')).table_rows === values.length)
      const { table } = await statusOf(worker, 'Re-born')
      await wire.call(DeleteTopics, 5, { topicNames: ['Re-born'] })
      return table
    }
    expect(await fill('a', 'b')).toBe('kafka.re_born')
    expect(await fill('c')).toMatch(/^kafka\.re_born_[\da-f]{8}$/)
    expect(await worker.get('/iceberg/v1/namespaces/kafka/tables/re_born')).toMatchObject({
      metadata: { snapshots: [{ summary: { 'total-records': '2' } }] },
    })
    const insisting = await create(wire, 'Re-born', {
      configs: entries({ 'iceberg.table': 're_born' }),
    })
    expect(insisting.errorMessage).toContain('belongs to a deleted topic Re-born')
  })

  test('asking for a topic creates it, if its name is legal', async () => {
    expect((await askFor(wire, 'asked')).partitions).toHaveLength(2)
    expect((await askFor(wire, 'not legal')).errorCode).toBe(ErrorCode.INVALID_TOPIC_EXCEPTION)
    expect((await askFor(wire, '__consumer_offsets')).partitions).toEqual([])
  })

  test.each([
    ['diskless.enable', 'false', 'Every topic is diskless'],
    ['ursa.storage.enable', 'FALSE', 'Every topic is diskless'],
    ['iceberg.mode', 'both', 'must be one of shared, copy, none'],
    ['constructor', '1', 'Unknown topic config name'],
    ['__proto__', '1', 'Unknown topic config name'],
  ])('%s=%s is refused', async (name, value, words) => {
    expect(await create(wire, 'refused', { configs: [{ name, value }] })).toMatchObject({
      errorCode: ErrorCode.INVALID_CONFIG,
      errorMessage: expect.stringContaining(words),
    })
    expect((await wire.describe('refused')).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
  })

  test('partitions are bounded', async () => {
    const refused = { errorCode: ErrorCode.POLICY_VIOLATION }
    await wire.create('growing')
    for (const count of [51, 2 ** 31 - 1]) {
      expect(await create(wire, 'huge', { numPartitions: count })).toMatchObject(refused)
      const topics = [{ name: 'growing', count, assignments: null }]
      expect((await wire.call(CreatePartitions, 3, { topics })).results).toMatchObject([refused])
    }
  })

  test('a default reaches old and new topics, and outlasts a restart', async () => {
    const large = batchOf('x'.repeat(500))
    await wire.create('older', { 'diskless.enable': 'true' })
    await wire.create('own', { 'max.message.bytes': '1000' })
    await alter(wire, BROKER, '', entries({ 'message.max.bytes': '300' }))
    await worker.restart()
    wire = await openWire(worker)
    await wire.create('newer')
    for (const name of ['older', 'newer']) {
      expect((await wire.produce(name, large)).errorCode).toBe(ErrorCode.MESSAGE_TOO_LARGE)
    }
    expect((await wire.produce('own', large)).errorCode).toBe(0)
    expect(await settingsOf(wire, BROKER, '')).toEqual({ 'message.max.bytes': '300' })

    await alter(wire, BROKER, '', [{ name: 'message.max.bytes', value: null, configOperation: 1 }])
    expect((await wire.produce('older', large)).errorCode).toBe(0)
  })

  test("the worker's settings are shown, and cannot be altered", async () => {
    expect(await settingsOf(wire, BROKER, '0')).toMatchObject({ 'num.partitions': '2' })
    expect(await settingsOf(wire, GROUP, 'any')).toMatchObject({
      'consumer.session.timeout.ms': '45000',
    })
    const refusals = [
      await alter(wire, BROKER, '', entries({ 'num.partitions': '3' })),
      await alter(wire, BROKER, '0', entries({ 'log.retention.ms': '3' })),
      await alter(wire, GROUP, 'any', entries({ 'consumer.session.timeout.ms': '50000' })),
    ]
    for (const { errorCode } of refusals) expect(errorCode).toBe(ErrorCode.INVALID_CONFIG)
  })
})

test('creation by asking, and deletion, can be switched off', async () => {
  const off = { 'auto.create.topics.enable': false, 'delete.topic.enable': false }
  const wire = await openWire(await startWorker(off))
  expect((await askFor(wire, 'asked')).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
  await wire.create('kept')
  const { responses } = await wire.call(DeleteTopics, 5, { topicNames: ['kept'] })
  expect(only(responses).errorCode).toBe(ErrorCode.TOPIC_DELETION_DISABLED)
  expect((await wire.describe('kept')).errorCode).toBe(0)
})

test.skipIf(lacks('postgres', 's3'))(
  'every worker knows a change once it is answered',
  async () => {
    const { workers } = await startWorkers(await startStores(), { workers: [{}, {}] })
    const [one, other] = (await Promise.all(workers.map(openWire))) as [Wire, Wire]
    const racing = await Promise.all([create(one, 'orders'), create(other, 'orders')])
    expect(racing.map(({ errorCode }) => errorCode).sort()).toEqual([
      0,
      ErrorCode.TOPIC_ALREADY_EXISTS,
    ])

    await alter(one, TOPIC, 'orders', entries({ 'max.message.bytes': '80' }))
    expect((await other.produce('orders', batchOf('a'))).errorCode).toBe(
      ErrorCode.MESSAGE_TOO_LARGE,
    )
    await one.call(CreatePartitions, 3, {
      topics: [{ name: 'orders', count: 3, assignments: null }],
    })
    expect((await other.describe('orders')).partitions).toHaveLength(3)
    await one.call(DeleteTopics, 5, { topicNames: ['orders'] })
    expect((await other.describe('orders')).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
  },
)
