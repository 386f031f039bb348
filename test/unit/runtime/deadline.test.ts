// A deadline follows its signal and its timer, and leaves nothing in a signal that outlives it.
import { inspect } from 'node:util'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { deadline } from '../../../runtime/waiting.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

test('each deadline passes at its own time, or with the signal and its reason', () => {
  const stop = new AbortController()
  const [early, late] = [deadline(10, stop.signal), deadline(20, stop.signal)]
  vi.advanceTimersByTime(10)
  expect([early.aborted, late.aborted]).toEqual([true, false])
  stop.abort('stopped')
  expect(early.reason).toMatchObject({ name: 'AbortError' })
  expect(late.reason).toBe('stopped')
  expect(deadline(10, stop.signal).reason).toBe('stopped')
})

test('a lasting signal does not grow with the deadlines that have passed', () => {
  const { signal } = new AbortController()
  const insidesAfter = (count: number): string => {
    for (let made = 0; made < count; made++) deadline(10, signal)
    vi.advanceTimersByTime(10)
    return inspect(signal, { customInspect: false, showHidden: true, depth: 1 })
  }
  const afterOne = insidesAfter(1)
  expect(insidesAfter(20)).toBe(afterOne)
})
