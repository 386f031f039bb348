// The history's rates and bounds, and how a survey gets by without one of its sources.
import { afterEach, expect, test, vi } from 'vitest'
import { type Reading, Ring } from '../../../plugins/monitor/history/ring.ts'
import { Source } from '../../../plugins/monitor/survey/source.ts'

afterEach(() => void vi.useRealTimers())

function reading(atMs: number, records: number | null): Reading {
  const bytes = { producedBytes: atMs, fetchedBytes: null }
  return { records, recordsAtMs: atMs, ...bytes, lagRecords: 0, lagSeconds: null, freshnessMs: 7 }
}

test('the history keeps an hour in 200 points, at the true rates', () => {
  const ring = new Ring()
  const endMs = 7_200_000
  for (let atMs = 0; atMs <= endMs; atMs += 4000) {
    ring.add(atMs, new Map([['orders', reading(atMs, atMs / 20)]]))
  }
  const history = ring.history('orders')
  expect(history.at_ms.length).toBeLessThanOrEqual(200)
  expect(endMs - (history.at_ms[0] ?? endMs)).toBeGreaterThanOrEqual(3_590_000)
  expect(history.at_ms.at(-1)).toBe(endMs)
  expect(new Set(history.records_per_second.slice(1))).toEqual(new Set([50]))
  expect(new Set(history.produced_bytes_per_second.slice(1))).toEqual(new Set([1000]))
  expect(new Set(history.fetched_bytes_per_second)).toEqual(new Set([null]))
})

test('a total that falls or is unknown gives no rate, and topics may come and go', () => {
  const ring = new Ring()
  for (const [step, records] of [100, 200, 0, null, 50, 60].entries()) {
    const atMs = step * 10_000
    const others: [string, Reading][] = step === 1 ? [['brief', reading(atMs, 9)]] : []
    ring.add(atMs, new Map([...others, ['orders', reading(atMs, records)]]))
  }
  expect(ring.history('orders').records_per_second).toEqual([null, 10, null, null, null, 1])
  expect(ring.history('brief').at_ms).toEqual([10_000])
})

test('a source that hangs is asked once, and its last answer serves for two minutes', async () => {
  vi.useFakeTimers()
  const ask = vi
    .fn<() => Promise<number>>()
    .mockResolvedValueOnce(5)
    .mockRejectedValueOnce(new Error('It is down.'))
    .mockReturnValue(new Promise(() => undefined))
  const source = new Source({ subject: 'it', remedy: 'Start it.', empty: 0, ask })
  const readAfter = async (ms: number): Promise<unknown> => {
    const answer = source.read(ms)
    await vi.advanceTimersByTimeAsync(ms)
    return answer
  }
  expect(await readAfter(10)).toMatchObject({ value: 5, problem: undefined })
  expect(await readAfter(10)).toMatchObject({
    value: 5,
    problem: 'Cannot read it: It is down. Earlier figures are shown. Start it.',
  })
  expect(await readAfter(10)).toMatchObject({ value: 5, problem: expect.stringMatching(/late/) })
  expect(await readAfter(120_000)).toMatchObject({ value: 0, atMs: undefined })
  expect(ask).toHaveBeenCalledTimes(3)
})
