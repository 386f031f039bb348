// What an aggregate evaluates on each row, and so is tried before the row joins its group.
import { expect, test } from 'vitest'
import { aggregateCalls } from '../../../schemas/sql/plan/aggregates.ts'
import { tokenize } from '../../../schemas/sql/tokens.ts'

test.each([
  ['SUM(amount::DECIMAL(10,2))', ['amount::DECIMAL(10,2)']],
  ['MAX(amount, n := size::INT)', ['amount', 'size::INT']],
  ['MAX(amount, n => 3)', ['amount', '3']],
  ['COUNT(*)', []],
])('the inputs of %s', (call, expected) => {
  const [found] = aggregateCalls(tokenize(call), new Set(['sum', 'max', 'count']))
  expect(found?.inputs.map((run) => run.map(({ text }) => text).join(''))).toEqual(expected)
})
