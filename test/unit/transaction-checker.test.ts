// The checker of the transaction fault runs finds each fault that it is meant to find.
import { expect, test } from 'vitest'
import { check, type Seen, type Transaction } from '../drivers/transactions/checker.ts'

/** A label's letter names its topic. */
const write = (label: string) => ({ topic: label[0], partition: 0, label })

const HISTORY: Transaction[] = [
  { producer: 'one', outcome: 'committed', writes: ['d1', 'd2', 'c1'].map(write) },
  { producer: 'one', outcome: 'aborted', writes: ['d3', 'c2'].map(write) },
  { producer: 'one', outcome: 'unknown', writes: ['d4', 'c3'].map(write) },
  { producer: 'two', outcome: 'committed', writes: ['d5'].map(write) },
]

function seen(labels: string): Seen[] {
  return labels.split(' ').map((label, index) => ({ ...write(label), offset: BigInt(index) }))
}

test.each([
  ['an unknown outcome that aborted', 'd1 d2 c1 d5', {}],
  ['an unknown outcome that committed', 'd1 d2 c1 d4 c3 d5', {}],
  ['producers and partitions that interleave', 'c1 d1 d5 d2', {}],
  ['a lost record', 'd1 c1 d5', { lost: ['d2'] }],
  ['an aborted record', 'd1 d2 c1 d3 d5', { aborted: ['d3'] }],
  ['a transaction in only one of its topics', 'd1 d2 c1 c3 d5', { torn: ['d4'] }],
  ['a record twice', 'd1 d2 d2 c1 d5', { duplicated: ['d2'] }],
  ['records out of order', 'd2 d1 c1 d5', { reordered: ['d1'] }],
  ['transactions out of order', 'd4 c3 d1 d2 c1 d5', { reordered: ['d1', 'c1'] }],
  ['a record that nobody sent', 'd1 d2 c1 d5 d6', { foreign: ['d6'] }],
])('judges %s', (_name, labels, findings) => {
  expect(check(HISTORY, seen(labels))).toEqual(findings)
})

test.each([
  ['another partition', { partition: 1 }, { misplaced: ['d5'] }],
  ['an offset that was already passed', { offset: 1n }, { reordered: ['d5'] }],
])('finds a record at %s', (_name, change, findings) => {
  const records = seen('d1 d2 c1 d5').map((each) =>
    each.label === 'd5' ? { ...each, ...change } : each,
  )
  expect(check(HISTORY, records)).toEqual(findings)
})
