// Transactions in the diskless log, on every database, and across two workers on PostgreSQL.
import { beforeAll, beforeEach, describe, expect, test } from 'vitest'
import type { Append, Fetched, Marker, Permit } from '../../plugins/diskless/service.ts'
import type { PartitionKey } from '../../plugins/offset-map/service.ts'
import type { Topic } from '../../plugins/topics/service.ts'
import { splitBatches } from '../../schemas/kafka/batch.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { encodeMarker, readMarker } from '../../schemas/kafka/marker.ts'
import { DIALECTS } from '../support/database.ts'
import { batch, consume, within } from '../unit/log/batches.ts'
import {
  clearFaults,
  compact,
  createTopic,
  freshSite,
  LEASE,
  type LogWorker,
  once,
  outage,
  readAll,
  send,
  startLog,
} from '../unit/log/harness.ts'

const FRESH: Permit = { markerCursor: 1000n, isV2: false }
const FOR_EVER_MS = 3_600_000

function marker(producerId: number, verdict: 'commit' | 'abort', more?: Partial<Marker>): Marker {
  const isCommit = verdict === 'commit'
  return {
    producerId: BigInt(producerId),
    producerEpoch: 0,
    isCommit,
    coordinatorEpoch: 4,
    ...more,
  }
}

describe.each(DIALECTS)('on %s', (dialect) => {
  let writer: LogWorker
  let reader: LogWorker
  /** For it, every producer has expired. */
  let forgetful: LogWorker
  let topic: Topic
  let key: PartitionKey

  const appendOf = (value: string, id: number, sequence: number, epoch = 0): Append => ({
    topic,
    partition: 0,
    records: batch([value], within(id, sequence, epoch)),
    permit: FRESH,
  })
  const append = (...appends: Append[]) => writer.log.writer().append(appends)
  const write = (...given: Parameters<typeof appendOf>) => append(appendOf(...given))
  const mark = (...markers: Marker[]) =>
    writer.log.appendMarkers([{ topic, partition: 0, markers }])
  const bounds = async () => (await reader.log.bounds(topic.id))[0]
  const fetchAt = async (offset: bigint, worker = writer, maxBytes = 1e6): Promise<Fetched> =>
    (
      await worker.log.fetch([{ ...key, offset, maxBytes, isolation: 'committed' }], 1e6)
    )[0] as Fetched
  const committed = async (start = 0n): Promise<string[]> =>
    (await readAll(writer, topic, 0, start, 'committed')).map(({ value }) => value)

  beforeAll(async () => {
    const site = await freshSite(dialect)
    writer = await startLog(site)
    reader = await startLog(site, dialect === 'sqlite' ? { beside: writer } : {})
    forgetful = await startLog(site, { beside: writer, producerExpiryMs: -60_000 })
  })
  beforeEach(async () => {
    clearFaults(writer)
    topic = await createTopic(writer)
    key = { topicId: topic.id, partition: 0 }
  })

  test('serves what is decided, names what was aborted, and wakes a poll by a marker', async () => {
    await append(appendOf('aborted', 1, 0), appendOf('open', 2, 0))
    await send(writer, topic, batch([['plain', 2000]]))
    expect(await fetchAt(0n)).toMatchObject({ highWatermark: 3n, lastStable: 0n, records: [] })
    await mark(marker(1, 'abort'))
    const fetched = await fetchAt(0n)
    expect(fetched).toMatchObject({
      lastStable: 1n,
      aborted: [{ producerId: 1n, firstOffset: 0n }],
    })
    expect(consume(fetched.records, 0n, fetched.aborted)).toEqual({ seen: [], next: 1n })
    expect(await fetchAt(2n)).toMatchObject({ errorCode: 0, records: [] })
    const offsetsAt = (isolation?: 'committed') =>
      Promise.all(
        [-1n, -2n, -3n, 2000n].map(
          async (at) => (await reader.log.listOffset(key, at, isolation)).offset,
        ),
      )
    expect(await offsetsAt()).toEqual([4n, 0n, 3n, 2n])
    expect(await offsetsAt('committed')).toEqual([1n, 0n, -1n, -1n])

    const position = { ...key, offset: 1n, isolation: 'committed' } as const
    const woken = reader.log.waitForData([position], FOR_EVER_MS, new AbortController().signal)
    const seenOnWaking = woken.then(bounds)
    await mark(marker(2, 'commit'))
    expect(await seenOnWaking).toMatchObject({ lastStable: 5n })
    expect(await committed()).toEqual(['open', 'plain'])
  })

  test('stores each marker once, and moves the cursor past an outdated one', async () => {
    await append({ ...appendOf('a', 1, 0, 1), permit: { ...FRESH, isV2: true } })
    const repeated = marker(1, 'abort', { producerEpoch: 1, sourceOffset: 3n })
    await mark(repeated)
    expect(await reader.log.markerCursors(topic.id)).toEqual([4n])
    expect(await reader.log.openEpochs(1n, [key, { ...key, partition: 9 }])).toEqual([1, undefined])
    const markers = [repeated, marker(1, 'commit', { producerEpoch: 2, sourceOffset: 5n })]
    writer.faults.put = once(outage)
    await expect(mark(...markers)).rejects.toThrow('not stored')
    await Promise.all([
      mark(...markers),
      reader.log.appendMarkers([{ topic, partition: 0, markers }]),
    ])
    expect(await bounds()).toMatchObject({ highWatermark: 2n, lastStable: 2n })
    expect(await reader.log.producers(key)).toMatchObject([
      {
        producerId: 1n,
        producerEpoch: 2,
        lastSequence: -1,
        coordinatorEpoch: 4,
        openedAt: undefined,
      },
    ])
    expect(await committed()).toEqual(['a'])
  })

  test('refuses a marker until it has the one before it', async () => {
    const second = marker(2, 'commit', { sourceOffset: 1n, follows: 0n })
    await expect(mark(second)).rejects.toThrow('not stored')
    expect(await reader.log.markerCursors(topic.id)).toEqual([0n])
    await mark(marker(1, 'abort', { sourceOffset: 0n }), second)
    expect(await reader.log.markerCursors(topic.id)).toEqual([2n])
  })

  test('fences a zombie, and voids only the permits of the producer that a marker names', async () => {
    const permit = { markerCursor: 0n, isV2: false }
    await mark(
      marker(1, 'abort', { sourceOffset: 0n }),
      marker(2, 'abort', { producerEpoch: 1, sourceOffset: 1n }),
    )
    expect(
      await append(...[1, 2, 3].map((id) => ({ ...appendOf('a', id, 0), permit }))),
    ).toMatchObject([
      { errorCode: ErrorCode.INVALID_TXN_STATE, needsPermit: true },
      { errorCode: ErrorCode.INVALID_PRODUCER_EPOCH },
      { errorCode: ErrorCode.NONE, baseOffset: 2n },
    ])
  })

  test('lets no batch overtake one that waits for a permit', async () => {
    const [first, second] = [appendOf('a', 1, 0), appendOf('b', 1, 1)]
    const early = { errorCode: ErrorCode.KAFKA_STORAGE_ERROR }
    expect(await append({ ...first, permit: undefined }, second)).toMatchObject([
      { needsPermit: true },
      early,
    ])
    expect(await append(second)).toMatchObject([early])
    expect(await append(first, second)).toMatchObject([{ baseOffset: 0n }, { baseOffset: 1n }])
  })

  test('keeps a transaction open past its expiry and the start of the log', async () => {
    await append(appendOf('a', 1, 0), appendOf('b', 1, 1))
    await writer.log.deleteRecords(key, 1n)
    await forgetful.offsets.tidy()
    expect(await bounds()).toMatchObject({ logStart: 1n, lastStable: 1n, firstOpen: 0n })
    expect(await send(forgetful, topic, batch(['c'], within(1, 2)))).toMatchObject({
      baseOffset: 2n,
    })
    await mark(marker(1, 'abort'))
    expect(await committed(1n)).toEqual([])
    expect((await reader.offsets.aborts(key, 0n, 1n))?.aborted).toEqual([
      { producerId: 1n, firstOffset: 0n, markerOffset: 3n },
    ])
    await writer.offsets.eraseLog(topic)
    await writer.database.transaction((transaction) =>
      writer.offsets.addPartitions(transaction, topic.id, 1),
    )
    await write('d', 1, 0)
    await mark(marker(1, 'commit'))
    expect((await reader.offsets.aborts(key, 0n, 9n))?.aborted).toEqual([])
  })

  test('names no transaction whose marker was compacted, and one that is half compacted', async () => {
    await write('aborted', 1, 0)
    await mark(marker(1, 'abort'))
    await append(appendOf('kept', 1, 1), appendOf('first half', 2, 0))
    await mark(marker(1, 'commit'))
    await write('second half', 2, 1)
    await mark(marker(2, 'abort'))
    for (let extents = 0; extents < 4; extents++) await compact(writer, topic, 1)
    const { records, aborted } = await fetchAt(0n, reader)
    expect(aborted).toEqual([{ producerId: 2n, firstOffset: 3n }])
    expect(consume(records, 0n, aborted)).toEqual({
      seen: [{ offset: 2n, value: 'kept' }],
      next: 7n,
    })
  })

  test('serves no aborted bytes from memory once a compaction has pruned the index', async () => {
    await write('aborted', 1, 0)
    await mark(marker(1, 'abort'))
    expect((await fetchAt(0n)).aborted).toHaveLength(1)
    await compact(reader, topic)
    expect((await reader.offsets.aborts(key, 0n, 2n))?.aborted).toEqual([])
    const { records, aborted } = await fetchAt(0n)
    expect(consume(records, 0n, aborted)).toEqual({ seen: [], next: 2n })
    expect(records.flatMap(splitBatches).map(readMarker)).toMatchObject([
      { producerId: -1n, isCommit: true },
    ])
  })

  describe('a mirror', () => {
    const data = (offset: number, id: number) =>
      batch([`${offset}`], {
        ...within(id, offset + 50),
        baseOffset: BigInt(offset),
        leaderEpoch: 0,
      })
    const end = (offset: number, ...given: Parameters<typeof marker>) =>
      encodeMarker(marker(...given), 1000n, {
        ...marker(...given),
        baseOffset: BigInt(offset),
        leaderEpoch: 0,
      })
    /** Each batch holds one offset, and becomes an extent. */
    const copy = async (...batches: Buffer[]): Promise<void> => {
      for (const batch of batches) {
        const from = (await bounds())?.highWatermark ?? 0n
        const to = batch.readBigInt64BE() + 1n
        await writer.log.copy([{ topic, partition: 0, from, to, batches: batch }], LEASE)
      }
    }
    const truncate = (endOffset: bigint, takesFiles = false) =>
      writer.offsets.truncate({
        topic,
        lease: LEASE,
        ends: [{ partition: 0, endOffset, leaderEpoch: 0 }],
        floors: [0n],
        takesFiles,
      })

    test('may begin inside a transaction, and meet what the cleaner has left', async () => {
      const emptied = batch([], { ...within(2, -1), baseOffset: 4n, isControl: true })
      await copy(end(0, 1, 'abort'), data(1, 2), data(2, 1), end(3, 1, 'commit'), emptied)
      await copy(data(7, 2), end(8, 2, 'commit'))
      expect(await committed()).toEqual(['2', '7'])
    })

    test('aborts what was open when it has to skip ahead', async () => {
      await copy(data(0, 1))
      expect(await writer.offsets.trim(key, 9n, true)).toMatchObject({ firstOpen: undefined })
      await copy(data(9, 1), end(10, 1, 'commit'))
      expect((await reader.offsets.aborts(key, 0n, 11n))?.aborted).toMatchObject([
        { firstOffset: 0n },
      ])
      expect(await committed(9n)).toEqual(['9'])
    })

    test('goes back before a transaction whose marker is lost, and reopens an aborted one', async () => {
      const shared = [data(0, 1), data(1, 1), data(2, 2), end(3, 1, 'abort')]
      await copy(...shared, end(4, 2, 'commit'), data(5, 3))
      expect(await truncate(4n)).toBe('done')
      expect(await bounds()).toMatchObject({ highWatermark: 1n, lastStable: 0n })
      await copy(...shared.slice(1))
      expect(await bounds()).toMatchObject({ highWatermark: 4n, lastStable: 2n })
      await copy(end(4, 2, 'abort'))
      expect((await reader.offsets.aborts(key, 0n, 5n))?.aborted).toEqual([
        { producerId: 1n, firstOffset: 0n, markerOffset: 3n },
        { producerId: 2n, firstOffset: 2n, markerOffset: 4n },
      ])
    })

    test('takes records out of files when their commit is lost', async () => {
      await copy(data(0, 1), end(1, 1, 'commit'))
      await compact(writer, topic, 1)
      expect(await truncate(1n)).toBe('in-files')
      expect(await truncate(1n, true)).toBe('done')
      expect(await bounds()).toMatchObject({ highWatermark: 0n, firstOpen: undefined })
    })
  })
})
