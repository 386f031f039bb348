// What the gateway makes of single requests, good and bad, beside what Kafka makes of them.
import { gzipSync } from 'node:zlib'
import { beforeAll, describe, expect, test } from 'vitest'
import {
  BATCH_HEADER_BYTES,
  readBatchHeader,
  writeBatchHeader,
} from '../../../schemas/kafka/batch.ts'
import {
  AddPartitionsToTxn,
  ApiVersions,
  DeleteRecords,
  Fetch,
  Metadata,
  OffsetForLeaderEpoch,
  Produce,
  ShareFetch,
  WriteTxnMarkers,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode, isRetriable } from '../../../schemas/kafka/error-codes.ts'
import { sizePrefix } from '../../../schemas/kafka/frames.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'
import { eventually } from '../../support/eventually.ts'
import { type LocalKafka, startKafka } from '../../support/kafka.ts'
import { lacks } from '../../support/needs.ts'
import { startWorker, type Worker } from '../../support/worker.ts'
import {
  batchOf,
  DISKLESS_CONFIG,
  only,
  openWire,
  produceRequest,
  valuesOf,
  type Wire,
} from './wire.ts'

/** Longer than any test may take, so a poll that ends was woken. */
const FOR_EVER_MS = 3_600_000

let kafka: LocalKafka
let worker: Worker
let wire: Wire
let pairs = 0

/** A new classic topic and a new diskless one. */
async function newPair(): Promise<[string, string]> {
  const names: [string, string] = [`classic-${++pairs}`, `diskless-${pairs}`]
  await wire.create(names[0])
  await wire.create(names[1], DISKLESS_CONFIG)
  return names
}

function withHeader(apiKey: number, version: number): Buffer {
  const frame = wire.frame(ApiVersions, 3, { clientSoftwareName: 'a', clientSoftwareVersion: '1' })
  frame.writeInt16BE(apiKey, 4)
  frame.writeInt16BE(version, 6)
  return frame
}

describe.skipIf(lacks('kafka'))('the gateway', () => {
  beforeAll(async () => {
    kafka = await startKafka()
    worker = await startWorker({ 'bootstrap.servers': kafka.bootstrapServers })
    wire = await openWire(worker)
  })

  test('offers the versions that it shares with the broker', async () => {
    const ours = await wire.call(ApiVersions, 0, {})
    const theirs = await (await openWire(kafka)).call(ApiVersions, 0, {})
    expect(ours.apiKeys).toEqual(theirs.apiKeys)
  })

  test('answers pipelined requests in order, and acks=0 not at all', async () => {
    const [classic, diskless] = await newPair()
    const poll = wire.fetch({ [classic]: 0n }, { maxWaitMs: 100 })
    wire.produceWithoutAnswer(diskless, batchOf('0'))
    wire.produceWithoutAnswer(classic, batchOf('0'))
    const values = Array.from({ length: 300 }, (_, index) => `${index + 1}`)
    const produced = values.map((value) =>
      wire.call(
        Produce,
        9,
        produceRequest({ [diskless]: batchOf(value), [classic]: batchOf(value) }),
      ),
    )
    const latest = wire.latest(diskless)

    expect(valuesOf(await poll)).toEqual({ [classic]: [] })
    const offsets = (await Promise.all(produced)).map(({ responses }) =>
      responses.map(({ partitionResponses }) => `${only(partitionResponses).baseOffset}`),
    )
    expect(offsets).toEqual(values.map((value) => [value, value]))
    expect(await latest).toEqual({ errorCode: 0, offset: 301n })
  })

  test('keeps what an acks=0 producer wrote just before it left', async () => {
    for (const topic of await newPair()) {
      const leaver = await openWire(worker)
      for (let count = 0; count < 20; count++) leaver.produceWithoutAnswer(topic, batchOf('a'))
      leaver.socket.end()
      await eventually(async () => expect((await wire.latest(topic)).offset).toBe(20n))
    }
  })

  test('wakes a mixed long poll for either kind of topic, and opens no fetch session', async () => {
    const [classic, diskless] = await newPair()
    const reader = await openWire(worker)
    const more = { maxWaitMs: FOR_EVER_MS, sessionEpoch: 0 }
    const first = reader.fetch({ [classic]: 0n, [diskless]: 0n }, more)
    await wire.produce(diskless, batchOf('a'))
    expect(valuesOf(await first)).toEqual({ [classic]: [], [diskless]: ['a'] })
    expect((await first).sessionId).toBe(0)

    const second = reader.fetch({ [classic]: 0n, [diskless]: 1n }, more)
    await wire.produce(classic, batchOf('b'))
    expect(valuesOf(await second)).toEqual({ [classic]: ['b'], [diskless]: [] })

    const tiny = await reader.fetch({ [classic]: 0n, [diskless]: 0n }, { maxBytes: 1 })
    expect(valuesOf(tiny)).toEqual({ [classic]: ['b'], [diskless]: ['a'] })
    const incremental = await reader.fetch({}, { sessionId: 7, sessionEpoch: 1 })
    expect(incremental.errorCode).toBe(ErrorCode.FETCH_SESSION_ID_NOT_FOUND)
  })

  test('does not wait for more bytes than the limits let through', async () => {
    const [, diskless] = await newPair()
    for (const value of 'ab') await wire.produce(diskless, batchOf(value))
    const limits = { minBytes: 10_000, maxBytes: 1, maxWaitMs: FOR_EVER_MS }
    expect(valuesOf(await wire.fetch({ [diskless]: 0n }, limits))).toEqual({ [diskless]: ['a'] })
  })

  test('knows topics by their ids', async () => {
    const topicId = await wire.create('by-id', DISKLESS_CONFIG)
    const topicData = [{ topicId, partitionData: [{ index: 0, records: batchOf('a') }] }]
    await wire.call(Produce, 13, { acks: 1, topicData })
    const unknownId = 'AAAAAAAAAAAAAAAAAAAAzA'
    const topics = [topicId, unknownId].map((id) => ({
      topicId: id,
      partitions: [{ partition: 0, partitionMaxBytes: 1000 }],
    }))
    expect(valuesOf(await wire.call(Fetch, 18, { topics }))).toEqual({
      [topicId]: ['a'],
      [unknownId]: ErrorCode.UNKNOWN_TOPIC_ID,
    })
  })

  test('deletes records and finds epochs in a diskless topic as in a classic one', async () => {
    const names = await newPair()
    for (const name of names) for (const value of 'abc') await wire.produce(name, batchOf(value))
    const deleted = await wire.call(DeleteRecords, 2, {
      topics: names.map((name) => ({ name, partitions: [{ partitionIndex: 0, offset: 2n }] })),
      timeoutMs: 60_000,
    })
    const epochs = await wire.call(OffsetForLeaderEpoch, 4, {
      topics: names.map((topic) => ({ topic, partitions: [{ partition: 0, leaderEpoch: 0 }] })),
    })
    const start = { partitions: [{ errorCode: 0, lowWatermark: 2n }] }
    const end = { partitions: [{ errorCode: 0, leaderEpoch: 0, endOffset: 3n }] }
    expect(deleted.topics).toMatchObject([start, start])
    expect(epochs.topics).toMatchObject([end, end])
    for (const name of names) {
      expect(valuesOf(await wire.fetch({ [name]: 1n }))[name]).toBe(ErrorCode.OFFSET_OUT_OF_RANGE)
    }
  })

  test('lets no broker’s request put a shell into a transaction, or a marker into a shell', async () => {
    const [classic, diskless] = await newPair()
    const added = await wire.call(AddPartitionsToTxn, 4, {
      transactions: [
        {
          transactionalId: 'payments',
          topics: [classic, diskless].map((name) => ({ name, partitions: [0] })),
        },
      ],
    })
    const codes = only(added.resultsByTransaction).topicResults.map(
      ({ resultsByPartition }) => only(resultsByPartition).partitionErrorCode,
    )
    expect(codes).toEqual([ErrorCode.OPERATION_NOT_ATTEMPTED, ErrorCode.INVALID_REQUEST])

    const topics = [classic, diskless].map((name) => ({ name, partitionIndexes: [0] }))
    const aborted = await wire.call(WriteTxnMarkers, 1, { markers: [{ producerId: 7n, topics }] })
    expect(only(aborted.markers).topics).toMatchObject([
      { name: classic, partitions: [{ errorCode: 0 }] },
      { name: diskless, partitions: [{ errorCode: ErrorCode.POLICY_VIOLATION }] },
    ])
    // A broker shows a new shell in its metadata before it has opened the shell's log.
    const broker = await openWire(kafka)
    await eventually(async () => expect((await broker.latest(diskless)).offset).toBe(0n))
  })

  test('refuses share groups on a diskless topic', async () => {
    const [, diskless] = await newPair()
    const { topicId } = await wire.describe(diskless)
    const topics = [{ topicId, partitions: [{ partitionIndex: 0 }] }]
    const shared = await wire.call(ShareFetch, 1, { groupId: 'g', memberId: topicId, topics })
    expect(only(only(shared.responses).partitions).errorMessage).toMatch(/diskless/)
  })

  describe('given bad input', () => {
    const framed = (body: Buffer): Buffer => Buffer.concat([sizePrefix(body.length), body])
    const valid = (): Buffer => wire.frame(Produce, 9, produceRequest({ a: batchOf('a') }))

    test.each<[string, () => Buffer]>([
      ['an oversized frame', () => sizePrefix(2 ** 31 - 1)],
      ['a negative size', () => sizePrefix(-5)],
      ['a frame with half a header', () => framed(Buffer.from([0, 3, 0]))],
      ['a produce that is cut short', () => framed(valid().subarray(4, 60))],
      ['an unknown API', () => withHeader(999, 0)],
      ['an unknown version', () => withHeader(Metadata.key, 99)],
      ['a version that Kafka has dropped', () => withHeader(Produce.key, 2)],
    ])('closes only the connection that sent %s, as Kafka does', async (_, bytes) => {
      for (const cluster of [kafka, worker]) {
        await expect((await openWire(cluster)).exchange(bytes())).rejects.toThrow('closed')
      }
      expect((await wire.call(ApiVersions, 0, {})).errorCode).toBe(0)
    })

    test('answers an ApiVersions from the future with the bytes that Kafka does', async () => {
      const frame = withHeader(ApiVersions.key, 99)
      const theirs = await (await openWire(kafka)).exchange(frame)
      expect(await (await openWire(worker)).exchange(frame)).toEqual(theirs)
    })

    test.each<[string, () => Buffer]>([
      ['a wrong CRC', () => batchOf('a').fill(1, 17, 21)],
      ['a batch that is too large', () => batchOf('a'.repeat(1_100_000))],
      ['two batches', () => Buffer.concat([batchOf('a'), batchOf('b')])],
    ])('refuses %s with the code that Kafka does', async (_, batch) => {
      const [classic, diskless] = await newPair()
      const { errorCode } = await (await openWire(kafka)).produce(classic, batch())
      expect(errorCode).not.toBe(0)
      for (const topic of [classic, diskless]) {
        expect(await wire.produce(topic, batch())).toMatchObject({ errorCode, baseOffset: -1n })
        expect(await wire.produce(topic, batchOf('a'))).toMatchObject({ baseOffset: 0n })
      }
    })

    test('refuses a decompression bomb for good, and goes on', async () => {
      const [, diskless] = await newPair()
      const plain = encodeRecords([{ timestamp: 1n, value: Buffer.alloc(100 << 20) }])
      const packed = gzipSync(plain.subarray(BATCH_HEADER_BYTES))
      const bomb = Buffer.concat([plain.subarray(0, BATCH_HEADER_BYTES), packed])
      writeBatchHeader(bomb, { ...readBatchHeader(plain), compression: 'gzip' })

      const { errorCode } = await wire.produce(diskless, bomb)
      expect(errorCode !== 0 && !isRetriable(errorCode)).toBe(true)
      expect(await wire.produce(diskless, batchOf('a'))).toMatchObject({ baseOffset: 0n })
    })

    test('closes the connection when an acks=0 produce fails', async () => {
      for (const topic of await newPair()) {
        const sender = await openWire(worker)
        sender.produceWithoutAnswer(topic, batchOf('a').fill(1, 17, 21))
        await sender.closed
      }
    })
  })
})
