// When writes leave, and when the buffer pushes back.
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { FlushQueue } from '../../../plugins/diskless/flush-queue.ts'
import type { Write } from '../../../plugins/diskless/writes.ts'

const MIB = 2 ** 20
const write = (sizeBytes: number): Write =>
  ({ kind: 'produce', bytes: { length: sizeBytes } }) as Write

function queueWith(finish: Promise<void>): { queue: FlushQueue; flushed: number[] } {
  const flushed: number[] = []
  const queue = new FlushQueue({ flushMs: 250, flushBytes: 8 * MIB }, async (writes, turn) => {
    flushed.push(writes.length)
    await turn
    await finish
  })
  return { queue, flushed }
}

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

test('flushes at once when idle, and then keeps the gap', async () => {
  const { queue, flushed } = queueWith(Promise.resolve())
  queue.add(write(1))
  await vi.advanceTimersByTimeAsync(0)
  expect(flushed).toEqual([1])
  queue.add(write(1))
  queue.add(write(1))
  await vi.advanceTimersByTimeAsync(249)
  expect(flushed).toEqual([1])
  await vi.advanceTimersByTimeAsync(1)
  expect(flushed).toEqual([1, 2])
})

test('overlaps eight full objects, and has no room until one is done', async () => {
  let finish = (): void => undefined
  const { queue, flushed } = queueWith(new Promise((resolve) => (finish = resolve)))
  for (let count = 0; count < 20; count++) queue.add(write(4 * MIB))
  const hasRoom = vi.fn()
  void queue.room().then(hasRoom)
  await vi.advanceTimersByTimeAsync(1000)
  expect(flushed).toEqual(Array(8).fill(2))
  expect(hasRoom).not.toHaveBeenCalled()
  finish()
  await queue.drain()
  expect(flushed).toEqual(Array(10).fill(2))
  expect(hasRoom).toHaveBeenCalled()
})

test.each([
  ['produce', 8 * MIB - 1, []],
  ['produce', 8 * MIB, [1]],
  ['copy', 4 * MIB - 1, []],
  ['copy', 4 * MIB, [1]],
])('a %s of %i bytes has begun the flushes %j at once', async (kind, length, begun) => {
  const { queue, flushed } = queueWith(Promise.resolve())
  const bytes = { length }
  queue.add({ kind, bytes, runs: [{ bytes }] } as unknown as Write)
  expect(flushed).toEqual(begun)
  await queue.drain()
  expect(flushed).toEqual([1])
})

test('a copy that a cutover waits for leaves at once, with what came before it', async () => {
  const { queue, flushed } = queueWith(Promise.resolve())
  queue.add(write(1))
  queue.add({ kind: 'copy', runs: [], isUrgent: true } as unknown as Write)
  expect(flushed).toEqual([2])
  await queue.drain()
})
