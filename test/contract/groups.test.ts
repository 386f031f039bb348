// The store of groups and offsets, on both databases.
import { beforeAll, describe, expect, test } from 'vitest'
import { CLASSIC, classicGroup, classicOf } from '../../plugins/standalone/groups/classic/kind.ts'
import { EMPTY } from '../../plugins/standalone/groups/classic/state.ts'
import type { Context } from '../../plugins/standalone/groups/context.ts'
import {
  GROUP_MIGRATIONS,
  GROUP_TABLES,
  importOffsets,
} from '../../plugins/standalone/groups/import.ts'
import { FLUSH_INTERVAL_MS } from '../../plugins/standalone/groups/liveness.ts'
import { applyRetention, expireOffsets } from '../../plugins/standalone/groups/offsets/removal.ts'
import { GroupOffsets, type Offset } from '../../plugins/standalone/groups/offsets/store.ts'
import { GroupStore } from '../../plugins/standalone/groups/store.ts'
import type { Database } from '../../runtime/services.ts'
import { DIALECTS, freshDatabase } from '../support/database.ts'

function at(partition: number, offset: bigint, topicId = 'orders'): Offset {
  return { topicId, partition, offset, leaderEpoch: 3, metadata: 'it\'s "\0"' }
}

describe.each(DIALECTS)('groups on %s', (dialect) => {
  let database: Database
  const open = (): GroupStore => new GroupStore(database, [CLASSIC])
  const offsetsOf = (groupId: string) => new GroupOffsets(database.sql, dialect, groupId)
  const create = (groupId: string, ...offsets: Offset[]): Promise<void> =>
    importOffsets(
      database.sql,
      dialect,
      offsets.map((one) => ({ ...one, groupId })),
    )

  beforeAll(async () => {
    database = await freshDatabase(dialect)
    await database.migrate(GROUP_TABLES, GROUP_MIGRATIONS)
  })

  test('workers change a group one at a time, even before it exists', async () => {
    const [one, other] = [open(), open()]
    const advance = (store: GroupStore): Promise<number> =>
      store.change('contended', (group) => {
        const generation = classicOf(group).generation + 1
        return { group: classicGroup({ ...EMPTY, generation }), answer: generation }
      })
    const generations = await Promise.all([one, other, one, other, one, other].map(advance))
    expect(generations.sort()).toEqual([1, 2, 3, 4, 5, 6])
    for (const store of [one, other]) {
      expect(classicOf(await store.read('contended')).generation).toBe(6)
    }
  })

  test('a step that makes no group leaves none', async () => {
    await open().change('absent', () => ({ answer: undefined }))
    expect(await open().ids()).not.toContain('absent')
  })

  test('a worker learns of heartbeats that another has heard, and forgives what it missed', async () => {
    const hearer = open()
    const startMs = await hearer.liveness.nowMs(database.sql)
    for (const _ of ['inserted', 'updated']) {
      hearer.heard('alive', 'a')
      await hearer.liveness.flush()
    }
    const beforeMs = await hearer.liveness.nowMs(database.sql)
    const moment = await open().liveness.moment(database.sql, 'alive')
    expect(moment.awakeSinceMs).toBeGreaterThanOrEqual(beforeMs)
    expect(moment.heardMs('unheard')).toBe(moment.nowMs)
    // A written heartbeat is good until the next is due to be written.
    expect(moment.heardMs('a')).toBeGreaterThan(startMs + FLUSH_INTERVAL_MS)
  })

  test('pending offsets count only if committed, and not over a later commit', async () => {
    const offsets = offsetsOf('paying')
    await offsets.commit([at(0, 0n), at(0, 1n), at(1, 1n), at(2, 1n)])
    await offsets.stage(7n, [at(0, 2n ** 62n), at(1, 5n)])
    await offsets.stage(8n, [at(2, 5n)])
    await offsets.commit([at(1, 6n)])
    expect(await offsets.pending()).toHaveLength(3)
    expect(await offsets.committed()).toMatchObject([at(0, 1n), at(1, 6n), at(2, 1n)])
    await offsets.settle(7n, true)
    await offsets.settle(8n, false)
    await offsets.settle(8n, true)
    expect(await offsets.pending()).toEqual([])
    expect(await offsets.committed()).toMatchObject([at(0, 2n ** 62n), at(1, 6n), at(2, 1n)])
  })

  test('offsets go with their topic or their retention, and the group with the last', async () => {
    const store = open()
    const topics = { byId: (id: string) => ({ name: id, deleted: id === 'deleted' }) }
    const config = { 'offsets.retention.minutes': 60 }
    const context = { database, store, topics, config } as unknown as Context
    const offsets = offsetsOf('old')
    await create('old', at(0, 1n), at(1, 1n), at(0, 1n, 'deleted'))
    await create('orphaned', at(0, 1n, 'deleted'))
    await applyRetention(context, new AbortController().signal)
    expect(await offsets.committed()).toMatchObject([at(0, 1n), at(1, 1n)])
    expect(await store.read('orphaned')).toBeUndefined()

    await offsets.stage(7n, [at(1, 2n)])
    await expireOffsets(context, 'old', Infinity)
    expect(await offsets.committed()).toMatchObject([at(1, 1n)])
    await offsets.settle(7n, false)
    await expireOffsets(context, 'old', Infinity)
    expect([await store.read('old'), await offsets.committed()]).toEqual([undefined, []])
  })
})
