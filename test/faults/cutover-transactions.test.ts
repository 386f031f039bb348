// Transactions across a mirror, a cutover and the way back.
import { beforeAll, describe, expect, test } from 'vitest'
import { batchOf, openWire, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { type LocalKafka, startKafka } from '../support/kafka.ts'
import { BRISK, migrate, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { readTable } from '../support/table.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { committedIn, type Transactor, transactor } from './cutover-rig.ts'
import { deleteBefore, mirror, untilAlarm, untilMirroredTo, write } from './mirror-rig.ts'
import { planOf, warned } from './plan-rig.ts'
import { ask, PATIENCE_MS, rollBack, untilPhase, wayBackOf } from './rollback-rig.ts'

describe.skipIf(lacks('kafka', 'python'))('a topic with transactions', () => {
  let kafka: LocalKafka
  let worker: Worker
  let direct: Wire

  const start = (cutoverTimeoutMs: number): Promise<Worker> =>
    startWorker({
      ...BRISK,
      'bootstrap.servers': kafka.bootstrapServers,
      'cutover.timeout.ms': cutoverTimeoutMs,
      'plan.watch.ms': 100,
    })
  const producer = async (id: string, topic: string, through = worker): Promise<Transactor> =>
    transactor(await openWire(through), id, topic)

  async function expectCommitted(
    topic: string,
    values: string[],
    offsets: number[],
  ): Promise<void> {
    await eventually(async () => expect(await committedIn(worker, topic)).toEqual(values))
    await eventually(async () => {
      const { rows } = await readTable(worker, (await statusOf(worker, topic)).table)
      expect(rows.map((row) => Number(row._kafka_offset))).toEqual(offsets)
    })
  }

  beforeAll(async () => {
    kafka = await startKafka()
    worker = await start(PATIENCE_MS)
    direct = await openWire(kafka)
  })

  test('waits for an open one through kill -9, holds a new one, and then cannot roll back', async () => {
    const topic = 'ledger'
    await direct.create(topic)
    const early = await producer('early', topic)
    await early.run('committed', 'commit')
    await early.run('aborted', 'abort')
    await early.add()
    await early.write('open')
    expect(warned(await planOf(worker, topic))).toContain('transactions')

    await ask(worker, topic, 'migrate')
    await untilPhase(worker, topic, 'cutover')
    await worker.kill()
    await worker.restart()
    const newcomer = (await producer('newcomer', topic)).run('new', 'commit')
    const gateway = await openWire(worker)
    expect(await gateway.produce(topic, batchOf('plain'))).toMatchObject({ baseOffset: 5n })
    expect((await statusOf(worker, topic)).phase).toBe('cutover')
    // Its connection died with the worker, and a new session would abort its transaction.
    await early.through(gateway).write('still open')
    await early.end('commit')
    await newcomer

    await expectCommitted(
      topic,
      ['committed', 'open', 'plain', 'still open', 'new'],
      [0, 4, 5, 6, 8],
    )
    expect((await direct.latest(topic)).offset).toBe(8n)
    const reason = expect.stringContaining('A transaction has written')
    expect(await wayBackOf(worker, topic)).toMatchObject({
      rollback_until: null,
      way_back: { state: 'lost', reason },
      alarms: [],
    })
    expect(await worker.cli('rollback', topic)).toMatchObject({ status: 1, stderr: reason })
    expect((await worker.cli('status')).stdout).not.toContain('__icebridge')

    expect(await worker.cli('finalize', topic)).toMatchObject({ status: 0 })
    await early.run('after finalizing', 'commit')
    await eventually(async () =>
      expect(await committedIn(worker, topic)).toContain('after finalizing'),
    )
  })

  test('rolls back while only Kafka has had them', async () => {
    const topic = 'history'
    await direct.create(topic)
    const writer = await producer('historian', topic)
    await writer.run('aborted', 'abort')
    await writer.run('before', 'commit')
    await migrate(worker, topic)
    await write(await openWire(worker), topic, batchOf('between'))
    await rollBack(worker, topic)
    await writer.run('after', 'commit')
    await expectCommitted(topic, ['before', 'between', 'after'], [2, 4, 5])
  })

  test('counts one as aborted when Kafka deleted its end before the mirror came by', async () => {
    const topic = 'overtaken'
    await direct.create(topic)
    const writer = await transactor(direct, 'overtaken', topic)
    await writer.add()
    await writer.write('aborted')
    await mirror(worker, topic)
    await untilMirroredTo(worker, topic, 1)
    await worker.kill()
    await writer.end('abort')
    await writer.run('committed', 'commit')
    await deleteBefore(direct, topic, 2n)
    await worker.restart()
    await untilAlarm(worker, topic)
    await migrate(worker, topic, '--set', 'mirror.accept.gaps=true')
    await expectCommitted(topic, ['committed'], [2])
  })

  test('loses nothing to a purge of what was only just written', async () => {
    const topic = 'repartition'
    await direct.create(topic)
    const gateway = await openWire(worker)
    await mirror(worker, topic)
    let written = 0
    const purge = async (): Promise<void> => {
      for (const value of ['a', 'b', 'c']) await write(gateway, topic, batchOf(value))
      written += 3
      await deleteBefore(gateway, topic, BigInt(written))
    }
    await purge()
    await ask(worker, topic, 'migrate')
    while ((await statusOf(worker, topic)).phase !== 'diskless') await purge()
    await purge()
    await eventually(async () =>
      expect(await statusOf(worker, topic)).toMatchObject({
        offsets: [{ log_start: written }],
        table_rows: written,
        alarms: [],
      }),
    )
  })

  test('gives up at its deadline, and names one that has only registered a partition', async () => {
    const topic = 'registered'
    await direct.create(topic)
    await worker.kill()
    const hasty = await start(2000)
    const idler = await producer('idler', topic, hasty)
    await idler.add()
    expect(await hasty.cli('migrate', topic)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(
        /gave up after 3 attempts.*transaction of idler has not finished/,
      ),
    })
    await idler.write('at last')
    await idler.end('commit')
    await idler.run('next', 'commit')
    await eventually(async () =>
      expect(await committedIn(kafka, topic)).toEqual(['at last', 'next']),
    )
  })
})
