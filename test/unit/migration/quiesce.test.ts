// What a cutover waits for before it holds produces, against a Kafka that gives set answers.
import { expect, test } from 'vitest'
import { untilQuiet } from '../../../plugins/migration/quiesce.ts'
import { checkQuiet, glanceAtTransactions } from '../../../plugins/migration/transactions.ts'
import { QUIESCING } from '../../../plugins/topics/service.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'

const LAYOUT = { id: 'b', name: 'ledger', partitions: [{ leader: 1, leaderEpoch: 0 }] }

/** Broker 1 leads the topic, and broker 2 coordinates one transaction. */
function kafka({ topic = 'other', errorCode = 0, currentTxnStartOffset = -1n } = {}) {
  const state = { errorCode: 0, transactionalId: 'teller', topics: [{ topic }] }
  const activeProducers = [{ producerId: 7n, coordinatorEpoch: 0, currentTxnStartOffset }]
  const answers = {
    ListTransactions: (brokerId: number) =>
      brokerId === 2
        ? { errorCode, transactionStates: [state] }
        : { errorCode: 0, transactionStates: [] },
    DescribeTransactions: () => ({ transactionStates: [state] }),
    DescribeProducers: () => ({
      topics: [{ partitions: [{ partitionIndex: 0, activeProducers }] }],
    }),
  }
  return {
    brokerIds: async () => [1, 2],
    describeTopics: async () => [LAYOUT],
    call: async ({ name }, _, { brokerId }) => answers[name](brokerId),
  }
}

const LOADING = { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS }

test.each([
  [{ topic: 'ledger' }, /transaction of teller/],
  [LOADING, /Broker 2 cannot list/],
  [{ currentTxnStartOffset: 4n }, /Producer 7 .* offset 4/],
])('a topic is not quiet with %o', async (state, reason) => {
  await expect(checkQuiet(kafka(state), LAYOUT)).rejects.toThrow(reason)
})

test('a topic without transactions does not wait for a coordinator', async () => {
  expect(await glanceAtTransactions(kafka(LOADING), 'ledger')).toEqual([])
  expect(await glanceAtTransactions(kafka({ topic: 'ledger' }), 'ledger')).toEqual(['teller'])
})

test.each([
  ['a', 'gave-way'],
  ['c', 'quiet'],
])('of two topics that quiesce at once, one goes first', async (id, outcome) => {
  const topic = { ...LAYOUT, ...QUIESCING }
  const topics = { acknowledged: async () => undefined, all: () => [topic, { ...QUIESCING, id }] }
  const { signal } = new AbortController()
  expect(await untilQuiet({ classic: kafka(), topics }, topic, signal)).toBe(outcome)
})
