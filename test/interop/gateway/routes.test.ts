// The gateway while routes change and things fail. It runs in this process, so that a test can
// set a route, or break a service, at an exact moment.
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import classic from '../../../plugins/classic/plugin.ts'
import { reservePorts } from '../../../plugins/demo/ports.ts'
import diskless from '../../../plugins/diskless/plugin.ts'
import formats from '../../../plugins/formats/plugin.ts'
import { Creations } from '../../../plugins/gateway/creations.ts'
import gateway from '../../../plugins/gateway/plugin.ts'
import { Upstream } from '../../../plugins/gateway/service.ts'
import offsetMap from '../../../plugins/offset-map/plugin.ts'
import { OffsetMap } from '../../../plugins/offset-map/service.ts'
import parquet from '../../../plugins/parquet/plugin.ts'
import storage from '../../../plugins/storage/plugin.ts'
import { Storage } from '../../../plugins/storage/service.ts'
import topicsPlugin from '../../../plugins/topics/plugin.ts'
import {
  DISKLESS,
  HOLDING,
  MIRRORING,
  type Route,
  type Topic,
  Topics,
} from '../../../plugins/topics/service.ts'
import transactions from '../../../plugins/transactions/plugin.ts'
import { Database } from '../../../runtime/services.ts'
import type { SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { ApiVersions, CreatePartitions, Produce } from '../../../schemas/kafka/codec.ts'
import { ErrorCode, isRetriable } from '../../../schemas/kafka/error-codes.ts'
import { type Booted, boot } from '../../support/boot.ts'
import { atEnd } from '../../support/cleanup.ts'
import { eventually } from '../../support/eventually.ts'
import { type LocalKafka, startKafka } from '../../support/kafka.ts'
import { lacks } from '../../support/needs.ts'
import {
  batchOf,
  DISKLESS_CONFIG,
  only,
  openWire,
  produceRequest,
  valuesOf,
  type Wire,
} from './wire.ts'

const PLUGINS = [
  topicsPlugin,
  storage,
  offsetMap,
  formats,
  parquet,
  diskless,
  classic,
  transactions,
  gateway,
]
const FENCE = { 'max.message.bytes': '78' }

let kafka: LocalKafka
let broker: Wire
let worker: Booted
let topics: Topics

async function bootGateway(settings: SettingTexts): Promise<Booted> {
  const ports = await reservePorts()
  atEnd(ports.release)
  const addresses = {
    'bootstrap.servers': kafka.bootstrapServers,
    'gateway.port': `${ports.first}`,
  }
  return boot(PLUGINS, { ...addresses, ...settings })
}

function connect(to = worker): Promise<Wire> {
  return openWire(Number(to.settings['gateway.port']))
}

/** A new topic in Kafka, which the worker knows under this route. */
async function routed(name: string, route: Route, to = worker): Promise<Topic> {
  const id = await broker.create(name)
  const topic = { ...route, id, name, partitions: 1, settings: {}, defaults: {} }
  return to.get(Topics).create(topic, (within) => to.get(OffsetMap).addPartitions(within, id, 1))
}

/** Until it refreshes, the worker takes every topic for classic. Its slow poll does not count. */
function forgetUntilRefresh(): void {
  vi.spyOn(topics, 'byName').mockReturnValue(undefined)
  vi.spyOn(topics, 'refresh').mockImplementation(() => {
    vi.restoreAllMocks()
    return topics.refresh()
  })
}

/** Resolves once the gateway has looked up the route of `name`. */
function lookedUp(name: string): () => Promise<void> {
  const byName = vi.spyOn(topics, 'byName')
  return () => eventually(() => expect(byName).toHaveBeenCalledWith(name))
}

describe.skipIf(lacks('kafka'))('the gateway', () => {
  beforeAll(async () => {
    kafka = await startKafka()
    broker = await openWire(kafka)
    worker = await bootGateway({ 'gateway.hold.max.ms': '600000' })
    topics = worker.get(Topics)
  })
  afterEach(() => void vi.restoreAllMocks())

  test.each([
    { name: 'sealed', route: DISKLESS, inKafka: 0n },
    { name: 'aborted', route: MIRRORING, inKafka: 4n },
  ])('holds produces in order until a cutover is $name', async ({ name, route, inKafka }) => {
    const topic = await routed(name, HOLDING)
    const [writer, leaver, reader] = [await connect(), await connect(), await connect()]
    const arrived = lookedUp(name)
    const first = writer.produce(name, batchOf('a'))
    writer.produceWithoutAnswer(name, batchOf('b'))
    const third = writer.produce(name, batchOf('c'))
    await arrived()
    leaver.socket.end(leaver.frame(Produce, 9, produceRequest({ [name]: batchOf('given up') })))
    await leaver.closed

    expect(valuesOf(await reader.fetch({ [name]: 0n }))).toEqual({ [name]: [] })
    const grown = await reader.call(CreatePartitions, 3, {
      topics: [{ name, count: 2, assignments: null }],
    })
    expect(only(grown.results).errorMessage).toMatch(/during its cutover/)

    await topics.reroute(topic, route)
    const answers = await Promise.all([first, third, writer.produce(name, batchOf('d'))])
    expect(answers.map(({ baseOffset }) => baseOffset)).toEqual([0n, 2n, 3n])
    expect(valuesOf(await reader.fetch({ [name]: 0n }))).toEqual({ [name]: ['a', 'b', 'c', 'd'] })
    expect((await broker.latest(name)).offset).toBe(inKafka)
  })

  test('acknowledges a hold only when Kafka has the acks=0 batch of a client that left', async () => {
    const topic = await routed('drained', MIRRORING)
    const other = await routed('bystander', MIRRORING)
    const upstream = worker.get(Upstream)
    const channel = await upstream.open(undefined)
    let release: (() => void) | undefined
    vi.spyOn(upstream, 'open').mockResolvedValueOnce({
      closed: channel.closed,
      close: () => channel.close(),
      send: (frame) => channel.send(frame),
      async exchange(frame) {
        await new Promise<void>((resolve) => {
          release = resolve
        })
        return channel.exchange(frame)
      },
    })
    const leaver = await connect()
    leaver.produceWithoutAnswer('drained', batchOf('a'))
    leaver.socket.end()
    await eventually(() => release !== undefined)

    const held = await topics.reroute(topic, HOLDING)
    const never = new AbortController().signal
    await topics.acknowledged(await topics.reroute(other, HOLDING), never)
    await expect(topics.acknowledged(held, AbortSignal.abort())).rejects.toThrow('not acknowledged')
    release?.()
    await topics.acknowledged(held, never)
    await eventually(async () => expect((await broker.latest('drained')).offset).toBe(1n))
  })

  test('sends batches again, in order, that a stale route led to the fence', async () => {
    const wire = await connect()
    await wire.create('stale', DISKLESS_CONFIG)
    forgetUntilRefresh()
    // One write, so that all three are on their way before the first is refused.
    wire.socket.cork()
    const sent = [...'abc'].map((value) => wire.produce('stale', batchOf(value)))
    wire.socket.uncork()
    const answers = await Promise.all(sent)
    expect(answers.map(({ baseOffset }) => baseOffset)).toEqual([0n, 1n, 2n])

    forgetUntilRefresh()
    expect(valuesOf(await wire.fetch({ stale: 2n }))).toEqual({ stale: ['c'] })
  })

  test('sends batches again, in order, whose route changed during their upload', async () => {
    const topic = await routed('moved', DISKLESS)
    const { wal } = worker.get(Storage)
    vi.spyOn(wal, 'put').mockImplementationOnce(async (key, chunks) => {
      await topics.reroute(topic, DISKLESS)
      return wal.put(key, chunks)
    })
    const wire = await connect()
    const values = [...'abcdef']
    const answers = await Promise.all(values.map((value) => wire.produce('moved', batchOf(value))))
    expect(answers.map(({ baseOffset }) => baseOffset)).toEqual([0n, 1n, 2n, 3n, 4n, 5n])
    expect(valuesOf(await wire.fetch({ moved: 0n }))).toEqual({ moved: values })
  })

  test('follows a cutover that happens under a long poll', async () => {
    const topic = await routed('polled', MIRRORING)
    const arrived = lookedUp('polled')
    const poll = (await connect()).fetch({ polled: 0n }, { maxWaitMs: 3_600_000 })
    await arrived()
    await topics.reroute(topic, DISKLESS)
    await (await connect()).produce('polled', batchOf('a'))
    expect(valuesOf(await poll)).toEqual({ polled: ['a'] })
  })

  test('finishes a topic whose creator died after Kafka had made the shell', async () => {
    const [database, offsets, upstream] = [
      worker.get(Database),
      worker.get(OffsetMap),
      worker.get(Upstream),
    ]
    const dead = new Creations({ database, topics, offsets, upstream }, () => undefined)
    await dead.begin('orphan', { 'retention.ms': '5000000' })
    await broker.create('orphan', FENCE)

    expect(await (await connect()).produce('orphan', batchOf('a'))).toMatchObject({
      baseOffset: 0n,
    })
    expect(topics.byName('orphan')).toMatchObject({
      ...DISKLESS,
      settings: { 'retention.ms': '5000000' },
    })
  })

  test('acknowledges nothing while the store is full', async () => {
    const wire = await connect()
    await wire.create('full', DISKLESS_CONFIG)
    await wire.create('spared')
    const full = new IcebridgeError('unavailable', 'ENOSPC: no space left on device')
    const put = vi.spyOn(worker.get(Storage).wal, 'put').mockRejectedValue(full)
    const { errorCode, baseOffset } = await wire.produce('full', batchOf('lost'))
    expect([isRetriable(errorCode), baseOffset]).toEqual([true, -1n])
    expect(await wire.produce('spared', batchOf('a'))).toMatchObject({ baseOffset: 0n })

    put.mockRestore()
    await eventually(async () => (await wire.produce('full', batchOf('kept'))).errorCode === 0)
    expect(valuesOf(await wire.fetch({ full: 0n }))).toEqual({ full: ['kept'] })
  })

  test('without its database, proxies classic topics and shows nothing of a shell', async () => {
    const lost = await bootGateway({})
    await broker.create('unfenced')
    await broker.create('fenced', FENCE)
    vi.spyOn(lost.get(Topics), 'isCurrent').mockReturnValue(false)
    vi.spyOn(lost.get(Topics), 'refresh').mockRejectedValue(
      new IcebridgeError('unavailable', 'down'),
    )
    const wire = await connect(lost)
    const tryAgain = ErrorCode.KAFKA_STORAGE_ERROR

    expect(await wire.produce('unfenced', batchOf('a'))).toMatchObject({ baseOffset: 0n })
    expect(valuesOf(await wire.fetch({ unfenced: 0n, fenced: 5n }))).toEqual({
      unfenced: ['a'],
      fenced: tryAgain,
    })
    expect(await wire.latest('fenced')).toEqual({ errorCode: tryAgain, offset: -1n })
    expect(await wire.produce('fenced', batchOf('a'))).toMatchObject({ errorCode: tryAgain })
  })

  test('ends a hold that lasts too long with a retriable error, and lets nothing overtake it', async () => {
    const hasty = await bootGateway({ 'gateway.hold.max.ms': '50' })
    await routed('stuck', HOLDING, hasty)
    const wire = await connect(hasty)
    expect(isRetriable((await wire.produce('stuck', batchOf('a'))).errorCode)).toBe(true)
    await wire.closed
  })

  test('closes connections that are too many or idle', async () => {
    const single = await bootGateway({ 'gateway.connections.max': '1' })
    const first = await connect(single)
    await first.call(ApiVersions, 0, {})
    await (await connect(single)).closed
    expect((await first.call(ApiVersions, 0, {})).errorCode).toBe(0)

    await (await connect(await bootGateway({ 'gateway.idle.max.ms': '50' }))).closed
  })
})
