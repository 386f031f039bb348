// `verify` on healthy live topics, and on topics whose files have been tampered with.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import type { Report } from '../../plugins/migration/verify/report.ts'
import { startProducer } from '../drivers/producer.ts'
import { batchOf, openWire, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, type LocalKafka, startKafka } from '../support/kafka.ts'
import { BRISK, migrate, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { runPython } from '../support/python.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { forged } from './forgery.ts'

const REWRITE = new URL('rewrite_table.py', import.meta.url)

describe.skipIf(lacks('kafka', 'python'))('verify', () => {
  let kafka: LocalKafka
  let worker: Worker
  let direct: Wire

  beforeAll(async () => {
    kafka = await startKafka({
      settings: { 'log.retention.check.interval.ms': 1000, 'log.initial.task.delay.ms': 30_000 },
    })
    worker = await startWorker({
      ...BRISK,
      'bootstrap.servers': kafka.bootstrapServers,
      'cutover.timeout.ms': 25_000,
      'parquet.row.group.bytes': 4096,
    })
    direct = await openWire(kafka)
  })

  async function verify(topic: string, status: number): Promise<Report> {
    const outcome = await worker.cli('verify', topic, '--json')
    expect(outcome.status, outcome.stdout + outcome.stderr).toBe(status)
    expect(outcome.stdout).not.toContain('amount')
    return JSON.parse(outcome.stdout)
  }

  const differencesIn = ({ comparisons }: Report): string[] =>
    comparisons.flatMap(({ sides, difference }) =>
      difference ? [`${sides} ${difference.offset}: ${difference.message}`] : [],
    )

  const countsOf = ({ comparisons }: Report, sides: string): number =>
    comparisons.reduce(
      (sum, each) => sum + (`${each.sides}` === sides ? (each.counts[0] ?? 0) : 0),
      0,
    )

  /** Ten records in one file of the table, which is returned. */
  async function mirrored(topic: string, ...settings: string[]): Promise<string> {
    const topicId = await direct.create(topic)
    const values = Array.from({ length: 10 }, (_, index) => `{"amount":${100 + index}}`)
    await direct.produce(topic, batchOf(...values))
    await migrate(worker, topic, '--to', 'mirroring', ...settings.flatMap((one) => ['--set', one]))
    await eventually(async () =>
      expect((await statusOf(worker, topic)).table_rows).toBeGreaterThan(0),
    )
    return join(worker.dataDir, 'objects', 'tables', topicId, 'data')
  }

  async function onlyFileIn(folder: string): Promise<string> {
    const names = (await readdir(folder)).filter((name) => name.endsWith('.parquet'))
    expect(names).toHaveLength(1)
    return join(folder, names[0] ?? '')
  }

  test('finds an altered record whose CRCs are all valid, and then a flipped bit', async () => {
    const path = await onlyFileIn(await mirrored('altered'))
    const healthy = await verify('altered', 0)
    expect([countsOf(healthy, 'kafka,log'), countsOf(healthy, 'log,table')]).toEqual([10, 10])

    const original = await readFile(path)
    await writeFile(path, await forged(original, '"amount":107', '"amount":907'))
    const report = await verify('altered', 1)
    expect(report.problems).toEqual([])
    expect(differencesIn(report)).toEqual(['kafka,log 7: Kafka and the log have different records'])
    const { stdout } = await worker.cli('verify', 'altered')
    expect(stdout).toContain('Partition 0, offset 7: Kafka and the log have different records.')

    original.writeUInt8(original.readUInt8(100) ^ 1, 100)
    await writeFile(path, original)
    expect((await verify('altered', 1)).problems).toContainEqual(
      expect.stringContaining('is damaged'),
    )
  })

  test('finds a missing file, though the worker has its records in memory', async () => {
    const path = await onlyFileIn(await mirrored('missing'))
    await migrate(worker, 'missing')
    await (await openWire(worker)).fetch({ missing: 0n })
    await rm(path)
    const report = await verify('missing', 1)
    expect(report.problems.toSorted()).toEqual([
      expect.stringMatching(/The log's object .*\.parquet is missing/),
      `The table's file file://${path} is missing.`,
    ])
    expect(differencesIn(report)).toContain('log 0: the log cannot be read there')
  })

  test('finds a file that is missing from a copy table alone', async () => {
    const folder = await mirrored('copied', 'iceberg.mode=copy')
    expect(countsOf(await verify('copied', 0), 'log,table')).toBe(10)
    await rm(await onlyFileIn(folder.replace('/tables/', '/copies/')))
    const report = await verify('copied', 1)
    expect(report.problems).toEqual([expect.stringMatching(/The table's file .* is missing/)])
    expect(differencesIn(report)).toEqual(['log,table 0: the table lacks it'])
  })

  test('follows a copy table that another writer rewrites, and finds a row too many or few', async () => {
    const topic = 'rewritten'
    await mirrored(topic, 'iceberg.mode=copy', 'iceberg.partition.by=_kafka_partition')
    const rewrite = (rows: string) =>
      runPython(REWRITE, [`${worker.url}/iceberg`, `kafka.${topic}`, rows])
    await rewrite('9,8,7,6,5,4,3,2,1,0')
    expect(countsOf(await verify(topic, 0), 'log,table')).toBe(10)
    await rewrite('0,1,2,3,4,4,5,6,7,8,9')
    expect(differencesIn(await verify(topic, 1))).toEqual(['log,table 4: the table has it 2 times'])
    await rewrite('0,1,3,4')
    expect(differencesIn(await verify(topic, 1))).toEqual(['log,table 2: the table lacks it'])
  })

  /** Changes a name that no statistic has, in a file that then passes for another writer's. */
  async function alter(topicId: string, from: string, to: string, suffix = ''): Promise<void> {
    const folder = join(worker.dataDir, 'objects', 'copies', topicId, 'data')
    let altered = 0
    for (const name of await readdir(folder)) {
      const bytes = await readFile(join(folder, name))
      if (!name.endsWith(suffix) || !bytes.includes(from)) continue
      bytes.write(to, bytes.indexOf(from))
      for (const mark of ['ICEB', 'icebridge.blocks']) bytes.write('x', bytes.indexOf(mark))
      await writeFile(join(folder, name), bytes)
      altered++
    }
    expect(altered).toBe(1)
  }

  test.each([
    { topic: 'payees', settings: [], by: 'rows', rows: 7, notes: [] },
    {
      topic: 'upserted',
      settings: ['iceberg.upsert=true', 'iceberg.upsert.columns=id'],
      by: 'found rows',
      rows: 6,
      notes: [expect.stringMatching(/Live rows were not checked for a key that has a null/)],
    },
  ])('finds an altered value in the copy table $topic, whose schema grew', async (table) => {
    const { topic, by, rows, notes } = table
    const topicId = await direct.create(topic)
    const copied = (count: number) =>
      eventually(async () => expect((await statusOf(worker, topic)).table_rows).toBe(count))
    await direct.produce(topic, batchOf('{"id":1,"to":"ann"}', '{"id":2,"to":"bob"}'))
    const settings = ['iceberg.mode=copy', ...table.settings].flatMap((one) => ['--set', one])
    await migrate(worker, topic, '--to', 'mirroring', ...settings)
    await copied(2)
    const later = [
      '{"id":3,"to":"cy"}',
      '{"id":3,"to":"al","paid":true,"fee":0.5}',
      '{"id":1,"to":"maria","tags":["x",null]}',
      '{"id":4,"to":"zoe","bank":{"codes":[1,2]}}',
      '{"id":5,"tags":[]}',
    ]
    await direct.produce(topic, batchOf(...later))
    await copied(rows)
    const healthy = await verify(topic, 0)
    expect(healthy.notes).toEqual(notes)
    expect(healthy.comparisons).toContainEqual(
      expect.objectContaining({ by, to: 7, counts: [rows, rows] }),
    )

    await alter(topicId, 'maria', 'mario')
    const report = await verify(topic, 1)
    expect(report.problems).toEqual([])
    const message = "the table's row differs from the log's record"
    expect(differencesIn(report)).toEqual([`log,table 4: ${message}`])
    const { stdout } = await worker.cli('verify', topic)
    expect(stdout).toContain(`Partition 0, offset 4: ${message}.`)
  })

  test('finds an upsert table whose live rows are not the latest of each key', async () => {
    const topic = 'stale'
    const topicId = await direct.create(topic)
    const write = async (rows: number, ...ids: string[]): Promise<void> => {
      await direct.produce(topic, batchOf(...ids.map((id) => `{"id":"${id}"}`)))
      await eventually(async () => expect((await statusOf(worker, topic)).table_rows).toBe(rows))
    }
    const settings = ['iceberg.mode=copy', 'iceberg.upsert=true', 'iceberg.upsert.columns=id']
    await migrate(worker, topic, '--to', 'mirroring', ...settings.flatMap((one) => ['--set', one]))
    await write(3, 'bob', 'maria', 'mario')
    await write(6, 'ann', 'maria', 'zoe')
    const live = expect.objectContaining({ by: 'live rows', to: 6, counts: [5, 5] })
    expect((await verify(topic, 0)).comparisons).toContainEqual(live)

    await alter(topicId, 'maria', 'mario', '-deletes.parquet')
    expect(differencesIn(await verify(topic, 1))).toEqual([
      "log,table 1: its row is live in the table, and is not its key's latest",
    ])
  })

  test('refuses a classic topic', async () => {
    await direct.create('classic')
    const stderr = expect.stringMatching(/migrate it first/)
    expect(await worker.cli('verify', 'classic')).toMatchObject({ status: 1, stderr })
  })

  test('is joined while it runs, fails with its worker, and can then be started again', async () => {
    await mirrored('interrupted')
    const path = '/topics/interrupted/verify'
    const start = async () => (await fetch(worker.url + path, { method: 'POST' })).json()
    kafka.broker(1)?.child.kill('SIGSTOP')
    const begun = await start()
    expect(begun).toMatchObject({ state: 'running' })
    expect(await start()).toEqual(begun)
    await worker.kill()
    kafka.broker(1)?.child.kill('SIGCONT')
    await worker.restart()
    const failure = { state: 'failed', error: expect.stringMatching(/Verify again/) }
    await eventually(async () => expect(await worker.get(path)).toMatchObject(failure))
    await verify('interrupted', 0)
  })

  test.each([
    { topic: 'kept', retention: -1, tableRetention: -1 },
    { topic: 'short-log', retention: 6000, tableRetention: -1 },
    { topic: 'short-table', retention: -1, tableRetention: 6000 },
  ])('finds nothing in the live topic $topic, in any phase', async (limits) => {
    const { topic } = limits
    const configs = { 'retention.ms': `${limits.retention}`, 'segment.ms': '2000' }
    await createTopic(kafka, topic, { partitions: 3, configs })
    const sending = {
      topic,
      client: 'librdkafka',
      compression: 'zstd',
      recordsPerSecond: 50,
    } as const
    const producer = await startProducer(worker, sending)
    await producer.progress()
    const settings = [
      `iceberg.retention.ms=${limits.tableRetention}`,
      'iceberg.snapshot.retention.ms=20000',
    ]
    await migrate(worker, topic, '--to', 'mirroring', ...settings.flatMap((one) => ['--set', one]))
    const reports: Report[] = []
    async function verifyDuring(work: Promise<unknown>): Promise<void> {
      let isOver = false
      const ending = work.finally(() => {
        isOver = true
      })
      while (!isOver) reports.push(await verify(topic, 0))
      await ending
    }
    await verifyDuring(producer.progress(300))
    await verifyDuring(migrate(worker, topic).then(() => producer.progress(300)))
    const rolledBack = worker.cli('rollback', topic)
    await verifyDuring(rolledBack.then(() => producer.progress(200)))
    expect(await rolledBack).toMatchObject({ status: 0 })
    await producer.stop()

    expect(reports.map(({ phase }) => phase)).toEqual(
      expect.arrayContaining(['mirroring', 'diskless']),
    )
    const compared = ['kafka,log', 'log,table', ...(limits.retention > 0 ? ['sequence,table'] : [])]
    for (const sides of compared) {
      expect(
        reports.some((report) => countsOf(report, sides) > 0),
        sides,
      ).toBe(true)
    }
  })
})
