// Clocks, idleness and the watermark, and when a stream's rows may meet their changelogs.
import { describe, expect, test } from 'vitest'
import { Lane } from '../../../plugins/sql/runner/lane.ts'
import { type Rows, releasable } from '../../../plugins/sql/runner/release.ts'
import {
  frontRunners,
  NO_CLOCK,
  nextWatermark,
  observe,
  type Pace,
  settle,
} from '../../../plugins/sql/runner/watermarks.ts'

const DAY = 86_400_000
const NOW = 100 * DAY
const TIMING = { latenessMs: 10, idleMs: 50 }

const active = (clockMs: number | null): Pace => ({ clockMs, isIdle: false })
const idle = (clockMs: number | null): Pace => ({ clockMs, isIdle: true })

function rows(timesMs: readonly number[], first = 0): Rows {
  const offsets = BigInt64Array.from(timesMs.map((_, index) => BigInt(first + index)))
  return { offsets, timesMs: Float64Array.from(timesMs) }
}

function see(lane: Lane, atMs: number, next: number, end = next): void {
  lane.saw({ next: BigInt(next), end: BigInt(end), askedMs: atMs, answeredMs: atMs })
}

describe("a partition's clock", () => {
  test.each<[string, number[], number | null, number | null]>([
    ['waits for its first row to be borne out', [5], null, 5],
    ['is the greatest time', [5, 9, 7, 12, 3], 12, 12],
    ['forgets a lone leap', [5, 6, DAY, 7], 7, 7],
    ['forgets a first row that is a leap', [DAY, 5, 6], 6, 6],
    ['forgets each of two leaps apart', [5, 6, DAY, 7, DAY, 8], 8, 8],
    ['follows a leap that is borne out', [5, 6, DAY, DAY - 10], DAY, DAY],
    ['is one row behind on sparse rows', [100, 200, 300], 200, 300],
    ['never follows rows from tomorrow', [NOW, NOW, NOW + DAY, NOW + DAY], NOW, NOW],
    ['does not settle on a time to come', [NOW, NOW, NOW + 60_000], NOW, NOW],
    ['passes over rows without a time', [5, Number.NaN, 6, Number.NaN], 6, 6],
  ])('%s', (_, times, clockMs, settledMs) => {
    const clock = observe(NO_CLOCK, times, 10, NOW)
    expect([clock.clockMs, settle(clock, NOW).clockMs]).toEqual([clockMs, settledMs])
    const rowByRow = times.reduce((last, time) => observe(last, [time], 10, NOW), NO_CLOCK)
    expect(rowByRow).toEqual(clock)
  })
})

describe('the watermark', () => {
  test.each<[string, number | null, Pace[], number | null]>([
    ['follows the slowest partition', null, [active(100), active(500)], 90],
    ['waits for one that has said nothing', null, [active(null), active(500)], null],
    ['leaves idle ones out', null, [idle(null), idle(50), active(500)], 490],
    ['follows the furthest when all are idle', 40, [idle(null), idle(50), idle(500)], 490],
    ['is unknown while all are empty', null, [idle(null)], null],
    ['never falls', 490, [active(50), active(500)], 490],
  ])('%s', (_, before, paces, after) => {
    expect(nextWatermark(before, paces, 10)).toBe(after)
  })

  test('under backlog, partitions that are far ahead wait', () => {
    expect(frontRunners([active(DAY), active(5), active(900)])).toEqual([active(DAY)])
    expect(frontRunners([active(null), active(null), active(5)])).toEqual([active(5)])
  })
})

describe('a partition is idle', () => {
  function isIdleAt(lane: Lane, atMs: number, next: number, end = next): boolean {
    see(lane, atMs, next, end)
    lane.judgeSilence(NOW)
    return lane.isIdle
  }

  test('only at its end, after a silence', () => {
    const lane = new Lane(0, TIMING)
    expect(isIdleAt(lane, 0, 0)).toBe(false)
    expect(isIdleAt(lane, 50, 0)).toBe(true)
    expect(isIdleAt(lane, 60, 1, 9)).toBe(false)
    expect(isIdleAt(lane, 900, 5, 9)).toBe(false)
    expect(isIdleAt(lane, 901, 9)).toBe(true)
  })

  test('not while it holds rows, or does not answer', () => {
    const lane = new Lane(0, TIMING)
    see(lane, 0, 3)
    lane.hold(rows([1, 2, 3]))
    lane.consume(1, NOW)
    expect(isIdleAt(lane, 99, 3)).toBe(false)
    expect(lane.mark.offset).toBe('1')
    lane.consume(2, NOW)
    expect(isIdleAt(lane, 100, 3)).toBe(true)
    lane.saw(undefined)
    lane.judgeSilence(NOW)
    expect(lane.mark).toEqual({ offset: '3', clockMs: 3, suspectMs: null, isIdle: false })
  })

  test('not behind an open transaction, and it counts as read only up to one', () => {
    const lane = new Lane(0, TIMING)
    const look = (atMs: number, end: bigint, highWatermark: bigint): unknown[] => {
      lane.saw({ next: end, end, highWatermark, askedMs: atMs, answeredMs: atMs })
      lane.judgeSilence(NOW)
      return [lane.isIdle, lane.readUpToMs]
    }
    expect(look(0, 3n, 3n)).toEqual([false, 0])
    expect(look(50, 3n, 3n)).toEqual([true, 50])
    expect(look(100, 3n, 5n)).toEqual([false, 50])
    expect(look(200, 3n, 7n)).toEqual([false, 50])
    expect(look(300, 6n, 8n)).toEqual([false, 100])
    expect(look(400, 9n, 9n)).toEqual([false, 400])
    expect(look(450, 9n, 9n)).toEqual([true, 450])
  })

  test('after a restart, unless it has grown', () => {
    const mark = { offset: '3', clockMs: 3, suspectMs: null, isIdle: true }
    expect(isIdleAt(new Lane(0, TIMING, mark), 0, 3)).toBe(true)
    expect(isIdleAt(new Lane(0, TIMING, mark), 0, 4)).toBe(false)
  })

  test("when another query writes it, only on that query's word", () => {
    const lane = new Lane(0, TIMING)
    see(lane, 0, 2)
    see(lane, DAY, 2)
    lane.follow(undefined, NOW)
    expect(lane.mark).toMatchObject(active(null))
    lane.follow({ end: '2', ...active(70), isMixed: false }, NOW)
    expect(lane.mark).toMatchObject(active(70))
    lane.follow({ end: '5', ...idle(90), isMixed: false }, NOW)
    expect(lane.mark).toMatchObject(active(70))
    see(lane, DAY, 5)
    lane.follow({ end: '5', ...idle(90), isMixed: false }, NOW)
    expect(lane.mark).toMatchObject(idle(90))
  })
})

test("a mixed partition's clock moves by its upstream's word, also while it lags", () => {
  const lane = new Lane(0, TIMING)
  lane.follow({ end: '2', ...active(70), isMixed: true }, NOW)
  const newer = { end: '9', ...active(90), isMixed: true }
  see(lane, 0, 3, 9)
  lane.hold(rows([500, 501, 502]))
  lane.consume(3, NOW, newer)
  lane.follow(newer, NOW)
  expect(lane.clockMs).toBe(70)
})

describe('rows are released', () => {
  const held = rows([10, Number.NaN, 40, DAY, 20], 100)
  const samples = [
    { atMs: 1000, end: 104n },
    { atMs: 2000, end: 105n },
  ]
  test.each<[string, Pace[], number, number]>([
    ['not while a changelog loads', [active(null)], -Infinity, 0],
    ['up to its watermark, in offset order', [active(49), idle(0)], 0, 2],
    ['up to one from the far future', [active(50), active(99)], 1009, 3],
    ['once they have waited, and it has been read since', [active(0)], 1010, 4],
  ])('%s', (_, partitions, readUpToMs, count) => {
    const changelog = { latenessMs: 10, partitions, readUpToMs }
    const quiet = { latenessMs: 10, partitions: [idle(0)], readUpToMs: DAY }
    expect(releasable(held, samples, [changelog, quiet])).toBe(count)
  })

  test.each([
    [2999, 0],
    [3000, 4],
    [4000, 5],
  ])('after a short wait if it is idle: read up to %i', (readUpToMs, count) => {
    const changelog = { latenessMs: 60_000, partitions: [idle(0), idle(null)], readUpToMs }
    expect(releasable(held, samples, [changelog])).toBe(count)
  })
})
