// The decisions about a coordinator's answers, a fetch of markers, and alarms.
import { describe, expect, test } from 'vitest'
import { DISKLESS, REPLAYING, SEALED } from '../../../plugins/topics/service.ts'
import { Backlog } from '../../../plugins/transactions/backlog.ts'
import { Health } from '../../../plugins/transactions/health.ts'
import { markerTopicOf, topicIdIn } from '../../../plugins/transactions/names.ts'
import { stretchIn } from '../../../plugins/transactions/reads.ts'
import { markersLost, refusal } from '../../../plugins/transactions/troubles.ts'
import {
  type Described,
  enrolledMarks,
  takesTransactions,
  verify,
} from '../../../plugins/transactions/verdicts.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { produceRefusal } from '../../../schemas/kafka/produce-refusals.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'
import { markerBatch, TOPIC, TRANSACTION } from './stage.ts'

describe('verifying a write', () => {
  const ongoing: Described = {
    ...TRANSACTION,
    errorCode: 0,
    transactionState: 'Ongoing',
    topics: [{ topic: 'markers', partitions: [1] }],
  }

  test.each<[Partial<Described>, keyof typeof ErrorCode]>([
    [{}, 'NONE'],
    [{ errorCode: ErrorCode.TRANSACTIONAL_ID_NOT_FOUND }, 'INVALID_PRODUCER_ID_MAPPING'],
    [{ producerId: 8n }, 'INVALID_PRODUCER_ID_MAPPING'],
    [{ producerEpoch: 4 }, 'PRODUCER_FENCED'],
    [{ transactionState: 'PrepareCommit' }, 'CONCURRENT_TRANSACTIONS'],
    [{ transactionState: 'PrepareAbort' }, 'CONCURRENT_TRANSACTIONS'],
    [{ transactionState: 'CompleteAbort' }, 'INVALID_TXN_STATE'],
    [{ topics: [{ topic: 'markers', partitions: [0] }] }, 'INVALID_TXN_STATE'],
    [{ topics: [{ topic: 'other', partitions: [1] }] }, 'INVALID_TXN_STATE'],
  ])('case %# gives $1', (change, name) => {
    expect(verify({ ...ongoing, ...change }, TRANSACTION, 'markers', 1)).toBe(ErrorCode[name])
  })

  test('any partition of a topic will do for a cutover', () => {
    expect(verify(ongoing, TRANSACTION, 'markers')).toBe(ErrorCode.NONE)
    expect(verify(ongoing, TRANSACTION, 'other')).toBe(ErrorCode.INVALID_TXN_STATE)
  })

  test.each([
    ['PRODUCER_FENCED', true, 'INVALID_PRODUCER_EPOCH'],
    ['CONCURRENT_TRANSACTIONS', true, 'CONCURRENT_TRANSACTIONS'],
    ['CONCURRENT_TRANSACTIONS', false, 'NOT_ENOUGH_REPLICAS'],
  ] as const)('%s, with version 2 being %s, reaches a producer as %s', (from, isV2, to) => {
    expect(produceRefusal(ErrorCode[from], isV2)).toMatchObject({ errorCode: ErrorCode[to] })
  })
})

describe('a first transaction', () => {
  test.each([
    ['open', 'lost'],
    ['finalizing', 'finalizing'],
    [undefined, undefined],
  ] as const)('leaves a way back that was %s as %s', (before, wayBack) => {
    const marks = enrolledMarks({ ...TOPIC, marks: { wayBack: before } }, 'id')
    expect(marks).toEqual({ wayBack, transactional: true, markerTopicId: 'id' })
  })

  test('waits for a cutover or a rollback', () => {
    const routes = [DISKLESS, SEALED, REPLAYING]
    expect(routes.map((one) => takesTransactions({ ...TOPIC, ...one }))).toEqual([
      true,
      false,
      false,
    ])
  })

  test("names a marker topic that leads back to the topic's id", () => {
    expect(topicIdIn(markerTopicOf(TOPIC))).toBe(TOPIC.id)
    expect(topicIdIn(TOPIC.name)).toBeUndefined()
  })
})

describe('a fetch of markers', () => {
  const read = (from: bigint, batches: Buffer[], errorCode = 0) =>
    stretchIn({ errorCode, records: Buffer.concat(batches) }, { topic: TOPIC, partition: 0, from })

  test('passes over stray records, earlier markers and a batch that is cut short', () => {
    const stray = encodeRecords([{ timestamp: 0n, value: Buffer.from('x') }], { baseOffset: 5n })
    const batches = [markerBatch(4n), stray, markerBatch(6n), markerBatch(7n).subarray(0, 40)]
    expect(read(5n, batches)).toMatchObject({ to: 7n, markers: [{ sourceOffset: 6n }] })
  })

  test('stops at a hole, at damage, and at an offset that Kafka no longer has', () => {
    expect(() => read(4n, [markerBatch(4n), markerBatch(6n)])).toThrow(/lacks offset 5/)
    expect(() => read(4n, [markerBatch(4n).fill(9, 70)])).toThrow(/lacks offset 4/)
    expect(() => read(4n, [], ErrorCode.OFFSET_OUT_OF_RANGE)).toThrow(/lacks offset 4/)
  })

  test('joins a backlog without a repeat or a hole', () => {
    const backlog = new Backlog(1n)
    const offsets = () => backlog.markers.map(({ sourceOffset }) => sourceOffset)
    backlog.extend(
      read(
        1n,
        [1n, 2n].map((offset) => markerBatch(offset)),
      ),
      0,
    )
    backlog.extend(read(4n, [markerBatch(4n)]), 0)
    backlog.extend(
      read(
        2n,
        [2n, 3n].map((offset) => markerBatch(offset)),
      ),
      0,
    )
    expect(offsets()).toEqual([1n, 2n, 3n])
    backlog.settle(3n)
    expect([offsets(), backlog.next]).toEqual([[3n], 4n])
    backlog.settle(9n)
    expect([offsets(), backlog.next]).toEqual([[], 9n])
  })
})

describe('alarms', () => {
  const stall = refusal('read', ErrorCode.NOT_LEADER_OR_FOLLOWER)

  test('a stall is one only once it has lasted, and until it ends', () => {
    const health = new Health()
    health.failed('t', 0, stall, 0)
    health.failed('t', 0, stall, 9000)
    expect(health.alarms('t', 9000).size).toBe(0)
    expect([...health.alarms('t', 10_000).keys()]).toEqual(['markers-stalled'])
    health.worked('t', 0)
    expect(health.alarms('t', 20_000).size).toBe(0)
  })

  test('a known cause is the only alarm', () => {
    const health = new Health()
    health.failed('t', 0, stall, 0)
    health.failed('t', 'layout', markersLost(TOPIC, 'is gone'), 0)
    expect([...health.alarms('t', 20_000).keys()]).toEqual(['markers-lost'])
  })

  test('a denial names the rights at once', () => {
    const health = new Health()
    health.failed('t', 0, refusal('read', ErrorCode.TOPIC_AUTHORIZATION_FAILED), 0)
    expect(health.alarms('t', 0).get('transactions-blocked')).toMatch(/prefix __icebridge/)
  })
})
