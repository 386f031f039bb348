// What a migration refuses, and how it meets lost answers and changes made directly in Kafka.
import { existsSync } from 'node:fs'
import { mkdir, utimes, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { DeleteRecords, DescribeConfigs, InitProducerId } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { readTopic } from '../../drivers/consumer.ts'
import { produce } from '../../drivers/producer.ts'
import { eventually } from '../../support/eventually.ts'
import { type FaultProxy, startFaultProxy } from '../../support/fault-proxy.ts'
import { administer, endOffsets, type LocalKafka, startKafka } from '../../support/kafka.ts'
import { BRISK, expectLog, migrate, statusOf, untilCompacted } from '../../support/migration.ts'
import { lacks } from '../../support/needs.ts'
import { startWorker, type Worker } from '../../support/worker.ts'
import { batch, from } from '../../unit/log/batches.ts'
import { batchOf, only, openWire, valuesOf, type Wire } from '../gateway/wire.ts'

const SIZE_LIMIT = 'max.message.bytes'
const TOPIC_RESOURCE = 2
/** How IncrementalAlterConfigs spells "set the limit to 78". */
const RAISE_FENCE = `${SIZE_LIMIT}\x00\x0378`

async function sizeLimitOf(wire: Wire, resourceName: string): Promise<string | null> {
  const resource = { resourceType: TOPIC_RESOURCE, resourceName, configurationKeys: [SIZE_LIMIT] }
  const { results } = await wire.call(DescribeConfigs, 4, { resources: [resource] })
  return only(only(results).configs).value
}

async function valuesIn(wire: Wire, topic: string, offset = 0n): Promise<unknown> {
  return valuesOf(await wire.fetch({ [topic]: offset }))[topic]
}

/** A trap serves once, so it is set again and again. `fenced` resolves when the first has sprung. */
function loseAnswersToFences(network: FaultProxy): { fenced: Promise<void>; heal(): void } {
  let timer: NodeJS.Timeout | undefined
  const fenced = new Promise<void>((sprung) => {
    const setTrap = (): void => void network.loseReplyTo(RAISE_FENCE).then(sprung)
    setTrap()
    timer = setInterval(setTrap, 100)
  })
  const heal = (): void => {
    clearInterval(timer)
    void network.loseReplyTo('a marker that replaces the trap, and is never sent')
  }
  return { fenced, heal }
}

describe.skipIf(lacks('kafka', 'python'))('a migration', () => {
  let kafka: LocalKafka
  /** Stands between Kafka and everyone who follows its metadata. */
  let network: FaultProxy
  let worker: Worker
  let direct: Wire
  let gateway: Wire

  beforeAll(async () => {
    network = await startFaultProxy()
    kafka = await startKafka({
      settings: { 'advertised.listeners': `PLAINTEXT://${network.address}` },
    })
    network.targetPort = kafka.port(1)
    worker = await startWorker({
      ...BRISK,
      'bootstrap.servers': network.address,
      'shell.check.interval.ms': 1000,
      'compactor.sweep.interval.ms': 1000,
    })
    direct = await openWire(kafka)
    gateway = await openWire(worker)
  })

  async function expectRefusal(args: string[], status: number, message: RegExp): Promise<void> {
    const outcome = await worker.cli('migrate', ...args)
    expect(outcome).toEqual({ status, stdout: '', stderr: expect.stringMatching(message) })
    const lines = outcome.stderr.trim().split('\n')
    expect(lines.filter((line) => !line.startsWith('Warning for'))).toHaveLength(1)
  }

  test('does not store again the batches whose answers were lost before the cutover', async () => {
    const topic = 'lost-answers'
    await direct.create(topic)
    const { producerId } = await eventually(async () => {
      const request = { transactionalId: null, transactionTimeoutMs: 60_000 }
      const answer = await direct.call(InitProducerId, 2, request)
      return answer.errorCode === ErrorCode.NONE && answer
    })
    const values = ['one', 'two', 'three', 'four', 'five', 'six'].map((word) => `payment ${word}`)
    const batches = values.map((value, index) => batch([value], from(Number(producerId), index)))
    const lossy = await startFaultProxy(worker.gatewayPort)
    const deaf = await openWire(lossy.port)
    const lost = lossy.loseReplyTo('payment one')
    const unanswered = Promise.allSettled(
      batches.slice(0, 5).map((each) => deaf.produce(topic, each)),
    )
    await lost
    await eventually(async () => expect((await direct.latest(topic)).offset).toBe(5n))
    lossy.cut()
    expect((await unanswered).map(({ status }) => status)).not.toContain('fulfilled')

    await migrate(worker, topic)
    for (const [index, each] of batches.entries()) {
      const answer = await gateway.produce(topic, each)
      expect(answer).toMatchObject({ errorCode: ErrorCode.NONE, baseOffset: BigInt(index) })
    }
    expect((await readTopic(worker, topic)).map(({ value }) => `${value}`)).toEqual(values)
  })

  test('refuses an unsafe topic, and then starts none of the others named', async () => {
    await direct.create('innocent')
    await direct.create('unclean', { 'unclean.leader.election.enable': 'true' })
    await expectRefusal(['innocent', 'unclean'], 1, /Cannot migrate unclean: an unclean election/)
    expect((await statusOf(worker, 'innocent')).phase).toBe('classic')
  })

  test('refuses an unknown topic', () => expectRefusal(['nope'], 1, /no topic named nope/))

  test.each([
    ['iceberg.tabel=a.b', /iceberg\.tabel is no topic setting\. Did you mean iceberg\.table\?/],
    ['iceberg.mode=sideways', /iceberg\.mode.*shared/],
    ['retention.ms=soon', /retention\.ms/],
    ['iceberg.mode', /=/],
  ])('refuses --set %s as wrong usage', async (setting, message) => {
    const topic = `set-${setting.replace('=', '-')}`
    await direct.create(topic)
    await expectRefusal([topic, '--set', setting], 2, message)
    expect((await statusOf(worker, topic)).phase).toBe('classic')
  })

  test('keeps the topic’s own size limit, and has Kafka refuse whoever skips the gateway', async () => {
    const topic = 'limited'
    await direct.create(topic, { [SIZE_LIMIT]: '2000' })
    await direct.produce(topic, batchOf('before'))
    await migrate(worker, topic)

    const tooLarge = { errorCode: ErrorCode.MESSAGE_TOO_LARGE }
    expect(await sizeLimitOf(gateway, topic)).toBe('2000')
    expect(await gateway.produce(topic, batchOf('x'.repeat(2000)))).toMatchObject(tooLarge)
    expect(await gateway.produce(topic, batchOf('x'.repeat(1500)))).toMatchObject({
      baseOffset: 1n,
    })
    expect(await direct.produce(topic, batchOf('around'))).toMatchObject(tooLarge)
    expect(await endOffsets(kafka, topic)).toEqual([1n])
  })

  test('takes along partitions that were added while mirroring', async () => {
    const topic = 'growing'
    await direct.create(topic)
    await migrate(worker, topic, '--to', 'mirroring')
    await administer(kafka, (admin) =>
      admin.createPartitions({ topicPartitions: [{ topic, count: 3 }] }),
    )
    await eventually(async () => expect(await endOffsets(kafka, topic)).toHaveLength(3))
    const options = { client: 'librdkafka', topic, count: 30 } as const
    const before = await produce(kafka, options)
    await migrate(worker, topic)
    const after = await produce(worker, options)
    expect(await expectLog(worker, topic, [before, after])).toHaveLength(60)
    expect(await endOffsets(worker, topic)).toEqual([20n, 20n, 20n])
  })

  test.each([
    { where: 'inside a batch', start: 3, kept: ['d', 'e'] },
    { where: 'at its end', start: 5, kept: [] },
  ])('keeps the offsets of a log that starts $where', async ({ start, kept }) => {
    const topic = `trimmed-${start}`
    await direct.create(topic)
    await direct.produce(topic, batchOf('a', 'b'))
    await direct.produce(topic, batchOf('c', 'd', 'e'))
    const partitions = [{ partitionIndex: 0, offset: BigInt(start) }]
    await direct.call(DeleteRecords, 2, {
      topics: [{ name: topic, partitions }],
      timeoutMs: 60_000,
    })
    await migrate(worker, topic)

    expect(await gateway.produce(topic, batchOf('f'))).toMatchObject({ baseOffset: 5n })
    await untilCompacted(worker, topic)
    expect(await valuesIn(gateway, topic)).toBe(ErrorCode.OFFSET_OUT_OF_RANGE)
    expect((await statusOf(worker, topic)).offsets).toMatchObject([{ log_start: start }])
    const records = await readTopic(worker, topic)
    expect(records.map(({ value }) => `${value}`)).toEqual([...kept, 'f'])
  })

  test.each(['mirroring', 'diskless'])(
    'frees the name of a %s topic deleted in Kafka',
    async (to) => {
      const topic = `deleted-${to}`
      await direct.create(topic)
      await direct.produce(topic, batchOf('old'))
      await migrate(worker, topic, '--to', to)
      await administer(kafka, (admin) => admin.deleteTopics({ topics: [topic], timeout: 60_000 }))
      await eventually(() => expect(statusOf(worker, topic)).rejects.toThrow('404'))

      await direct.create(topic)
      expect(await gateway.produce(topic, batchOf('new'))).toMatchObject({ baseOffset: 0n })
      expect(await valuesIn(direct, topic)).toEqual(['new'])
    },
  )

  test('shows in status, as text and as JSON', async () => {
    await direct.create('shown')
    await direct.create('untouched')
    await direct.produce('shown', batchOf('a', 'b'))
    await migrate(worker, 'shown')
    await eventually(async () => expect((await statusOf(worker, 'shown')).table_rows).toBe(2))

    const { stdout } = await worker.cli('status')
    expect(stdout).toMatch(/^TOPIC +PHASE +PARTITIONS/)
    expect(stdout).toMatch(/^shown +diskless +1 .* kafka\.shown +2 /m)
    expect(stdout).toMatch(/^untouched +classic +1 /m)
    expect(JSON.parse((await worker.cli('status', 'shown', '--json')).stdout)).toMatchObject({
      name: 'shown',
      phase: 'diskless',
      table: 'kafka.shown',
      rollback_until: expect.stringMatching(/^\d{4}-.*Z$/),
      alarms: [],
    })
    expect(await worker.cli('status', 'nope')).toMatchObject({ status: 1, stdout: '' })
  })

  test('sweeps an upload that was never committed, once it is old', async () => {
    const folder = join(worker.dataDir, 'objects', 'wal')
    await mkdir(folder, { recursive: true })
    const [young, old] = [join(folder, 'young'), join(folder, 'old')]
    for (const path of [young, old]) await writeFile(path, 'never committed')
    await utimes(old, 1, 1)
    await eventually(() => !existsSync(old))
    expect(existsSync(young)).toBe(true)
    await utimes(young, 1, 1)
    await eventually(() => !existsSync(young))
  })

  test('that misses its deadline lifts the fence, and lets held produces go on', async () => {
    const topic = 'late'
    await direct.create(topic, { [SIZE_LIMIT]: '2000' })
    // Kafka raises each fence, but the wait for its answer outlasts the deadline.
    await worker.restart({
      'cutover.timeout.ms': 4000,
      'request.timeout.ms': 4500,
      'gateway.hold.max.ms': 120_000,
    })
    const client = await openWire(worker)
    const { fenced, heal } = loseAnswersToFences(network)
    const migration = worker.cli('migrate', topic)
    await Promise.race([fenced, migration])
    const held = client.produce(topic, batchOf('held'))

    const stderr = expect.stringMatching(/gave up after 3 attempts.*cutover\.timeout\.ms/)
    expect(await migration).toMatchObject({ status: 1, stderr })
    expect(await held).toMatchObject({ errorCode: ErrorCode.NONE, baseOffset: 0n })
    expect(await valuesIn(direct, topic)).toEqual(['held'])
    expect(await sizeLimitOf(direct, topic)).toBe('2000')
    expect((await statusOf(worker, topic)).phase).toBe('mirroring')

    heal()
    await worker.restart({ 'cutover.timeout.ms': 60_000, 'request.timeout.ms': 30_000 })
    await migrate(worker, topic)
    expect(await valuesIn(await openWire(worker), topic)).toEqual(['held'])
  })
})
