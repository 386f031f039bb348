// An OffsetFetch that names a group twice.
import { expect, test } from 'vitest'
import {
  oncePerGroup,
  type Question,
} from '../../../plugins/standalone/groups/offsets/questions.ts'

function asking(groupId: string, names: string[] | null): Question {
  const topics = names?.map((name) => ({ name, partitionIndexes: [0] })) ?? null
  return { groupId, memberId: null, memberEpoch: -1, topics }
}

test.each([
  [['orders'], ['refunds'], ['orders', 'refunds']],
  [null, ['refunds'], null],
  [['orders'], null, null],
])('%j and %j ask for %j', (first, second, both) => {
  const other = asking('audit', ['clicks'])
  const questions = [asking('billing', first), other, asking('billing', second)]
  expect(oncePerGroup(questions)).toEqual([asking('billing', both), other])
})
