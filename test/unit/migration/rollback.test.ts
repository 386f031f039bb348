// The pure decisions of a rollback, of its window, and of the leader epochs that it leaves.
import { describe, expect, test } from 'vitest'
import { mayTrim } from '../../../plugins/compactor/retention-policy.ts'
import {
  clearFrozenEpochs,
  withoutFrozenEpochs,
  withReplayedEnds,
} from '../../../plugins/gateway/apis/replayed-epochs.ts'
import { hasFence } from '../../../plugins/gateway/shells.ts'
import { driftOf } from '../../../plugins/migration/drift.ts'
import { FRESH } from '../../../plugins/migration/journal.ts'
import { forKafka, isReplayOf, outgoing } from '../../../plugins/migration/rollback/batches.ts'
import { whyNotShell } from '../../../plugins/migration/rollback/refusals.ts'
import { nextStep, replaysAfter } from '../../../plugins/migration/rollback/state.ts'
import { dutyOf } from '../../../plugins/migration/rollback/window.ts'
import { findDivergences } from '../../../plugins/mirror/divergence.ts'
import {
  DISKLESS,
  DRAINING,
  MIRRORING,
  REPLAY_SETTINGS,
  REPLAYING,
  RETURNED,
  type Topic,
} from '../../../plugins/topics/service.ts'
import { hasValidCrc, patchBatch, readBatchHeader } from '../../../schemas/kafka/batch.ts'
import { decodeRecords, encodeRecords } from '../../../schemas/kafka/records.ts'
import { restamped } from '../../../schemas/kafka/rewrite-batch.ts'

const DAY_MS = 86_400_000
const SCRATCH = 77n
const base = {
  id: 'id',
  name: 't',
  partitions: 1,
  epoch: 5,
  settings: {},
  defaults: {},
  deleted: false,
}
const open: Topic = { ...base, ...DISKLESS, marks: { wayBack: 'open' } }
const replay = { partition: 0, leaderEpoch: 3, firstOffset: '10', endOffset: '20' }
const returned: Topic = { ...base, ...MIRRORING, marks: { replays: [replay] } }
const boundsOf = (logStart: bigint, highWatermark: bigint, leaderEpoch = 3) => [
  { logStart, highWatermark, leaderEpoch, compactedTo: 0n },
]

const batchAt = (baseOffset: bigint, options = {}, value = 'v') =>
  encodeRecords(
    [1n, 2n].map((timestamp) => ({ timestamp, value: Buffer.from(value) })),
    { baseOffset, ...options },
  )
const firstOf = (batch: Buffer) => outgoing([batch], { offset: 10n, sequence: 0 }, SCRATCH)[0]

describe('the replay', () => {
  test('keeps producers, numbers the rest by offset alone, and stops at a gap', () => {
    const own = { producerId: 5n, producerEpoch: 1, baseSequence: 40 }
    const batches = [batchAt(10n), batchAt(12n, own), batchAt(14n), batchAt(17n)]
    const all = outgoing(batches, { offset: 10n, sequence: 2 ** 31 - 1 }, SCRATCH)
    expect(all.map(({ header }) => [header.producerId, header.baseSequence])).toEqual([
      [SCRATCH, 2 ** 31 - 1],
      [5n, 40],
      [SCRATCH, 1],
    ])
    expect(outgoing(batches.slice(2), all[1].next, SCRATCH)).toEqual(all.slice(2))
  })

  test("moves the log's stamp into the records, and leaves the log's bytes alone", () => {
    const batch = restamped(batchAt(10n), 'LogAppendTime', 900n)
    const before = Buffer.from(batch)
    const sent = forKafka(firstOf(batch), 1000)
    expect(readBatchHeader(sent)).toMatchObject({ baseOffset: 0n, timestampType: 'CreateTime' })
    expect(decodeRecords(sent).map(({ timestamp }) => timestamp)).toEqual([900n, 900n])
    expect([hasValidCrc(sent), batch]).toEqual([true, before])
  })

  test('compresses what exceeds the limit, and tells it from a bypassing batch', () => {
    const next = firstOf(batchAt(10n, {}, 'x'.repeat(5000)))
    const sent = forKafka(next, 1000)
    expect(sent.length).toBeLessThan(1000)
    patchBatch(sent, 10n, 9)
    expect(isReplayOf(next, sent)).toBe(true)
    expect(isReplayOf(next, next.batch)).toBe(false)
    expect(isReplayOf(next, batchAt(10n, next.header, 'y'))).toBe(false)
  })
})

describe('a rollback', () => {
  const state = { scratchId: '1', cursors: [], heldAtMs: 0, pauseMs: 0, failure: null, echoes: [] }

  test.each([
    [REPLAYING, null, 0, 'replay'],
    [DRAINING, null, 1, 'drain'],
    [DRAINING, null, 0, 'resume'],
    [REPLAYING, 'why', 1, 'abandon'],
    [RETURNED, null, 0, 'release'],
    [MIRRORING, null, 1, 'done'],
  ])('at %j with failure %s and %i ms goes on to %s', (route, failure, leftMs, step) => {
    expect(nextStep({ ...base, ...route }, { ...state, failure }, leftMs)).toBe(step)
  })

  test('is refused for a shell that is not at its seal, or without the rights', () => {
    const entry = { ...FRESH, sealedAt: ['10'] }
    const shell = { starts: [2n], ends: [10n], rights: ['Read', 'Write', 'AlterConfigs'] as const }
    const why = (changes: object, logStart = 2n) =>
      whyNotShell(open, entry, boundsOf(logStart, 20n), { ...shell, ...changes })
    expect(why({})).toBeUndefined()
    expect(why({ ends: [9n] })).toMatch(/lost the records from offset 9/)
    expect(why({ ends: [10n, 1n] })).toMatch(/stray in Kafka at offset 0 of partition 1/)
    expect(why({ rights: ['Read'] })).toMatch(/lacks Write and AlterConfigs/)
    expect(why({}, 3n)).toMatch(/lacks Delete/)
  })

  test("marks a shell, and its settings are never taken for the topic's own", () => {
    const configs = { settings: REPLAY_SETTINGS, defaults: {} }
    expect(hasFence(configs.settings)).toBe(true)
    for (const topic of [open, returned]) {
      expect(driftOf({ declared: () => ({}) }, topic, configs)).toBeUndefined()
    }
  })
})

describe('the window', () => {
  const entry = { ...FRESH, heldAtMs: 0 }

  test('warns a day before it finalizes, unless a rollback has begun', () => {
    const duties = [5, 6, 7].map((days) => dutyOf(open, entry, days * DAY_MS))
    expect(duties).toEqual(['none', 'warn', 'finalize'])
    expect(dutyOf({ ...open, ...REPLAYING }, entry, 8 * DAY_MS)).toBe('none')
    expect(dutyOf(open, { ...entry, noWayBack: 'stray' }, 0)).toBe('stop-sparing')
  })

  test('holds retention only while the way back is open', () => {
    const states = ['open', 'lost', 'finalizing', undefined] as const
    expect(states.map((wayBack) => mayTrim({ ...open, marks: { wayBack } }))).toEqual([
      false,
      true,
      true,
      true,
    ])
  })
})

describe('the frozen epoch', () => {
  test('is recorded where Kafka has left it, until the log has', () => {
    expect(replaysAfter(open, ['10'], boundsOf(0n, 20n), [4])).toEqual([replay])
    expect(replaysAfter(open, ['10'], boundsOf(0n, 20n), [3])).toEqual([])
    expect(replaysAfter(returned, ['30'], boundsOf(20n, 30n, 4), [5])).toEqual([replay])
    expect(replaysAfter(returned, ['30'], boundsOf(21n, 30n, 4), [5])).toEqual([])
  })

  test.each([
    [3, 2, 10n, 3, 20n],
    [3, -1, -1n, 3, 20n],
    [3, 3, 25n, 3, 25n],
    [2, 2, 10n, 2, 10n],
  ])('asked about %i, turns (%i, %i) into (%i, %i)', (asked, leaderEpoch, endOffset, ...wanted) => {
    const partitions = [{ partition: 0, currentLeaderEpoch: 9, leaderEpoch: asked }]
    const answer = { partition: 0, errorCode: 0, leaderEpoch, endOffset }
    const response = { throttleTimeMs: 0, topics: [{ topic: 't', partitions: [answer] }] }
    withReplayedEnds({ liveOrCancelled: () => returned }, [{ topic: 't', partitions }], response)
    expect([answer.leaderEpoch, answer.endOffset]).toEqual(wanted)
  })

  test('is neither fetched by nor committed', () => {
    const places = [
      [3, 20n],
      [3, 21n],
      [4, 20n],
    ] as const
    const partitions = places.map(([epoch, offset]) => ({
      partition: 0,
      lastFetchedEpoch: epoch,
      fetchOffset: offset,
      partitionIndex: 0,
      committedLeaderEpoch: epoch,
      committedOffset: offset,
    }))
    const fetched = withoutFrozenEpochs({ partitions }, returned).partitions
    expect(fetched.map((one) => one.lastFetchedEpoch)).toEqual([-1, 3, 4])
    const committedUnder = (topic: Topic) => {
      clearFrozenEpochs({ liveOrCancelled: () => topic }, [{ name: 't', partitions }])
      return partitions.map((one) => one.committedLeaderEpoch)
    }
    expect(committedUnder(returned)).toEqual([-1, 3, 4])
    expect(committedUnder(open)).toEqual([-1, -1, -1])
  })

  test.each([
    [20n, []],
    [15n, [{ endOffset: 15n }]],
  ])('lets the mirror see only true losses, if Kafka has up to %i', async (kafkaEnd, losses) => {
    // Kafka took the replay in epoch 4. The rollback ended in 5, which no record carries.
    const call = async (
      _: unknown,
      {
        topics: [
          {
            partitions: [{ leaderEpoch }],
          },
        ],
      },
    ) => {
      const end =
        leaderEpoch === 3
          ? { leaderEpoch, endOffset: 10n }
          : { leaderEpoch: 4, endOffset: kafkaEnd }
      return { topics: [{ partitions: [{ partition: 0, errorCode: 0, ...end }] }] }
    }
    const epochs = async () => [
      { leaderEpoch: 3, startOffset: 0n },
      { leaderEpoch: 5, startOffset: 20n },
    ]
    const needs = { classic: { call }, offsets: { epochs }, topics: { byId: () => returned } }
    const layout = { ...base, internal: false, partitions: [{ leader: 1, leaderEpoch: 6 }] }
    expect(await findDivergences(needs, layout, boundsOf(0n, 20n, 5))).toMatchObject(losses)
    // Cut back into the replayed range, the log ends in the frozen epoch.
    expect(await findDivergences(needs, layout, boundsOf(0n, 15n, 3))).toEqual([])
  })
})
