// When a mirror can no longer rule out that Kafka's cleaner took a tombstone or a marker.
import { describe, expect, test } from 'vitest'
import { abortsInGap } from '../../../plugins/mirror/aborts.ts'
import { take } from '../../../plugins/mirror/take.ts'
import { hasLapsed, NO_VOUCHER, retentionMsOf, weakest } from '../../../plugins/mirror/vouchers.ts'
import { readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'

const batchAt = (...offsets: bigint[]): Buffer =>
  encodeRecords(offsets.map((offset) => ({ offset, timestamp: 1n, value: null })))

test.each([
  ['dense batches', [batchAt(5n, 6n), batchAt(7n)], false],
  ['a gap before them', [batchAt(6n)], true],
  ['a gap between them', [batchAt(5n), batchAt(7n)], true],
  ['a gap within one', [batchAt(5n, 7n)], true],
  ['an emptied one', [encodeRecords([], { baseOffset: 5n, lastOffsetDelta: 0 })], true],
])('a fetch shows whether the cleaner was there: %s', (_, batches, hasHoles) => {
  expect(take(Buffer.concat(batches), 5n).hasHoles).toBe(hasHoles)
})

describe('a voucher', () => {
  const voucher = { sinceMs: 1000, retentionMs: 600 }

  test('lapses after half of the lowest retention', () => {
    expect([1299, 1300].map((nowMs) => hasLapsed(voucher, nowMs))).toEqual([false, true])
    expect(weakest(voucher, { sinceMs: 2000, retentionMs: 9000 })).toEqual(voucher)
    expect(hasLapsed(NO_VOUCHER, 0)).toBe(true)
  })

  test.each([
    [{ 'cleanup.policy': 'delete,compact', 'delete.retention.ms': '600' }, 600],
    [{ 'cleanup.policy': 'delete', 'delete.retention.ms': '600' }, Number.MAX_SAFE_INTEGER],
    [{}, 0],
  ])('goes by %o', (defaults, retentionMs) => {
    expect(retentionMsOf({ settings: {}, defaults })).toBe(retentionMs)
  })
})

test('a gap takes an abort marker for each open transaction', () => {
  const producers = [3n, undefined, 4n].map((openedAt, id) => ({
    producerId: BigInt(id),
    producerEpoch: 7,
    openedAt,
  }))
  const gap = { partition: 0, from: 5n, to: 7n, leaderEpoch: 1 }
  expect(
    splitBatches(abortsInGap(producers, gap)).map((batch) => readBatchHeader(batch)),
  ).toMatchObject([
    { baseOffset: 5n, producerId: 0n, producerEpoch: 7, isControl: true },
    { baseOffset: 6n, producerId: 2n, producerEpoch: 7, isControl: true },
  ])
  expect(() => abortsInGap(producers, { ...gap, to: 6n })).toThrow(/too small/)
})
