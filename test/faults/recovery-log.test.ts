// What a recovery makes of each state in which a backup and a crash can leave the log.
import { rm } from 'node:fs/promises'
import { sql } from 'kysely'
import { describe, expect, test } from 'vitest'
import { Log } from '../../plugins/diskless/service.ts'
import { Tables } from '../../plugins/iceberg/service.ts'
import { OffsetMap } from '../../plugins/offset-map/service.ts'
import { Parquet } from '../../plugins/parquet/service.ts'
import { Storage } from '../../plugins/storage/service.ts'
import { CANCELLING, Topics } from '../../plugins/topics/service.ts'
import { Database } from '../../runtime/services.ts'
import { encodeWalObject } from '../../schemas/wal/object.ts'
import { freshSettings } from '../support/boot.ts'
import { eventually } from '../support/eventually.ts'
import { lacks } from '../support/needs.ts'
import { readTable } from '../support/table.ts'
import { batch, from } from '../unit/log/batches.ts'
import {
  backUp,
  markJournal,
  NO_COMPACTION,
  PROMPT,
  recover,
  type Site,
  start,
  storedFiles,
  unstartedWorker,
} from './recovery-rig.ts'

const AHEAD = /is ahead of the database.*icebridge recover/

function untilInTable(site: Site, topic, rowCount: number) {
  return eventually(async () => {
    expect((await site.worker.get(Tables).progress(topic.id))?.rowCount).toBe(BigInt(rowCount))
  })
}

/** A topic with one record, and a backup from that time. */
async function backedUp() {
  const home = await freshSettings()
  const site = await start(home, NO_COMPACTION)
  const topic = await site.createTopic('orders')
  await site.send(topic, batch(['{"first":1}'], from(7, 0)))
  await site.worker.stop()
  return { home, topic, restore: await backUp(home) }
}

function upload(site: Site, topicId: string) {
  const section = { topicId, partition: 0, kind: 'produced', chunks: [batch(['orphan'])] }
  const { chunks } = encodeWalObject([section], Date.now())
  return site.worker.get(Storage).wal.put(`wal/${Date.now()}-orphan`, chunks)
}

describe('recovery', () => {
  test.skipIf(lacks('python'))('goes on after merges, deletions and new columns', async () => {
    const { home, topic, restore } = await backedUp()
    let site = await start(home, PROMPT)
    const later = await site.createTopic('later', { 'iceberg.mode': 'none' })
    let count = 1
    const sendOne = async () => {
      const value = `{"field${count}":${count}}`
      await site.send(later, batch([value]), 1)
      expect(await site.send(topic, batch([value], from(7, count)))).toMatchObject({
        baseOffset: BigInt(count++),
      })
    }
    const sendAndMerge = async () => {
      await sendOne()
      await untilInTable(site, topic, count)
      await site.merge(topic)
      await site.caughtUp(topic)
    }
    await sendAndMerge()
    await sendOne()
    await eventually(async () => expect(await storedFiles(home, 'wal')).toEqual([]))
    await site.worker.stop()
    site = await start(home, NO_COMPACTION)
    await sendOne()
    const before = [await site.read(topic), await site.read(later, 1)]
    const [oldest] = (await site.metadata(topic)).snapshots
    await site.worker.stop()

    await restore()
    const stored = await storedFiles(home)
    await expect(start(home, PROMPT)).rejects.toThrow(AHEAD)
    expect(await storedFiles(home)).toEqual(stored)
    const interrupt = () => expect.unreachable('interrupted')
    await expect(recover(home, interrupt)).rejects.toThrow('interrupted')
    await expect(start(home, PROMPT)).rejects.toThrow('recovery has not finished')
    for (const report of [await recover(home), await recover(home)]) {
      const exact = { moved: [], missing: [] }
      expect(report).toMatchObject({ topics: [exact, exact], unclaimed: [] })
    }

    site = await start(home, PROMPT)
    expect([await site.read(topic), await site.read(later, 1)]).toEqual(before)
    const retried = await site.send(topic, batch(['again'], from(7, count - 3)))
    expect(retried.baseOffset).toBe(BigInt(count - 3))
    await sendAndMerge()
    await eventually(async () => expect(await storedFiles(home, 'wal')).toEqual([]))
    const { rows } = await readTable(site.worker, 'kafka.orders')
    expect(rows.map((row) => row._kafka_offset)).toEqual(
      (await site.read(topic)).map(({ offset }) => offset),
    )
    expect(rows.slice(1).map((row, index) => Number(row[`field${index + 1}`]))).toEqual(
      rows.slice(1).map((_, index) => index + 1),
    )
    const past = await readTable(site.worker, 'kafka.orders', { snapshotId: oldest['snapshot-id'] })
    expect(past.rows).toHaveLength(Number(oldest.summary['total-records']))
    expect(await site.worker.get(Topics).alarms(topic.id)).toEqual([])
  })

  test('appends what has no known offset beyond all that were given out, once', async () => {
    const { home, topic, restore } = await backedUp()
    const loseJournal = await markJournal(home)
    let site = await start(home, NO_COMPACTION)
    await site.send(topic, batch(['a', 'b'], from(7, 1)))
    await site.send(topic, batch(['a', 'b'], from(7, 1)))
    await site.send(topic, batch(['{"first":1}'], from(7, 0)))
    await site.send(topic, batch(['same']))
    expect((await site.send(topic, batch(['same']))).baseOffset).toBe(4n)
    await site.worker.stop()
    await restore()
    await loseJournal()

    const [{ moved }] = (await recover(home)).topics
    expect(moved).toEqual([{ partition: 0, skippedFrom: 1n, firstOffset: 8n, endOffset: 12n }])
    await restore()
    await recover(home)
    site = await start(home, PROMPT)
    expect((await site.send(topic, batch(['c'], from(7, 3)))).baseOffset).toBe(12n)
    const seen = (await site.read(topic)).map(({ offset, value }) => `${offset} ${value}`)
    expect(seen).toEqual(['0 {"first":1}', '8 a', '9 b', '10 same', '11 same', '12 c'])
    await untilInTable(site, topic, 6)
  })

  test('finds the offsets of unrecorded commits in the files that they went into', async () => {
    const { home, topic, restore } = await backedUp()
    const loseJournal = await markJournal(home)
    let site = await start(home, { 'compactor.interval.ms': '100' })
    await site.send(topic, batch(['plain'], { compression: 'gzip' }))
    await site.send(topic, batch(['idempotent'], from(7, 1)))
    await untilInTable(site, topic, 3)
    const before = await site.read(topic)
    await site.worker.stop()
    await restore()
    await loseJournal()

    expect((await recover(home)).topics).toMatchObject([{ moved: [] }])
    site = await start(home, NO_COMPACTION)
    expect(await site.read(topic)).toEqual(before)
  })

  test('keeps the end of a log whose records are all gone, and a deleted topic deleted', async () => {
    const { home, topic, restore } = await backedUp()
    let site = await start(home, PROMPT)
    await site.worker.get(Topics).delete(topic.id)
    const successor = await site.createTopic('orders', { 'iceberg.mode': 'none' })
    await site.send(successor, batch(['a', 'b']))
    await site.worker.get(OffsetMap).trim({ topicId: successor.id, partition: 0 }, 2n)
    await eventually(async () => {
      const stored = await storedFiles(home)
      expect(stored.filter((path) => /\/wal\//.test(path) || path.includes(successor.id))).toEqual(
        [],
      )
    })
    await site.worker.stop()
    await restore()
    await recover(home)

    site = await start(home, PROMPT)
    expect(site.worker.get(Topics).byId(topic.id)?.deleted).toBe(true)
    expect(await site.send(successor, batch(['c']))).toMatchObject({ baseOffset: 2n, logStart: 2n })
    await untilInTable(site, topic, 1)
  })

  test('starts despite uploads that never committed, and sets aside those of unknown topics', async () => {
    const { home } = await backedUp()
    const site = await start(home, NO_COMPACTION)
    await upload(site, 'unknown')
    await site.worker.stop()
    await (await start(home, NO_COMPACTION)).worker.stop()
    expect((await recover(home)).unclaimed).toHaveLength(1)
    expect(await storedFiles(home, 'unclaimed')).toHaveLength(1)
  })

  test('takes each record once when the file of a job that lost a race is the largest', async () => {
    const { home, topic, restore } = await backedUp()
    let site = await start(home, NO_COMPACTION)
    const { get } = site.worker
    for (const values of [['a', 'b'], ['c'], ['d']]) await site.send(topic, batch(values))
    const extents = await get(OffsetMap).walExtents(topic.id, 2 ** 20)
    const write = async (first: number, end: number) => {
      const contents = await get(Log).readExtents(extents.slice(first, end))
      return get(Parquet).write(topic, [{ partition: 0, batches: Buffer.concat(contents) }])
    }
    for (const [first, end] of [
      [0, 2],
      [0, 3],
      [2, 4],
    ])
      await write(first, end)
    const before = await site.read(topic)
    await site.worker.stop()
    await restore()
    for (const path of await storedFiles(home, 'wal')) await rm(path)

    expect((await recover(home)).topics).toMatchObject([{ fileCount: 1, moved: [], missing: [] }])
    site = await start(home, PROMPT)
    expect(await site.read(topic)).toEqual(before)
    await untilInTable(site, topic, 5)
  })

  test('reports acknowledged records whose object is gone, and skips their offsets', async () => {
    const { home, topic } = await backedUp()
    for (const path of await storedFiles(home, 'wal')) await rm(path)
    const missing = [{ partition: 0, firstOffset: 0n, endOffset: 1n }]
    expect((await recover(home)).topics).toMatchObject([{ missing }])
    const site = await start(home, NO_COMPACTION)
    expect((await site.send(topic, batch(['next']))).baseOffset).toBe(1n)
  })

  test.each([
    ['goes back in time', sql`update recovery_counter set tick = 0`],
    ['another worker saw go back', sql`update recovery_counter set needs_recovery = 1`],
  ])('stops a worker whose database %s', async (_, rewind) => {
    const { home, topic } = await backedUp()
    const worker = unstartedWorker(home)
    try {
      await worker.start()
      await rewind.execute(worker.service(Database).sql)
      await worker.service(Topics).configure(topic.id, { 'retention.ms': '-1' })
      expect(await worker.failure).toMatchObject({ message: expect.stringContaining('went back') })
    } finally {
      await worker.stop()
    }
    await expect(start(home, {})).rejects.toThrow('icebridge recover')
  })

  test.each(['none', 'copy'])('leaves a cancelled log erased (table: %s)', async (mode) => {
    const home = await freshSettings()
    let site = await start(home, PROMPT)
    const topic = await site.createTopic('orders', { 'iceberg.mode': mode })
    await site.send(topic, batch(['{"first":1}']))
    if (mode === 'copy') await untilInTable(site, topic, 1)
    await site.worker.stop()
    const restore = await backUp(home)

    site = await start(home, NO_COMPACTION)
    const topics = site.worker.get(Topics)
    const settings = { 'iceberg.mode': 'none' }
    const cancelling = await topics.amend(await topics.reroute(topic, CANCELLING), { settings })
    await site.worker.get(OffsetMap).eraseLog(cancelling)
    await site.worker.get(Tables).release(topic.id)
    await topics.amend(cancelling, { deleted: true })
    await site.worker.stop()
    await restore()
    await recover(home)

    const { get } = (await start(home, NO_COMPACTION)).worker
    expect(get(Topics).cancelledByName('orders')?.id).toBe(topic.id)
    expect(await get(OffsetMap).bounds(topic.id)).toEqual([])
    expect(await get(OffsetMap).changes(topic.id, 0n, 1)).toEqual([])
    expect(await get(Tables).progress(topic.id)).toBeUndefined()
  })

  test('prunes the journal once its objects are gone', async () => {
    const { home, topic } = await backedUp()
    const early = await storedFiles(home, 'journal')
    const site = await start(home, PROMPT)
    await eventually(async () => {
      await site.send(topic, batch(['more']))
      const journal = await storedFiles(home, 'journal')
      expect(journal.filter((path) => early.includes(path))).toEqual([])
    })
  })

  test('refuses a database from a newer release', async () => {
    const home = await freshSettings()
    const site = await start(home, {})
    await site.worker.get(Database).migrate('recovery', [async () => {}, async () => {}])
    await site.worker.stop()
    await expect(start(home, {})).rejects.toThrow(/version 2 of the tables of recovery.*Upgrade/)
    await expect(recover(home)).rejects.toThrow('Upgrade')
  })
})
