// An installation leaves its Kafka: under live clients, past blockers, and through `kill -9`.
import { cp, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { InitProducerId, Metadata } from '../../schemas/kafka/codec.ts'
import { startConsumer } from '../drivers/consumer.ts'
import { startProducer } from '../drivers/producer.ts'
import { check, type Transaction } from '../drivers/transactions/checker.ts'
import {
  type ClientName,
  startFollower,
  startTransactor,
} from '../drivers/transactions/programs.ts'
import { batchOf, DISKLESS_CONFIG, openWire } from '../interop/gateway/wire.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { freeze, startCluster, type WorkerCluster } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { administer, createTopic, moveLeaders, startKafka } from '../support/kafka.ts'
import { allProgress, BRISK, expectLog, expectUndisturbed, migrate } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { icebridge, startWorker, type Worker } from '../support/worker.ts'
import { committedIn, transactor } from './cutover-rig.ts'
import { commit, commitPatiently, committed, detach, PATIENT, untilStage } from './detach-rig.ts'

const LONG = { timeout: 900_000 }
const SETTINGS = { ...BRISK, ...PATIENT, 'plan.watch.ms': 100 }
const RECONNECTING = { 'reconnect.backoff.max.ms': 500 }

/** Commits and aborts back to back, in one session: no error is excused, and no `init` repeated. */
async function keepTransacting(worker: Worker, client: ClientName, topic: string) {
  const transactions: Transaction[] = []
  const session = await startTransactor(worker, client, `${client}-ledger`)
  await session.run('init')
  let isStopping = false
  let failure: unknown
  const running = (async () => {
    for (let count = 0; !isStopping; count++) {
      const writes = [{ topic, partition: count % 2, label: `${client}.${count}` }]
      const isCommit = count % 5 !== 4
      await session.run('begin', ...writes, 'flush', isCommit ? 'commit' : 'abort')
      transactions.push({ producer: client, writes, outcome: isCommit ? 'committed' : 'aborted' })
    }
  })().catch((error) => (failure = error))
  return {
    transactions,
    async progress(): Promise<void> {
      const goal = transactions.length + 5
      await eventually(() => failure !== undefined || transactions.length >= goal)
      expect(failure).toBeUndefined()
    },
    async stop(): Promise<void> {
      isStopping = true
      await running
      expect(failure).toBeUndefined()
    },
  }
}

describe.skipIf(lacks('kafka', 'python'))('a detach of one worker under live traffic', () => {
  test('every client carries on, and Kafka stops for good', LONG, async () => {
    const kafka = await startKafka({ brokers: 2 })
    const [topic, ledger] = ['payments', 'ledger']
    const configs = { 'retention.ms': '987654321' }
    await createTopic(kafka, topic, { partitions: 2, replicas: 2, configs })
    await createTopic(kafka, ledger, { partitions: 2 })
    await moveLeaders(kafka, topic)
    const worker = await startWorker({ ...SETTINGS, 'bootstrap.servers': kafka.bootstrapServers })
    const idle = { groupId: 'idle', topic, partitions: [{ partition: 1, offset: '3' }] }
    await administer(worker, (admin) => admin.setOffsets(idle))

    const clients = ['java', 'librdkafka', 'kafkajs'] as const
    const common = {
      settings: RECONNECTING,
      kafkajs: { retry: { retries: 100, maxRetryTime: 500 } },
    }
    const members = [
      ...clients.map((client) => ({ client, protocol: 'classic' as const })),
      ...clients.slice(0, 2).map((client) => ({ client, protocol: 'consumer' as const })),
    ]
    const consumers = await Promise.all(
      members.map((member) => startConsumer(worker, { ...common, ...member, topics: [topic] })),
    )
    const producers = await Promise.all(
      clients.map((client) =>
        startProducer(worker, { ...common, topic, client, recordsPerSecond: 10 }),
      ),
    )
    // Java speaks the second version of transactions, and librdkafka the first.
    const writers = await Promise.all(
      (['java', 'librdkafka'] as const).map((client) => keepTransacting(worker, client, ledger)),
    )
    const progress = async (): Promise<void> => {
      await Promise.all([allProgress(producers), ...writers.map((writer) => writer.progress())])
      await Promise.all(consumers.map((consumer) => consumer.catchUp(producers)))
    }
    await progress()
    await migrate(worker, topic, ledger)
    for (const name of [topic, ledger]) expect((await worker.cli('finalize', name)).status).toBe(0)
    await progress()
    const layout = async () =>
      (await openWire(worker)).call(Metadata, 12, { topics: [{ name: topic }] })
    const before = await layout()

    const startMs = Date.now()
    const firstSent = producers.map(({ sent }) => sent.length)
    expect(await detach(worker)).toMatchObject({
      status: 0,
      stage: 'detached',
      imported: { groups: 6, transactional_ids: 2 },
    })
    await kafka.stop()
    await progress()
    console.log(worker.program.log.match(/^.*(detach stage|Restarting|is ready).*$/gm)?.join('\n'))
    for (const [index, { name, acknowledged }] of producers.entries()) {
      const since = acknowledged.filter(({ sequence }) => sequence >= (firstSent[index] ?? 0))
      console.log(`${name} waited ${Math.round(Math.max(...since.map((one) => one.latencyMs)))} ms`)
    }
    for (const { name, received, receivedAtMs } of consumers) {
      const times = receivedAtMs.filter((ms) => ms >= startMs)
      const gapMs = Math.max(...times.map((ms, index) => ms - (times[index - 1] ?? startMs)))
      const places = new Set(received.map(({ partition, offset }) => `${partition}@${offset}`))
      console.log(`${name} waited ${gapMs} ms, and got ${received.length - places.size} again`)
    }

    const after = await layout()
    expect(after).toMatchObject({
      clusterId: before.clusterId,
      brokers: before.brokers,
      topics: [{ topicId: before.topics[0]?.topicId }],
    })
    const epochsIn = ({ topics }: typeof after) =>
      topics[0].partitions.map((one) => one.leaderEpoch)
    expect(Math.min(...epochsIn(after))).toBeGreaterThan(Math.max(...epochsIn(before)))
    await worker.restart()
    expect(worker.program.log).toContain('Remove bootstrap.servers')
    await progress()

    for (const writer of writers) await writer.stop()
    const mayRepeat = ({ storesOnce }: { storesOnce: boolean }): boolean => !storesOnce
    await expectUndisturbed(producers, consumers, { mayRedeliver: true, mayRepeat })
    await worker.restart({ 'bootstrap.servers': '' })
    await expectLog(worker, topic, producers, { mayRepeat })
    const transactions = writers.flatMap((writer) => writer.transactions)
    const kept = transactions.flatMap(({ outcome, writes }) =>
      outcome === 'committed' ? writes : [],
    )
    const reader = await startFollower(worker, 'librdkafka', [ledger])
    expect(check(transactions, await reader.until(kept))).toEqual({})
    await administer(worker, async (admin) => {
      const [{ partitions }] = await admin.fetchOffsets({ groupId: 'idle', topics: [topic] })
      expect(partitions).toContainEqual(expect.objectContaining(idle.partitions[0]))
      const resources = [{ type: 2, name: topic, configNames: ['retention.ms'] }]
      const described = await admin.describeConfigs({ resources, includeSynonyms: false })
      expect(described.resources[0]?.configEntries).toMatchObject([{ configValue: '987654321' }])
    })
    expect(await worker.get('/connectors')).not.toContain('icebridge-mirror')
    const states = JSON.stringify(await worker.get('/connectors?expand=status'))
    expect(states).not.toMatch(/FAILED|unknown/)
  })
})

describe.skipIf(lacks('kafka', 'python'))('a detach of one worker', () => {
  test(
    'lists its blockers, gives up in time, survives kill -9, and refuses an older backup',
    LONG,
    async () => {
      const kafka = await startKafka({
        settings: { 'log.retention.hours': 100, 'num.partitions': 7 },
      })
      const direct = await openWire(kafka)
      for (const name of ['orders', 'left', '_schemas']) await direct.create(name)
      const worker = await startWorker({
        ...SETTINGS,
        'bootstrap.servers': kafka.bootstrapServers,
        'standalone.users': 'ann:secret',
      })
      await migrate(worker, 'orders')
      const stray = await startConsumer(kafka, {
        client: 'kafkajs',
        topics: ['left'],
        group: 'stray',
      })
      const codes = ['bypass', 'not-diskless', 'not-finalized', 'registry', 'settings']
      expect(await detach(worker)).toMatchObject({ status: 1, stage: 'attached', codes })
      await stray.stop()
      const { stdout } = await worker.cli('detach', '--dry-run')
      expect(stdout).toContain('orders is not finalized. Run "icebridge finalize orders".')
      await administer(kafka, (admin) => admin.deleteTopics({ topics: ['left', '_schemas'] }))
      await worker.cli('finalize', 'orders')

      await worker.stop()
      const backup = await scratchFolder('backup')
      const database = (await readdir(worker.dataDir)).filter((name) => name !== 'objects')
      for (const name of database)
        await cp(join(worker.dataDir, name), join(backup, name), { recursive: true })
      await worker.restart({ 'standalone.users': '', 'detach.timeout.ms': 1000 })
      expect(await detach(worker, '--dry-run')).toMatchObject({ status: 0, stage: 'attached' })

      const early = await transactor(await openWire(worker), 'early', 'orders')
      await early.add()
      await early.write('open')
      const reason = expect.stringContaining('These have a transaction open: early')
      expect(await worker.cli('detach')).toMatchObject({ status: 1, stderr: reason })
      const late = await transactor(await openWire(worker), 'late', 'orders')
      await late.run('after giving up', 'commit')

      await worker.restart(PATIENT)
      const command = detach(worker)
      await untilStage(worker, 'holding')
      await worker.kill()
      await worker.restart()
      await untilStage(worker, 'holding')
      const wire = await openWire(worker)
      await commitPatiently(wire, 'readers', 'orders', 2n)
      const held = late
        .through(await openWire(worker))
        .add()
        .catch(() => undefined)
      await early.through(wire).write('still open')
      await early.end('commit')
      expect(await command).toMatchObject({ status: 0, stage: 'detached' })
      const lastOfKafka = await direct.call(InitProducerId, 4, { transactionalId: null })
      await kafka.stop()

      const alone = await openWire(worker)
      late.through(alone)
      await held
      await early.through(alone).end('commit')
      await late.write('held')
      await late.end('commit')
      await early.run('aborted', 'abort')
      await early.run('alone', 'commit')
      const values = ['open', 'after giving up', 'still open', 'held', 'alone']
      await eventually(async () => expect(await committedIn(worker, 'orders')).toEqual(values))
      expect(await committed(alone, 'readers', 'orders')).toBe(2n)
      const { producerId } = await alone.call(InitProducerId, 4, { transactionalId: null })
      expect(producerId).toBeGreaterThan(lastOfKafka.producerId + 1_000_000n)
      await alone.create('new')
      await administer(worker, async (admin) => {
        const resources = [{ type: 2, name: 'new', configNames: ['retention.ms'] }]
        const described = await admin.describeConfigs({ resources, includeSynonyms: false })
        expect(described.resources[0]?.configEntries).toMatchObject([{ configValue: '360000000' }])
      })
      expect(await worker.cli('detach')).toMatchObject({ status: 0, stdout: /Detached/ })

      await worker.stop()
      for (const name of await readdir(worker.dataDir)) {
        if (name !== 'objects') await rm(join(worker.dataDir, name), { recursive: true })
      }
      await cp(backup, worker.dataDir, { recursive: true })
      const old = [`data.dir=${worker.dataDir}`, `bootstrap.servers=${kafka.bootstrapServers}`]
      for (const name of ['recover', 'start']) {
        const outcome = await icebridge([name, ...old.flatMap((one) => ['--set', one])])
        expect(outcome).toMatchObject({
          status: 1,
          stderr: expect.stringContaining('before the detach'),
        })
      }
    },
  )
})

describe.skipIf(lacks('kafka', 'python', 'postgres', 's3'))('a detach of three workers', () => {
  let cluster: WorkerCluster

  beforeAll(async () => {
    cluster = await startCluster({ settings: SETTINGS })
  })

  test(
    'misses no commit when its leader is killed and another worker is frozen',
    LONG,
    async () => {
      const [leader, sleeper, survivor] = cluster.workers
      const wire = await openWire(survivor)
      await wire.create('orders', DISKLESS_CONFIG)
      await commitPatiently(wire, 'busy', 'orders', 0n)
      const toSleeper = await openWire(sleeper)
      await commitPatiently(toSleeper, 'sleepy', 'orders', 1n)
      const open = await transactor(await openWire(survivor), 'open', 'orders')
      await open.add()
      await open.write('first')

      const init = { method: 'POST', headers: { 'content-type': 'application/json' } }
      await fetch(`${leader.url}/detach`, { ...init, body: '{"dry_run":false}' })
      await untilStage(survivor, 'holding')
      await leader.kill()
      const thaw = freeze(sleeper)
      const stale = commit(toSleeper, 'sleepy', 'orders', 2n).catch(() => 'closed')
      let acknowledged = 0n
      const committing = (async () => {
        while ((await commit(wire, 'busy', 'orders', acknowledged + 1n)) === 0) acknowledged++
      })().catch(() => undefined)
      await open.end('commit')
      await untilStage(survivor, 'detached')
      await committing

      thaw()
      expect(await stale).toBe('closed')
      await leader.restart()
      expect(acknowledged).toBeGreaterThan(0n)
      expect(await committed(await openWire(cluster.kafka), 'sleepy', 'orders')).toBe(1n)
      await cluster.kafka.stop()
      for (const worker of cluster.workers) {
        await eventually(async () => {
          const again = await openWire(worker)
          expect(await committed(again, 'busy', 'orders')).toBe(acknowledged)
          expect(await committed(again, 'sleepy', 'orders')).toBe(1n)
          expect((await again.produce('orders', batchOf('alone'))).errorCode).toBe(0)
        })
      }
    },
  )
})
