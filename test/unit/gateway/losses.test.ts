// How a gateway finds that another has died, and what it then tells clients about their coordinators.
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { CoordinatorReset } from '../../../plugins/gateway/coordinator-reset.ts'
import { type Outcome, Probes } from '../../../plugins/gateway/probes.ts'

const PEER = { host: 'peer', port: 9192 }
const DOWN_MS = 5000

describe('probes', () => {
  /** Each probe takes the next of these outcomes. */
  async function watching(...outcomes: Outcome[]) {
    vi.useFakeTimers({ toFake: ['performance'] })
    onTestFinished(() => void vi.useRealTimers())
    const tryPort = vi.fn(async () => outcomes.shift() ?? 'unknown')
    const probes = new Probes(DOWN_MS, tryPort)
    await probes.watch([PEER])
    vi.advanceTimersByTime(1)
    return { probes, tryPort, recheck: () => probes.recheck(PEER, performance.now()) }
  }

  test.each([
    ['accepted', 'refused', true],
    ['accepted', 'unknown', false],
    ['refused', 'refused', false],
  ] as const)('of a port that was %s and is %s find it down: %s', async (was, is, isDown) => {
    const { probes, recheck } = await watching(was, is)
    await recheck()
    expect(probes.isDown(PEER)).toBe(isDown)
  })

  test('are shared by those who ask at once, and keep nobody waiting for a silent port', async () => {
    const { tryPort, recheck } = await watching('accepted', 'accepted', 'unknown')
    await Promise.all([recheck(), recheck(), recheck()])
    expect(tryPort).toHaveBeenCalledTimes(2)
    for (let turn = 0; turn < 3; turn++) {
      vi.advanceTimersByTime(1)
      await recheck()
    }
    expect(tryPort).toHaveBeenCalledTimes(3)
  })

  test.each([
    ['accepts again', 'accepted', 0],
    ['is still listed after its time', 'refused', DOWN_MS],
  ] as const)('take back a gateway that %s', async (_, outcome, laterMs) => {
    const { probes, recheck } = await watching('accepted', 'refused', outcome)
    await recheck()
    await probes.watch([PEER])
    vi.advanceTimersByTime(laterMs)
    expect(probes.isDown(PEER)).toBe(false)
  })
})

test.each([
  ['never comes without a loss', 0, -Infinity, [false, false, false]],
  ['comes once to an older connection', 0, 199_000, [true, false, false]],
  ['spares the first question of a newer one', 199_500, 199_000, [false, true, false]],
  ['does not come long after the loss', 0, 1000, [false, false, false]],
])('a coordinator’s reset %s', (_, openedMs, lostMs, answers) => {
  const reset = new CoordinatorReset(openedMs)
  expect(answers.map(() => reset.isDue(lostMs, 200_000))).toEqual(answers)
  expect(reset.isDue(200_001, 200_002)).toBe(true)
})

test('a client that keeps asking may be reset again, but never twice in a row', () => {
  const reset = new CoordinatorReset(0)
  const answers = [1000, 1500, 2000, 5000, 9000, 9500].map((nowMs) => reset.isDue(900, nowMs, true))
  expect(answers).toEqual([true, false, false, true, false, true])
})
