// A compacted topic is cleaned by a worker that keeps being killed, as clients and PyIceberg see it.
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readTopic, startConsumer } from '../drivers/consumer.ts'
import { produce } from '../drivers/producer.ts'
import type { StoredRecord } from '../drivers/records.ts'
import { DISKLESS_CONFIG, openWire } from '../interop/gateway/wire.ts'
import { DIALECTS } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { administer, startKafka } from '../support/kafka.ts'
import { statusOf, untilCompacted } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { kafkaColumnsOfRecord, kafkaColumnsOfRow, readTable } from '../support/table.ts'
import { startWorker } from '../support/worker.ts'
import { playAgainstReference } from '../unit/compactor/keys-model.ts'

const TOPIC = 'balances'
const KEYS = 500
const UPDATES = 3000
/** The log ends with tombstones, so that its last records go. */
const DELETED = 100
const KILLS = 3

function latestOf(records: readonly StoredRecord[]): StoredRecord[] {
  const latest = new Map(records.map((record) => [String(record.key), record]))
  return records.filter((record) => record.value && latest.get(String(record.key)) === record)
}

test.each(DIALECTS)(
  'a long random log is cleaned as a reference says, on %s',
  { timeout: 600_000 },
  (dialect) => playAgainstReference(dialect, DIALECTS.indexOf(dialect) + 2, 25),
)

test.skipIf(lacks('kafka', 'python'))(
  'log and table end with the latest value of each key, through kill -9',
  { timeout: 600_000 },
  async () => {
    const worker = await startWorker({
      'bootstrap.servers': (await startKafka()).bootstrapServers,
      'compactor.interval.ms': 250,
      'compactor.key.map.bytes': 9000,
      'parquet.row.group.bytes': 8192,
      'storage.delete.grace.ms': 200,
      'wal.flush.ms': 10,
    })
    const settings = {
      'cleanup.policy': 'compact',
      'delete.retention.ms': '500',
      'min.cleanable.dirty.ratio': '0',
    }
    const configure = (more: Record<string, string>): Promise<unknown> => {
      const all = Object.entries({ ...DISKLESS_CONFIG, ...settings, ...more })
      const configEntries = all.map(([name, value]) => ({ name, value }))
      const resources = [{ type: 2, name: TOPIC, configEntries }]
      return administer(worker, (admin) => admin.alterConfigs({ validateOnly: false, resources }))
    }
    const topicId = await (await openWire(worker)).create(TOPIC, {
      ...DISKLESS_CONFIG,
      ...settings,
      'min.compaction.lag.ms': '3600000',
    })
    await produce(worker, {
      client: 'librdkafka',
      topic: TOPIC,
      compression: 'lz4',
      count: UPDATES + DELETED,
      recordsPerSecond: 1000,
      record: (sequence) => ({
        key: Buffer.from(`account-${(sequence * sequence + sequence * (sequence >> 5)) % KEYS}`),
        value: sequence < UPDATES ? Buffer.from(JSON.stringify({ cents: sequence })) : null,
      }),
    })
    await untilCompacted(worker, TOPIC)
    const rows = async (): Promise<number> => (await statusOf(worker, TOPIC)).table_rows
    await eventually(async () => (await rows()) === UPDATES + DELETED)
    const written = await readTopic(worker, TOPIC)
    const expected = latestOf(written)
    const { table } = await statusOf(worker, TOPIC)
    const whole = await readTable(worker, table)

    const folder = join(worker.dataDir, 'objects', 'tables', topicId, 'data')
    const files = async (): Promise<string[]> =>
      (await readdir(folder)).filter((name) => name.endsWith('.parquet'))
    await configure({})
    for (let kill = 0; kill < KILLS; kill++) {
      const before = new Set(await files())
      const hasNewFile = async () => (await files()).some((name) => !before.has(name))
      const isDone = async () => (await rows()) === expected.length
      await eventually(async () => (await hasNewFile()) || isDone(), { intervalMs: 2 })
      await worker.kill()
      await worker.restart()
    }
    await eventually(async () => expect(await rows()).toBe(expected.length))

    // Each of these reads until it stands at the high watermark.
    expect(await readTopic(worker, TOPIC)).toEqual(expected)
    expect(await readTopic(worker, TOPIC, { client: 'java' })).toEqual(expected)
    const cleaned = await readTable(worker, table)
    expect(cleaned.rows.map(kafkaColumnsOfRow)).toEqual(expected.map(kafkaColumnsOfRecord))
    expect(cleaned.rows).toEqual(expected.map(({ offset }) => whole.rows[Number(offset)]))
    const old = await readTable(worker, table, { snapshotId: whole.snapshotIds.at(-1) })
    expect(old.rows).toEqual(whole.rows)

    const path = `/iceberg/v1/namespaces/${table.replace('.', '/tables/')}`
    type Loaded = { metadata: { snapshots: { summary: Record<string, string> }[] } }
    let total = 0
    for (const { summary } of (await worker.get<Loaded>(path)).metadata.snapshots) {
      const gained = Number(summary['added-records'] ?? 0) - Number(summary['deleted-records'] ?? 0)
      total += gained
      expect(Number(summary['total-records'])).toBe(total)
      if (gained < 0) expect(['overwrite', 'delete']).toContain(summary.operation)
    }
    expect(total).toBe(expected.length)

    const consumer = await startConsumer(worker, { client: 'kafkajs', topics: [TOPIC] })
    const record = () => ({ key: Buffer.from('new'), value: Buffer.from('{}') })
    const last = await produce(worker, { client: 'librdkafka', topic: TOPIC, count: 1, record })
    await consumer.catchUp([last])
    expect(consumer.received.map(({ offset }) => offset)).toEqual([
      ...expected.map(({ offset }) => offset),
      BigInt(UPDATES + DELETED),
    ])
    await consumer.stop()

    await configure({ 'iceberg.snapshot.retention.ms': '0' })
    await eventually(async () => {
      const names = await files()
      expect(whole.files.filter((file) => names.some((name) => file.endsWith(name)))).toEqual([])
    })
    expect((await statusOf(worker, TOPIC)).alarms).toEqual([])
  },
)
