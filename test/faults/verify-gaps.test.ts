// `verify` and `cancel` where offsets have no row: on topics with transactions, and compacted ones.
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import type { Report } from '../../plugins/migration/verify/report.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { readTopic } from '../drivers/consumer.ts'
import { batchOf, openWire, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { type LocalKafka, startKafka } from '../support/kafka.ts'
import { BRISK, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { transactor } from './cutover-rig.ts'
import { forged } from './forgery.ts'
import { deleteBefore, mirror, untilMirroredTo, write } from './mirror-rig.ts'

function record(key: string, amount: number): Buffer {
  const value = Buffer.from(`{"amount":${amount}}`)
  return encodeRecords([{ timestamp: BigInt(Date.now()), key: Buffer.from(key), value }])
}

describe.skipIf(lacks('kafka'))('with gaps', () => {
  let kafka: LocalKafka
  let worker: Worker
  let direct: Wire

  const start = (settings: object): Promise<Worker> =>
    startWorker({ ...settings, 'bootstrap.servers': kafka.bootstrapServers, 'plan.watch.ms': 100 })

  beforeAll(async () => {
    kafka = await startKafka({ settings: { 'log.cleaner.backoff.ms': 200 } })
    worker = await start(BRISK)
    direct = await openWire(kafka)
  })

  /** Each comparison as its sides, its way, its counts and the offset of its difference. */
  async function verified(topic: string, through = worker): Promise<string[]> {
    const { stdout, stderr } = await through.cli('verify', topic, '--json')
    const { comparisons, problems }: Report = JSON.parse(stdout || stderr)
    expect(problems).toEqual([])
    return comparisons.map(({ sides, by, counts, difference }) =>
      [sides, by, counts, difference?.offset ?? 'same'].join(' '),
    )
  }

  const untilRows = (topic: string, rows: number): Promise<unknown> =>
    eventually(async () => expect((await statusOf(worker, topic)).table_rows).toBe(rows))

  /** Offsets 0 and 4 are committed, 2 is aborted, and the end is 6. */
  async function decided(topic: string) {
    await direct.create(topic)
    const writer = await transactor(direct, topic, topic)
    await writer.run('first', 'commit')
    await writer.run('aborted', 'abort')
    await writer.run('second', 'commit')
    return writer
  }

  test.each([
    ['shared', 'records'],
    ['copy', 'rows'],
  ])('verify compares the committed records of a %s table', async (mode, by) => {
    const writer = await decided(mode)
    await mirror(worker, mode, `iceberg.mode=${mode}`)
    await untilRows(mode, 2)
    await writer.add()
    await writer.write('open')
    await write(direct, mode, batchOf('behind the open one'))
    await untilMirroredTo(worker, mode, 8)
    expect(await verified(mode)).toEqual([
      'log records 2 same',
      'kafka,log records 2,2 same',
      `log,table ${by} 2,2 same`,
    ])
    await writer.end('abort')
    await untilRows(mode, 3)
    await deleteBefore(direct, mode, 7n)
    await eventually(async () => (await statusOf(worker, mode)).offsets[0]?.log_start === 7)
    expect(await verified(mode)).toContain('sequence,table repeats 2,2 same')
  })

  test('verify leaves out aborted records that are still in the WAL', async () => {
    const idle = await start({ 'compactor.interval.ms': 3_600_000 })
    await decided('fresh')
    await mirror(idle, 'fresh')
    await untilMirroredTo(idle, 'fresh', 6)
    expect(await verified('fresh', idle)).toContain('kafka,log records 2,2 same')
    await idle.stop()
  })

  test('a mirror is cancelled before its open transaction, and later goes on there', async () => {
    const topic = 'cancelled'
    const writer = await decided(topic)
    await mirror(worker, topic)
    await untilMirroredTo(worker, topic, 6)
    await writer.add()
    await writer.write('open')
    await untilMirroredTo(worker, topic, 7)
    const { stdout, stderr } = await worker.cli('cancel', topic, '--json')
    expect(JSON.parse(stdout || stderr)).toMatchObject({ offsets: { 0: 6 } })
    await writer.end('commit')
    await mirror(worker, topic)
    await untilRows(topic, 3)
    expect(await verified(topic)).toContain('kafka,log records 3,3 same')
  })

  test('verify finds an altered record on a compacted topic, and none that was cleaned away', async () => {
    const topic = 'accounts'
    const settings = {
      'cleanup.policy': 'compact',
      'segment.ms': '1',
      'min.cleanable.dirty.ratio': '0',
    }
    const id = await direct.create(topic, settings)
    await write(direct, topic, record('replaced', 100))
    await write(direct, topic, record('kept', 101))
    const idle = await start({ 'compactor.interval.ms': 3_600_000 })
    await mirror(idle, topic)
    await mirror(worker, topic)
    await untilMirroredTo(idle, topic, 2)
    await untilRows(topic, 2)
    const healthy = async (through: Worker): Promise<void> =>
      expect((await verified(topic, through)).join()).toMatch(/^(\S+ \S+ \S+ same,?)+$/)

    const folder = join(worker.dataDir, 'objects', 'tables', id, 'data')
    const path = join(folder, (await readdir(folder))[0] ?? '')
    const original = await readFile(path)
    await writeFile(path, await forged(original, '"amount":101', '"amount":901'))
    expect(await verified(topic)).toContain('kafka,log records 2,2 1')
    await writeFile(path, original)

    await eventually(async () => {
      await write(direct, topic, record('replaced', 102))
      expect(Number((await readTopic(kafka, topic))[0]?.offset)).toBe(1)
    })
    await healthy(idle)
    await healthy(worker)
    await idle.stop()
  })
})
