// With any bit of a stored object flipped, a read gives the original bytes or reports the damage.
import { expect, test } from 'vitest'
import { openLog } from '../../plugins/diskless/log.ts'
import type { Log } from '../../plugins/diskless/service.ts'
import { FileReader } from '../../plugins/parquet/file-reader.ts'
import type { ReplayOperations } from '../../plugins/parquet/replay-thread.ts'
import type { ByteRange } from '../../plugins/storage/service.ts'
import { MIRRORING, type Topic } from '../../plugins/topics/service.ts'
import { ThreadPool } from '../../runtime/threads.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { atEnd } from '../support/cleanup.ts'
import { testLog } from '../support/database.ts'
import { batch, from } from '../unit/log/batches.ts'
import { createTopic, freshSite, LEASE, startLog } from '../unit/log/harness.ts'
import { startParquet } from '../unit/parquet/harness.ts'
import { sweepFlips } from './flip-sweep.ts'

type Read = (log: Log, logged: readonly unknown[]) => Promise<Buffer>

const MIB = 2 ** 20
const PARTITIONS = [0, 1]
const order = (id: number): string => JSON.stringify({ id, note: `order ${id}`, tags: ['a'] })

const worker = await startLog(await freshSite('sqlite'))
const replaying = new ThreadPool<ReplayOperations>(
  new URL('../../plugins/parquet/replay-thread.ts', import.meta.url),
  { size: 1 },
)
atEnd(() => replaying.close())

function storeOf(bytes: Buffer) {
  const get = async (_key: string, range?: ByteRange): Promise<Buffer> =>
    Buffer.from(range ? bytes.subarray(range.position, range.position + range.sizeBytes) : bytes)
  return { get, put: () => Promise.reject(new Error('A read has written.')) }
}

/** Runs `read` on a log that has nothing in memory, and whose every object is `bytes`. */
async function onColdLog(bytes: Buffer, read: Read): Promise<Buffer> {
  const logged: unknown[] = []
  const logger = Object.create(testLog)
  logger.warn = ({ err }: { err: unknown }) => logged.push(err)
  const wal = storeOf(bytes)
  const parquet = new FileReader(wal, replaying, MIB)
  const limits = { flushMs: 0, flushBytes: MIB, cacheBytes: MIB }
  const log = openLog({ wal, parquet, offsets: worker.offsets, logger, ...limits })
  return read(log, logged).finally(() => log.close())
}

/** A consumer gets an error code, and the operator the cause. */
function fetching(topic: Topic, partition: number): Read {
  return async (log, logged) => {
    const read = { topicId: topic.id, partition, offset: 0n, maxBytes: MIB }
    const [fetched] = await log.fetch([read], MIB)
    if (fetched?.errorCode === ErrorCode.NONE) return Buffer.concat(fetched.records)
    expect(fetched).toMatchObject({ errorCode: ErrorCode.KAFKA_STORAGE_ERROR, records: [] })
    expect(logged).toMatchObject([{ message: fetched?.damage }])
    throw logged[0]
  }
}

function sweep(key: string, object: Buffer, reads: readonly Read[]) {
  return sweepFlips(
    key,
    object,
    reads.map((read) => (bytes) => onColdLog(bytes, read)),
  )
}

/** Through each partition's fetch, and compaction's ranged read. */
async function sweepWal(topic: Topic): Promise<void> {
  const extents = await worker.offsets.walExtents(topic.id, MIB)
  const keys = [...new Set(extents.map(({ objectKey }) => objectKey))]
  expect(keys).toHaveLength(1)
  const object = await worker.wal.get(keys.join())
  const { mishandled, reportedCount } = await sweep(keys.join(), object, [
    ...PARTITIONS.map((partition) => fetching(topic, partition)),
    async (log) => Buffer.concat(await log.readExtents(extents)),
  ])
  expect(mishandled).toEqual([])
  expect(reportedCount).toBeGreaterThan(object.length / 2)
}

async function produced(batchesOf: (partition: number) => Buffer[]): Promise<Topic> {
  const topic = await createTopic(worker, PARTITIONS.length)
  const runs = PARTITIONS.map((partition) => ({ topic, partition, batches: batchesOf(partition) }))
  await worker.log.appendAlone(runs, async () => undefined)
  return topic
}

test('a WAL object of produced batches', async () => {
  const topic = await produced(() => [
    batch([order(1), order(2)], from(7, 0)),
    batch([order(3)], { compression: 'gzip' }),
  ])
  await sweepWal(topic)
})

test("a WAL object of mirrored batches, which keep Kafka's offsets, gaps and epochs", async () => {
  const topic = await createTopic(worker, PARTITIONS.length, {}, MIRRORING)
  const batches = Buffer.concat(
    [0n, 0b1_0101_0101n, 2n ** 40n].map((baseOffset) =>
      batch([order(1)], { baseOffset, leaderEpoch: 3 }),
    ),
  )
  const copies = PARTITIONS.map((partition) => ({
    topic,
    partition,
    from: 0n,
    to: 2n ** 40n + 1n,
    batches,
  }))
  await worker.log.copy(copies, LEASE)
  await sweepWal(topic)
})

test('a Parquet file: preamble, pages, indexes and footer', async () => {
  const topic = await produced(() => [batch([order(1), order(2), 'not JSON'])])
  const { parquet, objects } = await startParquet({}, { 'parquet.threads': '1' })
  const extents = await worker.offsets.walExtents(topic.id, MIB)
  const stored = await worker.log.readExtents(extents)
  const input = extents.map(({ partition }, index) => ({
    partition,
    batches: stored[index] as Buffer,
  }))
  const { file, spans } = await parquet.write(topic, input)
  await worker.offsets.swap(topic.id, extents, file, spans)
  const object = await objects.get(file.key)
  const outcome = await sweep(file.key, object, [fetching(topic, 1)])
  expect(outcome).toEqual({ mishandled: [], reportedCount: object.length })
})
