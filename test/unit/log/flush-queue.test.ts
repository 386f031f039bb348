// When waiting writes leave, with a flush interval that never ends.
import { expect, test } from 'vitest'
import { FlushQueue } from '../../../plugins/diskless/flush-queue.ts'
import type { Write } from '../../../plugins/diskless/writes.ts'

test.each([
  ['produce', 99, 0],
  ['produce', 100, 1],
  ['copy', 49, 0],
  ['copy', 50, 1],
])('a %s of %i per cent of wal.flush.bytes begins %i flushes at once', async (kind, size, due) => {
  let flushes = 0
  const queue = new FlushQueue({ flushMs: 2 ** 30, flushBytes: 100 }, async () => {
    flushes++
  })
  const bytes = Buffer.alloc(size)
  queue.add({ kind, bytes, runs: [{ bytes }] } as unknown as Write)
  expect(flushes).toBe(due)
  await queue.drain()
  expect(flushes).toBe(1)
})
