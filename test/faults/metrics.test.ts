// The worker's own counts, against what an S3 server saw and what a client sent and got.
import { beforeAll, describe, expect, test } from 'vitest'
import storage from '../../plugins/storage/plugin.ts'
import { Storage } from '../../plugins/storage/service.ts'
import { SHARED, STORE_OPERATIONS } from '../../runtime/metrics/tallies.ts'
import { Metrics } from '../../runtime/services.ts'
import { DeleteTopics, Fetch, Produce } from '../../schemas/kafka/codec.ts'
import {
  batchOf,
  DISKLESS_CONFIG,
  only,
  openWire,
  produceRequest,
  valuesOf,
  type Wire,
} from '../interop/gateway/wire.ts'
import { boot } from '../support/boot.ts'
import { type CountingProxy, startCountingProxy } from '../support/counting-proxy.ts'
import { eventually } from '../support/eventually.ts'
import { startKafka } from '../support/kafka.ts'
import { scrape } from '../support/metrics.ts'
import { BRISK, statusOf, untilCompacted } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { type S3Server, startS3 } from '../support/s3.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const REQUESTS = 'icebridge_object_store_requests_total'

async function expectSameCounts(url: string, proxy: CountingProxy): Promise<void> {
  const found = await scrape(url)
  for (const operation of STORE_OPERATIONS) {
    expect(found.value(REQUESTS, { operation }), operation).toBe(proxy.seen[operation])
  }
  for (const [operation, sizeBytes] of Object.entries(proxy.bytes)) {
    expect(found.value('icebridge_object_store_bytes_total', { operation }) ?? 0).toBe(sizeBytes)
  }
}

describe.skipIf(lacks('s3'))('on S3', () => {
  let s3: S3Server

  beforeAll(async () => {
    s3 = await startS3()
  })

  async function behindProxy(): Promise<[CountingProxy, Record<string, string>]> {
    const proxy = await startCountingProxy(s3.port)
    return [proxy, { ...(await s3.createBucket()).settings, 's3.endpoint': proxy.endpoint }]
  }

  test('a worker counts the requests that the server saw, retries included', async () => {
    const [proxy, settings] = await behindProxy()
    const busy = { 'wal.cache.bytes': 1, 'compactor.sweep.interval.ms': 2000 }
    const worker = await startWorker({ ...settings, ...BRISK, ...busy })
    const wire = await openWire(worker)
    await wire.create('orders')
    for (const operation of STORE_OPERATIONS) proxy.toRefuse.add(operation)
    const values = ['a', 'b', 'c', 'd', 'e']
    for (const value of values) await wire.produce('orders', batchOf(value))
    await untilCompacted(worker, 'orders', true)
    await eventually(async () => (await statusOf(worker, 'orders')).table_rows === values.length)
    expect(valuesOf(await wire.fetch({ orders: 0n }))).toEqual({ orders: values })
    await eventually(() => proxy.toRefuse.size === 0 && proxy.seen.delete > 1)

    await eventually(() => expectSameCounts(worker.url, proxy))
    const found = await scrape(worker.url)
    for (const operation of STORE_OPERATIONS) {
      expect(found.value(REQUESTS, { operation, outcome: 'failed' }), operation).toBe(1)
    }
    await worker.stop()
  })

  test('each page of a list and of a delete counts, and goes to its topic', async () => {
    const [proxy, settings] = await behindProxy()
    const { get, url } = await boot([storage], settings)
    const { objects } = get(Storage)
    const { requests } = get(Metrics).tallies
    for (const operation of STORE_OPERATIONS) requests[operation].take()
    const topicId = 'Ab-_'.padEnd(22, 'x')
    const keys = Array.from({ length: 1001 }, (_, index) => `tables/${topicId}/data/${index}`)
    for (let start = 0; start < keys.length; start += 20) {
      await Promise.all(
        keys.slice(start, start + 20).map((key) => objects.put(key, [Buffer.of(1)])),
      )
    }
    const listed: string[] = []
    for await (const { key } of objects.list(`tables/${topicId}/`)) listed.push(key)
    await objects.delete(listed)
    await expect(objects.get('wal/absent')).rejects.toMatchObject({ kind: 'missing' })

    await expectSameCounts(url, proxy)
    expect(STORE_OPERATIONS.map((operation) => [...requests[operation].take()])).toEqual([
      [[topicId, 1001]],
      [[SHARED, 1]],
      [[topicId, 2]],
      [[topicId, 2]],
    ])
  })
})

describe.skipIf(lacks('kafka'))('before Kafka', () => {
  let worker: Worker
  let wire: Wire

  beforeAll(async () => {
    const kafka = await startKafka()
    worker = await startWorker({ 'bootstrap.servers': kafka.bootstrapServers })
    wire = await openWire(worker)
  })

  test.each([
    ['classic', {}],
    ['diskless', DISKLESS_CONFIG],
  ])('a %s topic shows what a client sent and got, until it is deleted', async (path, settings) => {
    const topic = `on-${path}`
    const topicId = await wire.create(topic, settings)
    const [first, second] = [batchOf('a', 'b', 'c'), batchOf('d', 'e')]
    expect(await wire.produce(topic, first)).toMatchObject({ errorCode: 0 })
    const topicData = [{ topicId, partitionData: [{ index: 0, records: second }] }]
    await wire.call(Produce, 13, { acks: -1, timeoutMs: 60_000, topicData })
    const damaged = batchOf('refused').fill(0xff, 70, 80)
    expect((await wire.produce(topic, damaged)).errorCode).not.toBe(0)
    const partitions = [{ partition: 0, fetchOffset: 0n, partitionMaxBytes: 1 << 20 }]
    const byId = await wire.call(Fetch, 13, { topics: [{ topicId, partitions }] })
    const fetchedBytes = [byId, await wire.fetch({ [topic]: 3n })]
      .map(({ responses }) => only(only(responses).partitions).records?.length ?? 0)
      .reduce((sum, sizeBytes) => sum + sizeBytes)
    expect(fetchedBytes).toBe(first.length + 2 * second.length)

    await eventually(async () => {
      const found = await scrape(worker.url)
      const of = (name: string): number | undefined => found.value(name, { topic, path })
      expect(of('icebridge_produced_records_total')).toBe(5)
      expect(of('icebridge_produced_bytes_total')).toBe(first.length + second.length)
      expect(of('icebridge_fetched_bytes_total')).toBe(fetchedBytes)
      const timed = 'icebridge_request_duration_seconds_count'
      expect(['produce', 'fetch'].map((api) => found.value(timed, { api, path }))).toEqual([3, 2])
      expect(found.value('icebridge_connections')).toBe(1)
    })
    await wire.call(DeleteTopics, 6, { topics: [{ name: null, topicId }], timeoutMs: 60_000 })
    expect((await scrape(worker.url)).find('icebridge_produced_bytes_total', { topic })).toEqual([])
  })

  test('a request for both paths is mixed, and a made-up name is no label', async () => {
    await wire.create('real', DISKLESS_CONFIG)
    await wire.call(Produce, 12, produceRequest({ real: batchOf('a'), 'made-up': batchOf('b') }))
    await wire.fetch({ 'made-up': 0n })
    const found = await scrape(worker.url)
    expect(found.series.filter(({ labels }) => labels.topic === 'made-up')).toEqual([])
    expect(found.value('icebridge_produced_records_total', { topic: 'real' })).toBe(1)
    expect(found.value('icebridge_request_duration_seconds_count', { path: 'mixed' })).toBe(1)
  })
})
