// Which of a topic's overlapping files a recovery takes.
import { describe, expect, test } from 'vitest'
import { chooseFiles, NO_TABLE } from '../../../plugins/recovery/choose-files.ts'

/** Each range is that of the next partition. */
function file(key: string, ...ranges: [number, number][]) {
  const spans = ranges.map(([first, end], partition) => ({
    partition,
    firstOffset: BigInt(first),
    endOffset: BigInt(end),
  }))
  const rowCount = ranges.reduce((sum, [first, end]) => sum + end - first, 0)
  return { file: { key, rowCount }, spans, storedMs: 0 }
}

function choose(files, table = NO_TABLE) {
  const choice = chooseFiles(files, table)
  return {
    files: choice.files.map(({ file, standing }) => `${file.key} ${standing}`),
    partial: choice.partial.map(({ file }) => file.key).sort(),
  }
}

function table(current: string[], held: string[], end: bigint) {
  return {
    currentKeys: new Set(current),
    heldKeys: new Set(held),
    sourceOffsets: new Map([[0, end]]),
  }
}

const [a, b, c] = [file('a', [0, 10]), file('b', [10, 20]), file('c', [20, 25])]

test('takes a merged file in place of its parts, and orders files as the log does', () => {
  expect(choose([c, b, file('ab', [0, 20]), a])).toEqual({
    files: ['ab pending', 'c pending'],
    partial: [],
  })
})

test('keeps the parts while they are what the table has', () => {
  const files = [file('abc', [0, 25]), c, b, a]
  expect(choose(files, table(['a', 'b'], [], 20n))).toEqual({
    files: ['a current', 'b current', 'c pending'],
    partial: [],
  })
})

test('keeps the files of old snapshots out of the log', () => {
  const choice = chooseFiles([a, b, file('ab', [0, 20])], table(['ab'], ['a'], 20n))
  expect(choice.files).toMatchObject([
    { file: { key: 'ab' }, standing: 'current' },
    { file: { key: 'a' }, standing: 'held', spans: [] },
  ])
})

test('does not give the table a file that its retention has removed', () => {
  expect(choose([a, b], table(['b'], [], 20n)).files).toEqual(['a expired', 'b current'])
})

test('leaves no file beyond records that a lost race forces it to copy', () => {
  expect(choose([a, file('loser', [0, 15]), b, c])).toEqual({
    files: ['loser pending'],
    partial: ['b', 'c'],
  })
})

test('orders files by every partition that they share', () => {
  const files = [file('late', [5, 6], [9, 30]), file('early', [0, 5], [0, 9])]
  expect(choose(files).files).toEqual(['early pending', 'late pending'])
})

describe('of a compacted topic', () => {
  // The value was cleaned away with its whole file, and later its tombstone.
  const [value, tombstone] = [file('value', [0, 10]), file('tombstone', [10, 20])]
  const cleaned = { ...file('cleaned', [15, 20]), storedMs: 1 }
  const listing = { keys: new Set(['cleaned']), compactedTo: [20n], tableExpires: false }
  const inLog = (view) =>
    chooseFiles([cleaned, value, tombstone, c], view, listing)
      .files.filter(({ spans }) => spans.length > 0)
      .map(({ file }) => file.key)

  test('takes no file that cleaning has replaced', () => {
    expect(inLog(NO_TABLE)).toEqual(['cleaned', 'c'])
    expect(inLog(table(['cleaned'], ['value'], 20n))).toEqual(['cleaned', 'c'])
  })

  test('takes the tombstone back if the table is behind, and still has the value', () => {
    expect(inLog(table(['value'], [], 10n))).toEqual(['value', 'tombstone', 'c'])
  })
})
