// Creating, growing, configuring and deleting diskless topics with Kafka's admin calls.
import { beforeAll, describe, expect, test } from 'vitest'
import { probe } from '../../../plugins/migration/fence.ts'
import {
  AlterConfigs,
  CreateTopics,
  DeleteTopics,
  DescribeConfigs,
  IncrementalAlterConfigs,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'
import { eventually } from '../../support/eventually.ts'
import { administer, createTopic, endOffsets, kafkaTool, startKafka } from '../../support/kafka.ts'
import { lacks } from '../../support/needs.ts'
import { startWorker, type Worker } from '../../support/worker.ts'
import { batchOf, DISKLESS_CONFIG, entries, only, openWire, type Wire } from './wire.ts'

type Texts = Record<string, string>

let worker: Worker
let gateway: Wire
let broker: Wire

/** The settings made on the topic itself. */
async function settingsOf(wire: Wire, resourceName: string): Promise<Record<string, unknown>> {
  const resources = [{ resourceType: 2, resourceName, configurationKeys: null }]
  const { configs } = only((await wire.call(DescribeConfigs, 4, { resources })).results)
  const own = configs.filter(({ configSource }) => configSource === 1)
  return Object.fromEntries(own.map(({ name, value }) => [name, value]))
}

function expectSettings(wire: Wire, topic: string, settings: Texts): Promise<void> {
  return eventually(async () => expect(await settingsOf(wire, topic)).toEqual(settings))
}

async function edit(resourceName: string, name: string, value: string | null, operation?: number) {
  const configs = [{ name, value, configOperation: operation ?? (value === null ? 1 : 0) }]
  const resources = [{ resourceType: 2, resourceName, configs }]
  return only((await gateway.call(IncrementalAlterConfigs, 1, { resources })).responses)
}

async function tryToCreate(name: string, settings: Texts, validateOnly = false) {
  const topics = [{ name, numPartitions: 1, replicationFactor: 1, configs: entries(settings) }]
  const request = { topics, timeoutMs: 60_000, validateOnly }
  return only((await gateway.call(CreateTopics, 7, request)).topics)
}

describe.skipIf(lacks('kafka'))('administering through the gateway', () => {
  beforeAll(async () => {
    const kafka = await startKafka()
    worker = await startWorker({ 'bootstrap.servers': kafka.bootstrapServers })
    gateway = await openWire(worker)
    broker = await openWire(kafka)
  })

  test('works with Kafka’s own tools', async () => {
    const configs = { 'ursa.storage.enable': 'TRUE', 'iceberg.table': 'shop.tools' }
    await createTopic(worker, 'tools', { configs })
    const target = ['--bootstrap-server', worker.bootstrapServers, '--topic', 'tools']
    const changes = ['--alter', '--add-config', 'value.format=bytes,retention.ms=5000000']
    expect(await kafkaTool('configs', [...target, ...changes])).toMatchObject({ status: 0 })
    await expectSettings(broker, 'tools', { 'max.message.bytes': '78', 'retention.ms': '5000000' })
    const { stdout } = await kafkaTool('topics', [...target, '--describe'])

    expect(stdout).toContain('diskless.enable=true')
    expect(stdout).toContain('iceberg.table=shop.tools')
    expect(stdout).toContain('value.format=bytes')
    expect(stdout).toContain('retention.ms=5000000')
    expect(stdout).not.toContain('max.message.bytes')
    expect(await worker.get('/topics/tools')).toMatchObject({ phase: 'diskless' })
  })

  test.each<[Texts, RegExp]>([
    [{ 'iceberg.mode': 'sideways' }, /iceberg\.mode/],
    [{ 'no.such.setting': '1', 'iceberg.mode': 'sideways' }, /Unknown topic config/],
    [{ 'max.message.bytes': 'many' }, /max\.message\.bytes/],
    [{ 'diskless.enable': 'yes' }, /true, false/],
    [{ 'ursa.storage.enable': 'false' }, /disagree/],
  ])('creates nothing for %j', async (settings, message) => {
    const result = await tryToCreate('refused', { ...DISKLESS_CONFIG, ...settings })
    expect(result.errorCode).toBe(ErrorCode.INVALID_CONFIG)
    expect(result.errorMessage).toMatch(message)
    expect((await broker.describe('refused')).errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
  })

  test('only validates when asked to, and leaves a classic topic of that name alone', async () => {
    expect(await tryToCreate('taken', DISKLESS_CONFIG, true)).toMatchObject({ errorCode: 0 })
    await gateway.create('taken', { 'diskless.enable': 'false' })
    const { errorCode } = await tryToCreate('taken', DISKLESS_CONFIG)
    expect(errorCode).toBe(ErrorCode.TOPIC_ALREADY_EXISTS)
    await gateway.produce('taken', batchOf('a'))
    expect((await broker.latest('taken')).offset).toBe(1n)
  })

  test('applies max.message.bytes to the log, and never lifts the fence', async () => {
    const fence = { 'max.message.bytes': '78' }
    const large = batchOf('a'.repeat(1000))
    await gateway.create('sized', { ...DISKLESS_CONFIG, 'max.message.bytes': '500' })
    await expectSettings(gateway, 'sized', { ...DISKLESS_CONFIG, 'max.message.bytes': '500' })
    expect((await gateway.produce('sized', large)).errorCode).toBe(ErrorCode.MESSAGE_TOO_LARGE)

    expect(await edit('sized', 'max.message.bytes', null)).toMatchObject({ errorCode: 0 })
    expect(await edit('sized', 'value.format', 'bytes')).toMatchObject({ errorCode: 0 })
    expect(await edit('sized', 'segment.ms', '8000000')).toMatchObject({ errorCode: 0 })
    expect((await gateway.produce('sized', large)).errorCode).toBe(0)
    await expectSettings(broker, 'sized', { ...fence, 'segment.ms': '8000000' })

    const retention = { 'retention.ms': '7000000' }
    const resources = [{ resourceType: 2, resourceName: 'sized', configs: entries(retention) }]
    await gateway.call(AlterConfigs, 2, { resources })
    await expectSettings(broker, 'sized', { ...fence, ...retention })
    const ours = { ...DISKLESS_CONFIG, 'value.format': 'bytes' }
    await expectSettings(gateway, 'sized', { ...ours, ...retention })
  })

  test('refuses to change where a topic is stored', async () => {
    await gateway.create('stays-classic')
    await gateway.create('stays-diskless', DISKLESS_CONFIG)
    const refusals = [
      await edit('stays-classic', 'diskless.enable', 'true'),
      await edit('stays-diskless', 'ursa.storage.enable', 'false'),
      await edit('stays-diskless', 'diskless.enable', null),
    ]
    for (const { errorMessage } of refusals) expect(errorMessage).toContain('icebridge migrate')
    expect(await edit('stays-diskless', 'diskless.enable', 'true')).toMatchObject({ errorCode: 0 })
  })

  test('makes a diskless topic compacted, whose log then wants keys', async () => {
    const lags = { 'delete.retention.ms': '5000', 'min.compaction.lag.ms': '6000' }
    await gateway.create('keyed', { ...DISKLESS_CONFIG, ...lags })
    expect(await edit('keyed', 'cleanup.policy', 'compact', 2)).toMatchObject({ errorCode: 0 })
    const settings = { ...lags, 'cleanup.policy': 'delete,compact' }
    await expectSettings(gateway, 'keyed', { ...DISKLESS_CONFIG, ...settings })
    await expectSettings(broker, 'keyed', { ...settings, 'max.message.bytes': '78' })

    const keyless = encodeRecords([{ timestamp: BigInt(Date.now()), value: Buffer.alloc(100) }])
    expect((await gateway.produce('keyed', keyless)).errorCode).toBe(ErrorCode.INVALID_RECORD)
    expect((await gateway.produce('keyed', batchOf('a'))).errorCode).toBe(0)
    // The shell checks the size first, so its fence can be proved as any other's.
    expect((await broker.produce('keyed', probe())).errorCode).toBe(ErrorCode.MESSAGE_TOO_LARGE)
  })

  test('adds partitions to the log', async () => {
    await gateway.create('growing', DISKLESS_CONFIG)
    await gateway.produce('growing', batchOf('a'))
    await administer(worker, (admin) =>
      admin.createPartitions({ topicPartitions: [{ topic: 'growing', count: 3 }] }),
    )
    await eventually(async () => expect(await endOffsets(worker, 'growing')).toEqual([1n, 0n, 0n]))
  })

  test.each(['gateway', 'Kafka'])('forgets a topic that was deleted in %s', async (where) => {
    const name = `reborn-${where}`
    const topicId = await gateway.create(name, DISKLESS_CONFIG)
    await gateway.produce(name, batchOf('old'))
    const wire = where === 'Kafka' ? broker : gateway
    await wire.call(DeleteTopics, 6, { topics: [{ name: null, topicId }], timeoutMs: 60_000 })
    await eventually(async () => (await broker.describe(name)).errorCode !== 0)

    await gateway.create(
      name,
      where === 'Kafka' ? {} : { ...DISKLESS_CONFIG, 'iceberg.mode': 'none' },
    )
    expect(await gateway.produce(name, batchOf('new'))).toMatchObject({ baseOffset: 0n })
  })
})
