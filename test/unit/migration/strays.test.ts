// That a stray is recorded only while the route and the tally are as they were when it was read.
import { expect, test, vi } from 'vitest'
import type { Log } from '../../../plugins/diskless/service.ts'
import { type Entry, FRESH } from '../../../plugins/migration/journal.ts'
import type { Migrations } from '../../../plugins/migration/needs.ts'
import { StrayCollector } from '../../../plugins/migration/strays/collector.ts'
import { alarmOf, NO_STRAYS, tallied } from '../../../plugins/migration/strays/tally.ts'
import type { Committed } from '../../../plugins/offset-map/service.ts'
import type { Topic } from '../../../plugins/topics/service.ts'
import type { Transaction } from '../../../runtime/services.ts'
import { batch } from '../log/batches.ts'

const topic = { id: 'id', name: 'orders', epoch: 4 } as Topic
const layout = { ...topic, internal: false, partitions: [{ leader: 1, leaderEpoch: 0 }] }
const COMMITTED = { placements: [{ baseOffset: 20n }], growth: [{ from: 20n }] }

/** A shell with one record behind its seal. `meanwhile` runs when that is fetched. */
async function collect(meanwhile: (state: { epoch: number; entry: Entry }) => void) {
  const state = { epoch: topic.epoch, entry: { ...FRESH, sealedAt: ['7'] } as Entry }
  const alarm = vi.fn()
  let appends = 0
  const services = {
    cluster: { fence: vi.fn() },
    mirror: { kafkaOffsets: async () => [8n] },
    classic: {
      async call() {
        meanwhile(state)
        return { responses: [{ partitions: [{ records: batch(['x'], { baseOffset: 7n }) }] }] }
      },
    },
    journal: {
      read: async () => state.entry,
      note: (_: unknown, __: string, changes: Entry) => Object.assign(state.entry, changes),
    },
    topics: {
      alarm,
      refresh: vi.fn(),
      configure: vi.fn(),
      byId: () => ({ epoch: state.epoch }),
      epochsIn: async () => new Map([[topic.id, state.epoch]]),
    },
  } as unknown as Migrations
  const appendAlone: Log['appendAlone'] = async (_runs, within) => {
    await within?.({} as Transaction, COMMITTED as unknown as Committed)
    appends++
  }
  const collector = new StrayCollector(services, { appendAlone } as Log, { name: '', epoch: 1 })
  await collector.collect(topic, layout)
  await collector.collect(topic, layout)
  return { appends, noWayBack: state.entry.noWayBack, alarm: alarm.mock.lastCall?.[2] }
}

test('a stray is appended once, raises the alarm and ends the way back', async () => {
  expect(await collect(() => undefined)).toEqual({
    appends: 1,
    noWayBack: expect.stringContaining('around the gateway'),
    alarm: expect.stringContaining('at new offsets: 1.'),
  })
})

test('what is read after a rollback has begun is no stray', async () => {
  const outcome = await collect((state) => {
    state.epoch = topic.epoch + 1
  })
  expect(outcome).toEqual({ appends: 0, noWayBack: null, alarm: undefined })
})

test('a stray whose earlier commit lands late is not appended again', async () => {
  const haul = { partition: 0, to: 8n, counts: { ...NO_STRAYS, appended: 1 } }
  const { appends } = await collect((state) => {
    state.entry = { ...state.entry, strays: tallied(undefined, haul, Date.now()) }
  })
  expect(appends).toBe(0)
})

test('the alarm ignores markers, and ends a week after the last stray', () => {
  const haul = { partition: 0, to: 8n, counts: NO_STRAYS }
  expect(alarmOf(tallied(undefined, haul, 0), 0)).toBeUndefined()
  const tally = tallied(undefined, { ...haul, counts: { ...NO_STRAYS, lost: 2 } }, 0)
  expect(alarmOf(tally, 7 * 86_400_000)).toContain('before they could be read: 2.')
  expect(alarmOf(tally, 8 * 86_400_000)).toBeUndefined()
})
