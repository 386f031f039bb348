// Barriers and permits, with markers that arrive at the worst moments.
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { add, admitV1, admitV2 } from '../../../plugins/transactions/enrolment.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { Stage, TOPIC } from './stage.ts'

const PARTITIONS = [{ topic: TOPIC, partition: 0 }]
const STRANGER = 99n

// With the clock stopped, a slow machine cannot use up the time for retries.
beforeAll(() => void vi.useFakeTimers({ toFake: ['performance'] }))
afterAll(() => void vi.useRealTimers())

test('an addition waits for a marker that was written while the coordinator was asked', async () => {
  const stage = new Stage()
  stage.mark(STRANGER)
  stage.before.set('AddPartitionsToTxn', () => stage.mark())
  expect(await add(stage.enrolment, PARTITIONS, [])).toMatchObject({ errorCode: 0 })
  expect([stage.writes, stage.cursor]).toEqual([[[0n, 1n]], 2n])
})

test("an addition does not wait for other producers' markers", async () => {
  const stage = new Stage()
  stage.mark(STRANGER)
  expect(await add(stage.enrolment, PARTITIONS, [])).toMatchObject({ errorCode: 0 })
  expect(stage.writes).toEqual([])
})

test('barriers that overlap share one write', async () => {
  const stage = new Stage()
  stage.mark()
  await Promise.all([1, 2, 3].map(() => add(stage.enrolment, PARTITIONS, [])))
  expect(stage.writes).toEqual([[0n]])
})

test('version 2 outlasts a moving coordinator and an ending transaction', async () => {
  const stage = new Stage()
  stage.addErrors.push(ErrorCode.NOT_COORDINATOR, ErrorCode.CONCURRENT_TRANSACTIONS)
  stage.mark()
  const permit = { markerCursor: 1n, isV2: true }
  expect(await admitV2(stage.enrolment, PARTITIONS)).toEqual([{ permit }])
  expect(stage.cursor).toBe(1n)
  expect(stage.calls.filter((api) => api === 'FindCoordinator')).toHaveLength(2)
})

test("a version 1 permit does not cover the marker of the write's own transaction", async () => {
  const stage = new Stage()
  stage.before.set('ListOffsets', () => stage.mark())
  const permit = { markerCursor: 0n, isV2: false }
  expect(await admitV1(stage.enrolment, PARTITIONS)).toEqual([{ permit }])
  expect(stage.cursor).toBe(1n)
})

test('a late version 1 write is not kept waiting for the next transaction', async () => {
  const stage = new Stage()
  stage.state = 'PrepareAbort'
  const refused = { errorCode: ErrorCode.NOT_ENOUGH_REPLICAS }
  expect(await admitV1(stage.enrolment, PARTITIONS)).toMatchObject([refused])
  expect(stage.calls).toEqual(['FindCoordinator', 'DescribeTransactions'])
})

test('a denial is not tried again', async () => {
  const stage = new Stage()
  stage.addErrors.push(ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED)
  await expect(add(stage.enrolment, PARTITIONS, [])).rejects.toThrow(
    /Write on the transactional ids/,
  )
})
