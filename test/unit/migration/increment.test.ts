// What a scheduled verification compares, and when a difference is settled.
import { expect, test } from 'vitest'
import { disputedAfter, windowsOf } from '../../../plugins/migration/verify/increment.ts'
import type { Report } from '../../../plugins/migration/verify/report.ts'

const ranges = (...pairs: [number, number][]) => pairs.map(([from, to]) => ({ from, to }))

test('a run takes what both sides have beyond the cursor', () => {
  const log = ranges([0, 90], [40, 90], [0, 90], [70, 90])
  const table = ranges([0, 50], [0, 50], [30, 50], [0, 50])
  expect(windowsOf({ offsets: [10, 10], maxOffsets: 100 }, log, table)).toEqual(
    ranges([10, 50], [40, 50], [30, 50], [50, 50]),
  )
})

test('partitions share the bound, and none is left out', () => {
  const held = ranges([0, 7999], [0, 2000], [0, 1])
  expect(windowsOf({ offsets: [], maxOffsets: 100 }, held, held)).toEqual(
    ranges([0, 80], [0, 20], [0, 1]),
  )
})

test('a difference is not settled by the log letting it go', () => {
  const equalFrom = (from: number) =>
    ({
      differs: false,
      comparisons: [{ partition: 0, sides: ['log', 'table'], from, to: 20, difference: null }],
    }) as unknown as Report
  const disputed = [{ partition: 0, offset: 7 }]
  expect(disputedAfter(disputed, equalFrom(7))).toEqual([])
  expect(disputedAfter(disputed, equalFrom(8))).toEqual(disputed)
})
