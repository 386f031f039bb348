// When a topic is compacted for its objective, and what the watchdog makes of records that wait.
import { describe, expect, test } from 'vitest'
import { gatheringMs } from '../../plugins/compactor/schedule.ts'
import { diagnose, type Symptoms } from '../../plugins/monitor/alarms/diagnosis.ts'
import { GRACE_MS, stallOf } from '../../plugins/monitor/alarms/stalls.ts'
import { Watchdog } from '../../plugins/monitor/alarms/watchdog.ts'

const NOW_MS = 1_000_000
const OLD = { topicId: 'id', walBytes: 9, stableBytes: 9, oldestCommitMs: 0, oldestStableMs: 0 }

test.each([
  [30_000, 300_000, 24_000],
  [30_000, 3_600_000, 24_000],
  [3_600_000, 3_600_000, 2_875_000],
  [600_000, 60_000, 43_000],
  [600_000, 2000, 500],
])('an interval of %i and an objective of %i gather for %i', (interval, objective, expected) => {
  expect(gatheringMs(interval, objective)).toBe(expected)
})

describe('a missed objective', () => {
  function alarmsOf(changes: Partial<Symptoms>) {
    const late = { objectiveMs: 60_000, freshnessMs: NOW_MS, raised: [] }
    return diagnose({ ...late, ...changes } as Symptoms, NOW_MS)
  }

  test.each<[string, Partial<Symptoms>]>([
    ['Compaction is behind', { backlog: OLD }],
    ['open transaction', { backlog: { ...OLD, oldestStableMs: undefined } }],
    ['open transaction', { backlog: { ...OLD, oldestStableMs: NOW_MS - 1 } }],
    ['no registry', { backlog: OLD, raised: [{ name: 'compaction', message: 'no registry' }] }],
    ['is paused', { backlog: OLD, compactorStall: 'is paused' }],
    ['commits are behind', { uncommittedMs: GRACE_MS }],
    ['is paused', { uncommittedMs: GRACE_MS, committerStall: 'is paused' }],
    ['down', { uncommittedMs: GRACE_MS, raised: [{ name: 'table-commit', message: 'down' }] }],
  ])('names its cause: %s', (cause, symptoms) => {
    const message = expect.stringContaining(cause)
    expect(alarmsOf(symptoms)).toContainEqual({ name: 'freshness', message })
  })

  test.each<[string, Partial<Symptoms>]>([
    ['a file of old records that has only just been written', { uncommittedMs: 3000 }],
    ['a topic with no table', { backlog: OLD, freshnessMs: undefined }],
    ['a wait within the objective', { backlog: OLD, objectiveMs: NOW_MS }],
    ['stopped connectors with nothing to do', { compactorStall: 'x', committerStall: 'x' }],
  ])('is not %s', (_, symptoms) => {
    expect(alarmsOf(symptoms)).toEqual([])
  })
})

test('a failed task is a stall, and one that is changing hands is none', () => {
  const stallWith = (state: string) =>
    stallOf(
      { connector: 'c', role: 'tasks' },
      {
        members: [{ roles: ['tasks'] }],
        desired: 'running',
        status: { connector: { state: 'RUNNING' }, tasks: [{ state }] },
      },
    )
  expect(stallWith('FAILED')?.text).toContain('POST /connectors/c/restart')
  expect(stallWith('UNASSIGNED')).toBeUndefined()
})

test('a compactor that restarts quickly raises nothing, and one that stays away does', async () => {
  let roles: string[] = []
  const watchdog = new Watchdog({
    cluster: { members: async () => [{ roles }] },
    connectors: { desiredState: async () => 'running', status: async () => undefined },
    offsets: { backlog: async () => [OLD], topicsWithChanges: async () => [] },
    topics: { byName: (name) => ({ id: 'id', name, settings: {} }) },
  })
  async function namesAt(atMs: number, live: string[]) {
    roles = live
    await watchdog.look(atMs)
    const found = await watchdog.alarmsOf([{ name: 'orders', alarms: [], table_freshness_ms: 1 }])
    return (found.get('orders') ?? []).map(({ name }) => name)
  }
  expect(await namesAt(0, ['tasks'])).toEqual([])
  expect(await namesAt(GRACE_MS - 1, ['tasks', 'compactor'])).toEqual([])
  expect(await namesAt(GRACE_MS, ['tasks'])).toEqual([])
  expect(await namesAt(2 * GRACE_MS, ['tasks'])).toEqual(['compactor-stopped'])
  expect(await namesAt(2 * GRACE_MS + 1, ['tasks', 'compactor'])).toEqual([])
})
