// Producing to the diskless log, and mirroring into it, on every database.
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest'
import type { Copy } from '../../plugins/diskless/service.ts'
import { DISKLESS, MIRRORING, type Topic } from '../../plugins/topics/service.ts'
import { readBatchHeader } from '../../schemas/kafka/batch.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { decodeWalHeader, readWalSection } from '../../schemas/wal/object.ts'
import { DIALECTS } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { batch, from } from '../unit/log/batches.ts'
import {
  clearFaults,
  compact,
  createTopic,
  freshSite,
  LEASE,
  LOST_LEASE,
  type LogWorker,
  once,
  outage,
  readAll,
  send,
  startLog,
} from '../unit/log/harness.ts'

describe.each(DIALECTS)('on %s', (dialect) => {
  let worker: LogWorker
  let topic: Topic
  const values = async (partition = 0): Promise<string[]> =>
    (await readAll(worker, topic, partition)).map(({ offset, value }) => `${offset}=${value}`)
  const code = async (records: Buffer, partition = 0): Promise<number> =>
    (await send(worker, topic, records, partition)).errorCode

  beforeAll(async () => {
    worker = await startLog(await freshSite(dialect))
  })
  beforeEach(async () => {
    clearFaults(worker)
    topic = await createTopic(worker, 2)
  })

  describe('produce', () => {
    test('puts all partitions in one object that describes itself, with one extent a run', async () => {
      const sent = [batch(['a', 'b']), batch(['x']), batch(['c'], { compression: 'zstd' })]
      const appends = sent.map((records, index) => ({ topic, partition: index % 2, records }))
      const appended = await worker.log.writer().append(appends)
      expect(appended.map(({ baseOffset }) => baseOffset)).toEqual([0n, 0n, 2n])
      expect(await values()).toEqual(['0=a', '1=b', '2=c'])

      const [first, second, ...rest] = await worker.offsets.walExtents(topic.id, 1e6)
      expect([second?.objectKey, rest]).toEqual([first?.objectKey, []])
      const object = await worker.wal.get(first?.objectKey ?? '')
      const sections = decodeWalHeader(object).sections.map((entry) =>
        readWalSection(object, entry),
      )
      expect(sections).toEqual([Buffer.concat(sent.toSpliced(1, 1)), sent[1]])
    })

    test('leaves a duplicate out of the middle of a run, and gives it its first offset', async () => {
      const sent = [batch(['a'], from(1, 0)), batch(['a'], from(1, 0)), batch(['b'], from(1, 1))]
      const appended = await worker.log
        .writer()
        .append(sent.map((records) => ({ topic, partition: 0, records })))
      expect(appended.map(({ baseOffset }) => baseOffset)).toEqual([0n, 0n, 1n])
      expect(await code(batch(['c'], from(1, 5)))).toBe(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER)
      expect(await code(batch(['c'], from(1, 0, 1)))).toBe(ErrorCode.NONE)
      expect(await code(batch(['d'], from(1, 2)))).toBe(ErrorCode.INVALID_PRODUCER_EPOCH)
      expect(await values()).toEqual(['0=a', '1=b', '2=c'])
    })

    test("applies the topic's settings", async () => {
      const settings = { 'max.message.bytes': ' 200', 'message.timestamp.before.max.ms': '3600000' }
      topic = await createTopic(worker, 1, settings)
      const now = Date.now()
      expect(await code(batch([['x'.repeat(200), now]]))).toBe(ErrorCode.MESSAGE_TOO_LARGE)
      expect(await code(batch([['old', 5]]))).toBe(ErrorCode.INVALID_TIMESTAMP)
      expect(await code(batch([['x', now]]), 1)).toBe(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
      expect(await values()).toEqual([])
    })

    test('stamps LogAppendTime once, also for a retry', async () => {
      topic = await createTopic(worker, 1, { 'message.timestamp.type': 'LogAppendTime' })
      const first = await send(worker, topic, batch(['a'], from(1, 0)))
      await eventually(() => Date.now() > first.logAppendTimeMs)
      expect(await send(worker, topic, batch(['a'], from(1, 0)))).toEqual(first)
      const found = await worker.log.listOffset({ topicId: topic.id, partition: 0 }, -3n)
      expect(found.timestamp).toBe(first.logAppendTimeMs)
    })

    test('refuses a batch whose route has moved, retriably', async () => {
      const moved = await worker.topics.reroute(topic, DISKLESS)
      expect(await code(batch(['a']))).toBe(ErrorCode.NOT_ENOUGH_REPLICAS)
      expect((await send(worker, moved, batch(['a']))).baseOffset).toBe(0n)
    })

    test.each(['put', 'begin'] as const)('acknowledges nothing when %s fails', async (hook) => {
      worker.faults[hook] = once(outage)
      expect(await code(batch(['a'], from(1, 0)))).toBe(ErrorCode.KAFKA_STORAGE_ERROR)
      // The producer is still unknown, so this would be accepted if the failure were forgotten.
      expect(await code(batch(['b'], from(1, 1)))).toBe(ErrorCode.KAFKA_STORAGE_ERROR)
      expect(await code(batch(['a'], from(1, 0)))).toBe(ErrorCode.NONE)
      expect(await code(batch(['b'], from(1, 1)))).toBe(ErrorCode.NONE)
      expect(await values()).toEqual(['0=a', '1=b'])
    })

    test('fails what a connection queued behind a failed upload, and nothing else', async () => {
      let isSecondUploading = false
      const firstUpload = vi.fn(async () => {
        worker.faults.put = () => (isSecondUploading = true)
        await eventually(() => isSecondUploading)
        outage()
      })
      worker.faults.put = firstUpload
      const writer = worker.log.writer()
      const first = writer.append([{ topic, partition: 0, records: batch(['a']) }])
      await eventually(() => firstUpload.mock.calls.length > 0)
      const second = writer.append(
        [0, 1].map((partition) => ({ topic, partition, records: batch(['b']) })),
      )
      const other = code(batch(['c']))
      expect([...(await first), ...(await second)].map(({ errorCode }) => errorCode)).toEqual([
        56, 56, 0,
      ])
      expect(await other).toBe(ErrorCode.NONE)
      expect(await values()).toEqual(['0=c'])
    })

    test.each(['commit', 'reply'] as const)(
      'stores a batch once when the %s is lost',
      async (hook) => {
        worker.faults[hook] = once(outage)
        expect(await send(worker, topic, batch(['a']))).toMatchObject({
          errorCode: 0,
          baseOffset: 0n,
        })
        expect(await values()).toEqual(['0=a'])
      },
    )

    test('stores it once even if it was compacted and deleted while in doubt', async () => {
      worker.faults.reply = once(() => compact(worker, topic).then(outage))
      expect(await send(worker, topic, batch(['a']))).toMatchObject({
        errorCode: 0,
        baseOffset: 0n,
      })
      expect(await values()).toEqual(['0=a'])
    })

    test('forgets an idle producer, but not when the log start moves', async () => {
      await code(batch(['a'], from(1, 0)))
      await worker.log.deleteRecords({ topicId: topic.id, partition: 0 }, -1n)
      await worker.offsets.tidy()
      expect(await code(batch(['b'], from(1, 9)))).toBe(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER)

      const forgetful = await startLog(await freshSite(dialect), { producerExpiryMs: 1 })
      const other = await createTopic(forgetful)
      await send(forgetful, other, batch(['a'], from(1, 0)))
      await eventually(
        async () => (await send(forgetful, other, batch(['b'], from(1, 9)))).errorCode === 0,
      )
    })
  })

  describe('copy', () => {
    const at = (baseOffset: bigint, leaderEpoch: number) => ({ baseOffset, leaderEpoch })
    const copyOf = (start: bigint, to: bigint, ...batches: Buffer[]): Copy => ({
      topic,
      partition: 0,
      from: start,
      to,
      batches: Buffer.concat(batches),
    })
    beforeEach(async () => {
      topic = await createTopic(worker, 2, {}, MIRRORING)
    })

    test('keeps offsets, gaps, epochs and producers across a seal', async () => {
      const key = { topicId: topic.id, partition: 0 }
      const straddling = batch(['c'], { ...at(9n, 5), ...from(1, 40) })
      await worker.log.copy([copyOf(0n, 10n, batch(['a', 'b'], at(2n, 3)), straddling)], LEASE)
      await worker.log.copy([copyOf(10n, 12n)], LEASE)
      const seal = (endOffset: bigint): Promise<Topic> =>
        worker.topics.reroute(topic, DISKLESS, (transaction) =>
          worker.offsets.seal(transaction, topic.id, [{ partition: 0, endOffset, leaderEpoch: 7 }]),
        )
      await expect(seal(13n)).rejects.toMatchObject({ kind: 'conflict' })
      topic = await seal(12n)

      expect((await send(worker, topic, batch(['c'], from(1, 40)))).baseOffset).toBe(9n)
      expect((await send(worker, topic, batch(['d'], from(1, 41)))).baseOffset).toBe(12n)
      expect(await values()).toEqual(['2=a', '3=b', '9=c', '12=d'])
      const [fetched] = await worker.log.fetch([{ ...key, offset: 12n, maxBytes: 1 }], 1)
      expect(readBatchHeader(Buffer.concat(fetched?.records ?? [])).leaderEpoch).toBe(7)

      const ends = await Promise.all(
        [1, 3, 4, 5, 7, 9].map((epoch) => worker.log.endOfEpoch(key, epoch)),
      )
      expect(ends.map(({ leaderEpoch, offset }) => `${leaderEpoch}@${offset}`)).toEqual([
        '1@2',
        '3@9',
        '3@9',
        '5@12',
        '7@13',
        '7@13',
      ])
      expect(await worker.log.listOffset(key, 0n)).toMatchObject({ offset: 2n, leaderEpoch: 3 })
      expect(await worker.log.listOffset(key, -1n)).toMatchObject({ offset: 13n, leaderEpoch: 7 })
    })

    test('lets a consumer pass markers, empty batches and a trailing gap', async () => {
      const empty = batch([], { ...at(1n, 0), lastOffsetDelta: 3 })
      const marker = batch(['m'], {
        ...at(5n, 0),
        ...from(1, -1),
        isControl: true,
        isTransactional: true,
      })
      await worker.log.copy([copyOf(0n, 20n, batch(['a'], at(0n, 0)), empty, marker)], LEASE)
      expect(await values()).toEqual(['0=a'])
      await compact(worker, topic)
      expect(await values()).toEqual(['0=a'])
      expect(await worker.log.bounds(topic.id)).toMatchObject([{ compactedTo: 20n }, {}])
    })

    test('is all or nothing, and spares the writes that share its object', async () => {
      const good = copyOf(0n, 1n, batch(['a']))
      const misplaced = { ...copyOf(4n, 5n), partition: 1 }
      const stale = { ...good, topic: { ...topic, epoch: 0 } }
      const outcomes = await Promise.allSettled([
        worker.log.copy([good, misplaced], LEASE),
        worker.log.copy([good], LOST_LEASE),
        worker.log.copy([stale], LEASE),
        worker.log.copy([copyOf(0n, 1n, batch(['a', 'b']))], LEASE),
        worker.log.copy([copyOf(0n, 1n, batch(['kept']))], LEASE),
      ])
      const kinds = outcomes.map((outcome) => outcome.status === 'rejected' && outcome.reason.kind)
      expect(kinds).toEqual(['conflict', 'fenced', 'fenced', 'invalid', false])
      expect(await values()).toEqual(['0=kept'])
    })
  })
})
