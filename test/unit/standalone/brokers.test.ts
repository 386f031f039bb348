// The roll of broker ids, and the in-process connection.
import { describe, expect, test } from 'vitest'
import { LocalChannel, MAX_QUEUED_REQUESTS } from '../../../plugins/standalone/broker/channel.ts'
import {
  EMPTY_ROLL,
  idsOf,
  inherit,
  leadersOf,
  type Roll,
  review,
} from '../../../plugins/standalone/broker/roll.ts'

describe('the roll', () => {
  /** Each live worker reviews it in turn. */
  const after = (roll: Roll, liveIds: string[], nowMs = 0): Roll =>
    liveIds.reduce(
      (before, memberId) => review(before, { memberId, liveIds, nowMs, retentionMs: 100 }),
      roll,
    )
  const summary = (roll: Roll) => [idsOf(roll), roll.leaderEpoch]
  const three = after(EMPTY_ROLL, ['a', 'b', 'c'])

  test('gives each worker the lowest id, and then stays as it is', () => {
    expect(summary(after(EMPTY_ROLL, ['a']))).toEqual([[0], 0])
    expect(summary(three)).toEqual([[0, 1, 2], 2])
    expect(after(three, ['a', 'b', 'c'], 1000)).toEqual(three)
  })

  test('keeps an id for a successor, and drops it with a new epoch if none comes', () => {
    const left = after(three, ['a', 'c'], 1000)
    expect(summary(after(left, ['a', 'c'], 1099))).toEqual(summary(three))
    expect(summary(after(left, ['d', 'a', 'c'], 5000))).toEqual(summary(three))
    const dropped = after(left, ['a', 'c'], 1100)
    expect(summary(dropped)).toEqual([[0, 2], 3])
    expect(summary(after(dropped, ['a', 'c', 'd']))).toEqual([[0, 1, 2], 4])
  })

  test('gives a restarted worker its id while its lease still runs, and does so once', () => {
    const moment = { place: 'host:9192', liveIds: ['a', 'b'], nowMs: 0, retentionMs: 100 }
    const first = review(EMPTY_ROLL, { ...moment, memberId: 'a', isStarting: true })
    const restarted = review(first, { ...moment, memberId: 'b', isStarting: true })
    expect(summary(restarted)).toEqual(summary(first))
    const { seats } = review(restarted, { ...moment, memberId: 'a' })
    expect(seats.map(({ memberId }) => memberId)).toEqual(['b', 'a'])
  })

  test('is left alone by a worker whose membership has lapsed', () => {
    expect(review(three, { memberId: 'a', liveIds: [], nowMs: 9000, retentionMs: 0 })).toBe(three)
  })

  test("keeps Kafka's ids for good, at a higher epoch", () => {
    const later = after(after(inherit(EMPTY_ROLL, [7, 3, 5], 41), ['a']), ['a'], 9000)
    expect(idsOf(later)).toEqual([3, 5, 7])
    expect(later.leaderEpoch).toBeGreaterThan(41)
  })

  test("deals a topic's partitions to all brokers", () => {
    expect([0, 1, 2].map(leadersOf(three, 'orders')).sort()).toEqual([0, 1, 2])
  })
})

describe('a channel', () => {
  const ask = (channel: LocalChannel, text: string): Promise<string> =>
    channel.exchange([Buffer.from(text)]).then(String, (error) => `! ${error.message}`)

  test('takes one request at a time, and none after one that hangs up', async () => {
    const events: string[] = []
    const channel = new LocalChannel(
      async (frame, client) => {
        events.push(`begin ${frame}`)
        if (`${frame}` === 'b') client.close()
        await new Promise(setImmediate)
        events.push(`end ${frame}`)
        return frame
      },
      0,
      '',
    )
    const answers = await Promise.all(['a', 'b', 'c'].map((text) => ask(channel, text)))
    expect(answers).toEqual(['a', 'b', expect.stringContaining('has ended')])
    expect(events).toEqual(['begin a', 'end a', 'begin b', 'end b'])
    await channel.closed
  })

  test('ends with the reason of a handler that fails', async () => {
    const channel = new LocalChannel(() => Promise.reject(new Error('no database')), 0, '')
    expect([await ask(channel, 'a'), await ask(channel, 'b')]).toEqual(
      Array(2).fill('! no database'),
    )
  })

  test('ends when too many requests wait', async () => {
    const channel = new LocalChannel(() => new Promise(() => undefined), 0, '')
    const asked = Array.from({ length: MAX_QUEUED_REQUESTS + 1 }, () => ask(channel, 'a'))
    expect([...new Set(await Promise.all(asked))]).toEqual([expect.stringContaining('unanswered')])
  })
})
