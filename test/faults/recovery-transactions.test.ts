// A recovery brings back neither an aborted record nor a deleted key, and keeps transactions open.
import { rm } from 'node:fs/promises'
import { expect, test } from 'vitest'
import { Log } from '../../plugins/diskless/service.ts'
import { Tables } from '../../plugins/iceberg/service.ts'
import { OffsetMap } from '../../plugins/offset-map/service.ts'
import { Topics } from '../../plugins/topics/service.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { freshSettings } from '../support/boot.ts'
import { eventually } from '../support/eventually.ts'
import { transactor } from '../unit/compactor/transactor.ts'
import {
  backUp,
  markJournal,
  NO_COMPACTION,
  PROMPT,
  recover,
  start,
  storedFiles,
} from './recovery-rig.ts'

const KEEPING_WAL = { 'compactor.interval.ms': '100' }

async function backedUp(topicSettings = {}) {
  const home = await freshSettings()
  const first = await start(home, NO_COMPACTION)
  const topic = await first.createTopic('orders', topicSettings)
  await first.worker.stop()
  const sequences = new Map<number, number>()
  async function on(settings) {
    const site = await start(home, settings)
    const log = site.worker.get(Log)
    const bounds = async () => (await log.bounds(topic.id))[0]
    return {
      site,
      bounds,
      ...transactor(log, topic, sequences),
      cursor: async () => (await log.markerCursors(topic.id))[0],
      /** What a `read_committed` consumer and the table end up with. */
      async compacted() {
        await eventually(async () => {
          const { compactedTo, highWatermark } = await bounds()
          expect(compactedTo).toBe(highWatermark)
        })
        const values = (await site.read(topic)).map(({ value }) => value)
        await eventually(async () => {
          const progress = await site.worker.get(Tables).progress(topic.id)
          expect(progress?.rowCount).toBe(BigInt(values.length))
        })
        return values
      },
      stop: () => site.worker.stop(),
    }
  }
  return { home, topic, on, restore: await backUp(home) }
}

test.each([
  ['deleted', PROMPT],
  ['still there', KEEPING_WAL],
])('goes on with transactions when the compacted WAL is %s', async (_, settings) => {
  const { home, on, restore } = await backedUp()
  let run = await on(settings)
  await run.write(1, 'first')
  await run.end(1, 'commit')
  await run.write(1, 'aborted and compacted')
  await run.end(1, 'abort')
  await run.compacted()
  if (settings === PROMPT) {
    await eventually(async () => expect(await storedFiles(home, 'wal')).toEqual([]))
  }
  await run.stop()
  run = await on(NO_COMPACTION)
  await run.write(2, 'aborted')
  await run.write(3, 'open, then committed')
  await run.write(4, 'open, then aborted')
  await run.end(2, 'abort')
  await run.write(2, 'second')
  await run.end(2, 'commit')
  const before = await run.bounds()
  await run.stop()

  await restore()
  for (const report of [await recover(home), await recover(home)]) {
    expect(report).toMatchObject({ topics: [{ moved: [], missing: [] }], unclaimed: [] })
  }
  run = await on(PROMPT)
  expect(await run.bounds()).toMatchObject({ lastStable: 5n, highWatermark: before.highWatermark })
  expect(await run.cursor()).toBe(4n)
  await run.write(3, 'continued')
  await run.end(3, 'commit')
  await run.end(4, 'abort')
  await run.write(1, 'last')
  await run.end(1, 'commit')
  const committed = ['first', 'open, then committed', 'second', 'continued', 'last']
  expect(await run.compacted()).toEqual(committed)
})

test('decides each record by its own marker when receipts of both are lost', async () => {
  const { home, on, restore } = await backedUp()
  let run = await on(NO_COMPACTION)
  await run.write(1, 'aborted by a lost marker')
  await run.write(2, 'committed by a lost marker')
  await run.stop()
  const known = await storedFiles(home, 'journal')
  run = await on(NO_COMPACTION)
  await run.end(1, 'abort')
  await run.end(2, 'commit')
  await run.write(3, 'lost, and aborted')
  await run.write(4, 'lost, and committed')
  await run.write(5, 'lost, and open')
  await run.stop()
  const lost = (await storedFiles(home, 'journal')).filter((path) => !known.includes(path))
  run = await on(NO_COMPACTION)
  await run.end(3, 'abort')
  await run.end(4, 'commit')
  await run.write(1, 'open')
  await run.write(2, 'open, then aborted')
  await run.write(3, 'next')
  await run.end(3, 'commit')
  await run.stop()
  for (const path of lost) await rm(path)

  for (let turn = 0; turn < 2; turn++) {
    await restore()
    await recover(home)
  }
  run = await on(PROMPT)
  expect(await run.cursor()).toBe(5n)
  await run.end(1, 'commit')
  await run.end(2, 'abort')
  await run.end(5, 'commit')
  expect(await run.compacted()).toEqual([
    'committed by a lost marker',
    'open',
    'next',
    'lost, and committed',
    'lost, and open',
  ])
})

test('leaves out an aborted record that has no receipt, and whose marker is gone', async () => {
  const { home, on, restore } = await backedUp()
  const loseJournal = await markJournal(home)
  let run = await on(NO_COMPACTION)
  await run.write(1, 'aborted')
  await run.stop()
  await loseJournal()
  const [withRecord] = await storedFiles(home, 'wal')
  run = await on(KEEPING_WAL)
  await run.end(1, 'abort')
  await run.write(1, 'committed')
  await run.end(1, 'commit')
  await run.compacted()
  await run.stop()
  for (const path of await storedFiles(home, 'wal')) if (path !== withRecord) await rm(path)

  await restore()
  expect((await recover(home)).topics).toMatchObject([{ moved: [], missing: [] }])
  run = await on(PROMPT)
  expect(await run.bounds()).toMatchObject({ lastStable: 4n, highWatermark: 4n })
  expect([await run.cursor(), await run.compacted()]).toEqual([2n, ['committed']])
})

test.each(['shared', 'none'])('brings no deleted key back with iceberg.mode=%s', async (mode) => {
  const { home, topic, on, restore } = await backedUp({
    'iceberg.mode': mode,
    'cleanup.policy': 'compact',
    'delete.retention.ms': '0',
    'min.cleanable.dirty.ratio': '0',
    'segment.ms': '1',
  })
  let run = await on(KEEPING_WAL)
  const read = async () => (await run.site.read(topic)).map(({ value }) => value)
  for (const [key, value] of [['gone', 'old'], ['gone'], ['kept', 'new']]) {
    const record = {
      timestamp: 1n,
      key: Buffer.from(key),
      value: value ? Buffer.from(value) : null,
    }
    await run.site.send(topic, encodeRecords([record]))
    await eventually(async () => expect(await run.site.worker.get(OffsetMap).backlog()).toEqual([]))
  }
  await eventually(async () => expect(await read()).toEqual(['new']))
  if (mode === 'shared') await run.compacted()
  await run.stop()

  await restore()
  expect((await recover(home)).topics).toMatchObject([{ moved: [], missing: [] }])
  run = await on(NO_COMPACTION)
  expect(await read()).toEqual(['new'])
  expect(await run.site.worker.get(Topics).alarms(topic.id)).toEqual([])
})
