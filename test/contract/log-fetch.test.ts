// Reading the diskless log, on every database, and across two workers on PostgreSQL.
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import type { Fetched } from '../../plugins/diskless/service.ts'
import type { PartitionKey } from '../../plugins/offset-map/service.ts'
import type { Topic } from '../../plugins/topics/service.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { DIALECTS } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { batch, consume } from '../unit/log/batches.ts'
import {
  clearFaults,
  compact,
  createTopic,
  freshSite,
  type LogWorker,
  once,
  outage,
  readAll,
  send,
  startLog,
} from '../unit/log/harness.ts'

/** Longer than a test may take, so the timeout cannot be what ends a wait. */
const FOR_EVER_MS = 3_600_000
const never = new AbortController().signal

describe.each(DIALECTS)('on %s', (dialect) => {
  let writer: LogWorker
  /** Has none of the writer's objects in memory. On PostgreSQL it is another worker altogether. */
  let reader: LogWorker
  let topic: Topic
  let key: PartitionKey

  const fetchAt = async (
    offset: bigint,
    worker = reader,
    maxBytes = 1e6,
  ): Promise<Fetched | undefined> =>
    (await worker.log.fetch([{ ...key, offset, maxBytes }], 1e6))[0]
  const valuesOf = (fetched: Fetched | undefined): string[] =>
    consume(fetched?.records ?? [], 0n).seen.map(({ value }) => value)

  beforeAll(async () => {
    const site = await freshSite(dialect)
    writer = await startLog(site)
    reader = await startLog(site, dialect === 'sqlite' ? { beside: writer } : {})
  })
  beforeEach(async () => {
    clearFaults(writer)
    clearFaults(reader)
    topic = await createTopic(writer, 2)
    key = { topicId: topic.id, partition: 0 }
  })

  test('serves the tail from memory, and many readers with one GET', async () => {
    await send(writer, topic, batch(['a']))
    writer.faults.get = outage
    expect(valuesOf(await fetchAt(0n, writer))).toEqual(['a'])
    reader.faults.get = vi.fn()
    const all = await Promise.all(Array.from({ length: 20 }, () => fetchAt(0n)))
    expect(all.map(valuesOf)).toEqual(Array(20).fill(['a']))
    expect(reader.faults.get).toHaveBeenCalledTimes(1)
  })

  test('gives only the first partition a batch beyond the limits', async () => {
    for (const partition of [0, 0, 1]) await send(writer, topic, batch(['a', 'b']), partition)
    const reads = [0, 1].map((partition) => ({ ...key, partition, offset: 1n, maxBytes: 1 }))
    expect((await reader.log.fetch(reads, 1)).map(valuesOf)).toEqual([['a', 'b'], []])
  })

  test('reads on through more extents than one lookup returns', async () => {
    const sent = Array.from({ length: 70 }, (_, index) => `${index}`)
    for (const value of sent) await send(writer, topic, batch([value]))
    for (const worker of [writer, reader]) {
      expect((await readAll(worker, topic)).map(({ value }) => value)).toEqual(sent)
    }
  })

  test('answers for offsets and partitions that do not exist', async () => {
    await send(writer, topic, batch(['a', 'b', 'c']))
    expect(await fetchAt(3n)).toEqual({
      errorCode: 0,
      highWatermark: 3n,
      lastStable: 3n,
      aborted: [],
      logStart: 0n,
      records: [],
    })
    expect((await reader.log.deleteRecords(key, 4n)).errorCode).toBe(ErrorCode.OFFSET_OUT_OF_RANGE)
    expect((await reader.log.deleteRecords(key, 2n)).offset).toBe(2n)
    expect((await reader.log.deleteRecords(key, 1n)).offset).toBe(2n)
    for (const offset of [-5n, 1n, 4n]) {
      expect((await fetchAt(offset))?.errorCode).toBe(ErrorCode.OFFSET_OUT_OF_RANGE)
    }
    key = { ...key, partition: 2 }
    expect((await fetchAt(0n))?.errorCode).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
  })

  test('reports a failing store and a damaged object, and serves what precedes them', async () => {
    for (const value of ['a', 'b']) await send(writer, topic, batch([value]))
    reader.faults.get = once(outage)
    expect((await fetchAt(0n, reader, 1))?.errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR)
    const objectKey = (await writer.offsets.walExtents(topic.id, 1e6))[1]?.objectKey ?? ''
    const object = await writer.wal.get(objectKey)
    await writer.wal.put(objectKey, [object.fill('!', object.length - 2)])
    expect(valuesOf(await fetchAt(0n))).toEqual(['a'])
    expect((await fetchAt(1n))?.errorCode).toBe(ErrorCode.KAFKA_STORAGE_ERROR)
  })

  test('looks again when a compaction deletes the object under it', async () => {
    await send(writer, topic, batch(['a']))
    reader.faults.get = once(() => compact(writer, topic))
    reader.faults.replay = vi.fn()
    expect(valuesOf(await fetchAt(0n))).toEqual(['a'])
    expect(reader.faults.replay).toHaveBeenCalledTimes(1)
  })

  test('reads the next row group ahead', async () => {
    for (const value of ['a', 'b']) {
      await send(writer, topic, batch([value]))
      await compact(writer, topic)
    }
    reader.faults.replay = vi.fn()
    expect(valuesOf(await fetchAt(0n, reader, 1))).toEqual(['a'])
    expect(reader.faults.replay).toHaveBeenCalledTimes(2)
    expect(valuesOf(await fetchAt(1n, reader, 1))).toEqual(['b'])
  })

  test('finds the exact record by time, in the WAL and in Parquet', async () => {
    const timed = (...times: number[]): Buffer =>
      batch(
        times.map((time) => ['x', time]),
        { compression: 'gzip' },
      )
    for (const times of [
      [900, 100],
      [300, 200, 500],
      [400, 500, 450],
    ]) {
      await send(writer, topic, timed(...times))
    }
    const find = (...times: bigint[]): Promise<string[]> =>
      Promise.all(
        times.map(async (time) => {
          const { offset, timestamp } = await reader.log.listOffset(key, time)
          return `${offset}@${timestamp}`
        }),
      )
    expect(await find(-3n, 600n, 901n)).toEqual(['0@900', '0@900', '-1@-1'])
    await writer.log.deleteRecords(key, 1n)
    for (const maxBytes of [0, 1e6, 0]) {
      expect(await find(-2n, -1n, -3n, 0n, 250n, 301n, 501n)).toEqual([
        '1@-1',
        '8@-1',
        '4@500',
        '1@100',
        '2@300',
        '4@500',
        '-1@-1',
      ])
      await compact(writer, topic, maxBytes)
    }
  })

  test('is not misled by a stale cache when hints are lost', async () => {
    writer.faults.losesHints = true
    await fetchAt(0n)
    await send(writer, topic, batch(['a', 'b']))
    expect(valuesOf(await fetchAt(1n))).toEqual(['a', 'b'])
    await send(writer, topic, batch(['c']))
    expect((await reader.log.listOffset(key, -1n)).offset).toBe(3n)
    await send(writer, topic, batch(['d']))
    expect((await reader.log.endOfEpoch(key, 0)).offset).toBe(4n)
    const waiting = reader.log.waitForData([{ ...key, offset: 4n }], FOR_EVER_MS, never)
    await send(writer, topic, batch(['e']))
    await waiting
  })

  test('wakes the long polls of a partition on both workers', async () => {
    const ended = vi.fn()
    const hinted = vi.fn()
    const stopListening = reader.offsets.onMoved(hinted)
    const polls = [writer, reader].map(({ log }) =>
      log.waitForData([{ ...key, offset: 0n }], FOR_EVER_MS, never).then(ended),
    )
    await send(writer, topic, batch(['other']), 1)
    await eventually(() => expect(hinted).toHaveBeenCalledWith(topic.id)).finally(stopListening)
    expect(ended).not.toHaveBeenCalled()
    await send(writer, topic, batch(['a']))
    await Promise.all(polls)
  })

  test('ends a long poll at its timeout, or on abort', async () => {
    await reader.log.waitForData([{ ...key, offset: 0n }], 5, never)
    const leaving = new AbortController()
    const waiting = reader.log.waitForData([{ ...key, offset: 0n }], FOR_EVER_MS, leaving.signal)
    leaving.abort()
    await waiting
  })
})
