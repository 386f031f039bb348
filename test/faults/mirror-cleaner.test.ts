// Compacted topics under Kafka's real cleaner: what a mirror may miss, and the way back.
import { beforeAll, describe, expect, test } from 'vitest'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { readTopic } from '../drivers/consumer.ts'
import { openWire, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { type Cluster, type LocalKafka, startKafka } from '../support/kafka.ts'
import { BRISK, migrate, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import {
  configure,
  mirror,
  offsetsInTable,
  untilAlarm,
  untilMirroredTo,
  write,
} from './mirror-rig.ts'
import { planOf, warned } from './plan-rig.ts'
import { expectSameInKafka, ownSettings, PATIENCE_MS, rollBack } from './rollback-rig.ts'

const EAGER = { 'cleanup.policy': 'compact', 'segment.ms': '1', 'min.cleanable.dirty.ratio': '0' }
const DAY_MS = '86400000'

function record(key: string, value: string | null): Buffer {
  const timestamp = BigInt(Date.now())
  return encodeRecords([
    { timestamp, key: Buffer.from(key), value: value === null ? null : Buffer.from(value) },
  ])
}

async function keysIn(cluster: Cluster, topic: string): Promise<string[]> {
  return [...new Set((await readTopic(cluster, topic)).map(({ key }) => `${key}`))]
}

describe.skipIf(lacks('kafka', 'python'))('a compacted topic', () => {
  let kafka: LocalKafka
  let worker: Worker
  let direct: Wire

  beforeAll(async () => {
    kafka = await startKafka({ settings: { 'log.cleaner.backoff.ms': 200 } })
    worker = await startWorker({
      ...BRISK,
      'bootstrap.servers': kafka.bootstrapServers,
      'cutover.timeout.ms': PATIENCE_MS,
      'plan.watch.ms': 100,
    })
    direct = await openWire(kafka)
  })

  /** While the worker is down, a key that it has mirrored is deleted, and then its tombstone. */
  async function missTombstone(topic: string, ...settings: string[]): Promise<void> {
    await direct.create(topic, { ...EAGER, 'delete.retention.ms': '1000' })
    for (const key of ['deleted', 'kept']) await write(direct, topic, record(key, 'value'))
    await mirror(worker, topic, ...settings)
    await eventually(async () => (await statusOf(worker, topic)).table_rows === 2)
    await worker.kill()
    await write(direct, topic, record('deleted', null))
    await eventually(async () => {
      await write(direct, topic, record('filler', 'rolls a segment'))
      expect(await keysIn(kafka, topic)).toEqual(['kept', 'filler'])
    })
    // Too late for that tombstone, but it gives a new copy time.
    await configure(direct, topic, 'delete.retention.ms', DAY_MS)
    await worker.restart()
  }

  test('is copied anew when its mirror has missed a tombstone', async () => {
    const topic = 'accounts'
    await missTombstone(topic)
    await migrate(worker, topic)
    expect(await keysIn(worker, topic)).toEqual(['kept', 'filler'])
    const { table } = await statusOf(worker, topic)
    await eventually(async () => expect((await offsetsInTable(worker, table))[0]).toBe(1))
  })

  test('stays on Kafka when a copy table may have missed one', async () => {
    const topic = 'profiles'
    await missTombstone(topic, 'iceberg.mode=copy')
    expect(await untilAlarm(worker, topic)).toMatch(/missed a tombstone.*another iceberg.table/)
    expect(await worker.cli('migrate', topic)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('missed a tombstone'),
    })
    await untilMirroredTo(worker, topic, 2)
  })

  test('rolls back with every record since the cutover, and its own policy', async () => {
    const topic = 'settings'
    const own = { 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': '0.0' }
    await direct.create(topic, own)
    await write(direct, topic, record('colour', 'red'))
    expect(warned(await planOf(worker, topic))).toContain('compacted')
    expect(warned(await planOf(worker, topic, '--set', 'iceberg.mode=copy'))).not.toContain(
      'compacted',
    )
    await migrate(worker, topic)
    const gateway = await openWire(worker)
    for (const value of ['green', null, 'blue'])
      await write(gateway, topic, record('colour', value))
    await eventually(async () => (await statusOf(worker, topic)).table_rows === 4)
    const records = await readTopic(worker, topic)

    await rollBack(worker, topic)
    await expectSameInKafka(kafka, topic, records)
    expect(records).toHaveLength(4)
    expect(await ownSettings(kafka, topic)).toEqual(own)
  })
})
