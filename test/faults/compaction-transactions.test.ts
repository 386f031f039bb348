// Compaction takes committed records only, and neither waits nor spins behind an open transaction.
import { describe, expect, test } from 'vitest'
import { compact } from '../../plugins/compactor/compact.ts'
import { rescueOldest } from '../../plugins/compactor/rescue.ts'
import { isDue } from '../../plugins/compactor/schedule.ts'
import type { Dialect } from '../../runtime/services.ts'
import { DIALECTS } from '../support/database.ts'
import { startRig } from '../unit/compactor/merge-rig.ts'
import { transactor } from '../unit/compactor/transactor.ts'
import { batch } from '../unit/log/batches.ts'

describe('a job', () => {
  async function started(dialect: Dialect = 'sqlite') {
    const { services, topicOf } = await startRig({}, dialect)
    const { offsets, parquet, log } = services
    const { topic, read } = await topicOf(1)
    const added = async () => (await offsets.changes(topic.id, 0n, 99)).flatMap((one) => one.added)
    return {
      services,
      topic,
      ...transactor(log, topic),
      read: async () => (await read(0)).map(({ offset, value }) => `${offset} ${value}`),
      run: () => compact(services, services.topics.byId(topic.id)),
      compactedTo: async () => (await offsets.bounds(topic.id))[0].compactedTo,
      rowCounts: async () => (await added()).map(({ rowCount }) => rowCount),
      columns: async () => (await parquet.columns(topic.id)).columns.map(({ name }) => name),
      async isDue() {
        const [backlog] = await offsets.backlog()
        return isDue(backlog, services.topics.byId(topic.id), services.config, Date.now() + 1e9)
      },
    }
  }

  test.each(DIALECTS)('goes on while some transaction is always open, on %s', async (dialect) => {
    const { services, topic, write, end, run, ...seen } = await started(dialect)
    await write(1, '{"kept":1}')
    await write(2, '{"aborted":1}')
    expect(await seen.isDue()).toBe(false)
    await end(1, 'commit')
    await write(1, '{"kept":2}')
    expect(await seen.isDue()).toBe(true)
    await run()
    expect([await seen.compactedTo(), await seen.isDue()]).toEqual([1n, false])

    await end(2, 'abort')
    await write(2, '{"kept":3}')
    await run()
    expect(await seen.compactedTo()).toBe(3n)
    await end(1, 'commit')
    await end(2, 'commit')
    await run()
    expect(await seen.read()).toEqual(['0 {"kept":1}', '3 {"kept":2}', '5 {"kept":3}'])
    expect(await seen.rowCounts()).toEqual([1, 0, 2])
    expect(await seen.columns()).toContain('kept')
    expect((await services.offsets.outlines(topic.id)).get(topic.id)).toMatchObject([
      { compactedTo: 8n, markerCursor: 4n, longestTransaction: 3n },
    ])
    const compacted = { ...topic, settings: { 'cleanup.policy': 'compact' } }
    expect((await services.offsets.cleanableFiles([compacted])).get(topic.id)).toHaveLength(3)
    expect(await seen.columns()).not.toContain('aborted')
    const changes = await services.offsets.changes(topic.id, 0n, 9)
    expect(changes.map(({ sourceOffsets }) => sourceOffsets.get(0))).toEqual([1n, 3n, 8n])
  })

  test('writes nothing once a rival has swapped its extents and the abort is forgotten', async () => {
    const { services, topic, write, end, run, rowCounts } = await started()
    await write(1, 'aborted')
    await end(1, 'abort')
    const readExtents = async (extents) => {
      const contents = await services.log.readExtents(extents)
      await run()
      return contents
    }
    const parquet = { ...services.parquet, write: () => expect.unreachable('a second file') }
    await compact({ ...services, parquet, log: { ...services.log, readExtents } }, topic)
    expect(await rowCounts()).toEqual([0])
  })

  test("waits for a transaction below the log's start, unless the topic is deleted", async () => {
    const { services, topic, write, end, run, ...seen } = await started()
    await write(1, 'undecided')
    await write(2, 'committed')
    await end(2, 'commit')
    await services.log.writer().append([{ topic, partition: 0, records: batch(['plain']) }])
    await services.offsets.trim({ topicId: topic.id, partition: 0 }, 4n)
    await run()
    expect(await seen.rowCounts()).toEqual([])

    await services.topics.delete(topic.id)
    expect(await seen.isDue()).toBe(true)
    await run()
    expect([await seen.rowCounts(), await seen.compactedTo()]).toEqual([[2], 4n])
  })

  test('copies out only what has long waited for a transaction', async () => {
    const { services, topic, write, end, run, read } = await started()
    const { offsets, log, storage } = services
    const rescue = (sinceMs: number) =>
      rescueOldest({ offsets, log, wal: storage.wal }, topic.id, sinceMs)
    await write(1, 'committed')
    await end(1, 'commit')
    await write(1, 'aborted')
    expect(await rescue(0)).toBe(0)
    await rescue(Date.now() + 1e9)
    const extents = await offsets.walExtents(topic.id, 2 ** 20, true)
    expect(extents.map(({ objectKey }) => /rescued/.test(objectKey))).toEqual([false, false, true])
    await end(1, 'abort')
    await run()
    expect(await read()).toEqual(['0 committed'])
  })
})
