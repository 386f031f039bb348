// Key compaction on a real log.
import { describe, expect, test, vi } from 'vitest'
import { compact } from '../../../plugins/compactor/compact.ts'
import { clean, nextPass } from '../../../plugins/compactor/keys/clean.ts'
import { prepareStatements } from '../../../plugins/offset-map/statements.ts'
import { truncate } from '../../../plugins/offset-map/truncate.ts'
import { DISKLESS, MIRRORING, REPLAYING } from '../../../plugins/topics/service.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'
import { LEASE } from '../log/harness.ts'
import { COMPACTED, held, playAgainstReference, TOMBSTONE_MS } from './keys-model.ts'
import { startRig } from './merge-rig.ts'

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 })

test('a random log is cleaned as a reference says', () => playAgainstReference('sqlite', 1, 6))

describe('a pass', async () => {
  const { services, topicOf } = await startRig()
  const { offsets, topics } = services

  async function compacted(settings = {}) {
    const made = await topicOf(1, { ...COMPACTED, ...settings })
    /** One file. A key in capitals is a tombstone for the same in small letters. */
    async function write(keys: string, timestamp = 1000n): Promise<void> {
      const records = [...keys].map((key) => ({
        timestamp,
        key: Buffer.from(key.toLowerCase()),
        value: key === key.toLowerCase() ? Buffer.from(key) : null,
      }))
      await made.append(() => encodeRecords(records))
      await compact(services, made.topic)
    }
    const left = async () => (await held(services, made.topic)).map(({ offset }) => offset)
    const cleanAt = (nowMs: number) => clean(services, made.topic, () => nowMs)
    const isDue = async (nowMs: number) => Boolean(await nextPass(services, made.topic, nowMs))
    return { ...made, write, left, cleanAt, isDue }
  }

  test('lets empty files go, and a consumer still reaches the end', async () => {
    const { topic, write, left, cleanAt, files, isDue } = await compacted()
    for (const keys of ['ab', 'cb', 'AB']) await write(keys)
    const before = (await files()).map(({ key }) => key)
    await cleanAt(0)
    expect(await left()).toEqual([2, 4, 5])
    expect(await isDue(TOMBSTONE_MS - 1)).toBe(false)
    await cleanAt(TOMBSTONE_MS)
    expect(await left()).toEqual([2])
    expect(await files()).toHaveLength(1)
    expect(await isDue(10 * TOMBSTONE_MS)).toBe(false)
    await offsets.releaseFromTable(topic.id, before)
    expect(await offsets.collectable(0, 1000)).toEqual(expect.arrayContaining(before))
  })

  test('run twice at once removes each row once', async () => {
    const { topic, write, left, cleanAt } = await compacted()
    for (const keys of ['abc', 'ab']) await write(keys)
    await Promise.all([cleanAt(0), cleanAt(0)])
    expect(await left()).toEqual([2, 3, 4])
    expect(await offsets.changes(topic.id, 2n, 10)).toMatchObject([
      { added: [{ rowCount: 1 }], removed: [{ rowCount: 3 }], sourceOffsets: new Map() },
    ])
  })

  test('records nothing if its file was swept before the swap', async () => {
    const { write, left, cleanAt, isDue } = await compacted()
    await write('aA')
    const swap = offsets.swapCleaned
    vi.spyOn(offsets, 'swapCleaned').mockImplementationOnce(async (cleaned) => {
      await offsets.abandon([cleaned.successor.file.key])
      return swap(cleaned)
    })
    await cleanAt(0)
    expect([await left(), await isDue(0)]).toEqual([[0, 1], true])
  })

  test('waits for the dirty ratio, or for the greatest lag', async () => {
    const settings = { 'min.cleanable.dirty.ratio': '0.5', 'max.compaction.lag.ms': '5000' }
    const { write, cleanAt, isDue } = await compacted(settings)
    await write('abcdefghijklmnopqrstuvwxyz')
    await cleanAt(2000)
    await write('a')
    expect([await isDue(6999), await isDue(7000)]).toEqual([false, true])
    await write('abcdefghijklmnopqrstuvwxyz')
    expect(await isDue(2000)).toBe(true)
  })

  test('spares records younger than the least lag, and what they replace', async () => {
    const { write, left, cleanAt } = await compacted({ 'min.compaction.lag.ms': '500' })
    await write('aab', 1000n)
    await write('bb', 2000n)
    await cleanAt(2499)
    expect(await left()).toEqual([1, 2, 3, 4])
    await cleanAt(2500)
    expect(await left()).toEqual([1, 4])
  })

  test('spares what a copy table has not taken', async () => {
    const { topic, write, left, cleanAt } = await compacted({ 'iceberg.mode': 'copy' })
    for (const keys of ['aa', 'aa']) await write(keys)
    await cleanAt(0)
    expect(await left()).toEqual([0, 1, 2, 3])
    await services.database.sql
      .deleteFrom('log_changes')
      .where((row) => row.and({ topic_id: topic.id, sequence: 1n }))
      .execute()
    await cleanAt(0)
    expect(await left()).toEqual([1, 2, 3])
  })

  test('spares a log that has a way back to Kafka', async () => {
    const { topic, write } = await compacted()
    await write('aa')
    const routes = [{ ...DISKLESS, marks: { wayBack: 'open' } }, REPLAYING, MIRRORING, DISKLESS]
    const plans = routes.map((route) => nextPass(services, { ...topic, ...route }, 0))
    expect((await Promise.all(plans)).map(Boolean)).toEqual([false, false, true, true])
  })

  test("takes old values from a shared table's files below the log's start", async () => {
    const { topic, write, cleanAt } = await compacted({ 'cleanup.policy': 'compact,delete' })
    for (const keys of ['ab', 'A']) await write(keys)
    await offsets.trim({ topicId: topic.id, partition: 0 }, 2n)
    await cleanAt(0)
    const { files } = await offsets.cleaningView(topic.id)
    expect(files).toMatchObject([{ isInLog: false, rowCount: 1 }, { rowCount: 1 }])
  })

  test('brings no row back to a table whose retention has removed it', async () => {
    const { topic, write, left, cleanAt } = await compacted()
    await write('aab')
    await offsets.expireFromTable({ topicId: topic.id, ageMs: 0 })
    await cleanAt(0)
    expect(await left()).toEqual([1, 2])
    expect(await offsets.changes(topic.id, 2n, 10)).toEqual([])
    expect((await offsets.cleaningView(topic.id)).files).toMatchObject([{ hasLeftTable: true }])
  })

  test('makes a truncation into files take the whole log', async () => {
    const { topic, write, cleanAt } = await compacted()
    for (const keys of ['ab', 'a']) await write(keys)
    await cleanAt(0)
    const ends = [{ partition: 0, endOffset: 2n, leaderEpoch: 0 }]
    const context = { database: services.database, topics, cluster: { fence: async () => {} } }
    const statements = prepareStatements(services.database)
    const truncation = { topic, lease: LEASE, ends, floors: [0n], takesFiles: true }
    expect(await truncate({ ...context, statements }, truncation)).toBe('done')
    expect(await offsets.bounds(topic.id)).toMatchObject([{ highWatermark: 0n }])
    expect(await offsets.cleaningView(topic.id)).toEqual({ progress: undefined, files: [] })
  })

  test('names a damaged file, and records no progress', async () => {
    const { write, cleanAt, files, isDue } = await compacted()
    await write('aa')
    const [{ key }] = await files()
    const bytes = await services.storage.objects.get(key)
    bytes[40] ^= 1
    await services.storage.objects.put(key, [bytes])
    await expect(cleanAt(0)).rejects.toThrow(key)
    expect(await isDue(0)).toBe(true)
  })
})
