// Which rows of an upsert table are live, and which should be.
import { expect, test } from 'vitest'
import type { KeyedPlace } from '../../../plugins/migration/verify/key-hashes.ts'
import { LatestKeys } from '../../../plugins/migration/verify/latest-keys.ts'

const RANGES = new Map([0, 1].map((partition) => [partition, { from: 0, to: 100 }]))
const at = (key: number, offset: number, partition = 0): KeyedPlace => ({ key, partition, offset })

async function offsetsOf(latest: LatestKeys): Promise<{ due: number[]; live: number[] }> {
  const { due, live } = await latest.places()
  return { due: [...due.offsets], live: [...live.offsets] }
}

test('a delete reaches earlier commits, and a tombstone or a later offset is not due', async () => {
  const latest = new LatestKeys(RANGES)
  await latest.addDeletes([at(0.1, -1), at(0.2, -1)], 2n)
  await latest.addRows([at(0.1, 0), at(0.2, 1)], 1n)
  await latest.addRows([at(0.1, 2)], 2n)
  const tombstone = { ...at(0.2, 3), isTombstone: true }
  await latest.addRecords([at(0.1, 0), at(0.2, 1), at(0.1, 2), tombstone, at(0.3, 4), at(0.1, 100)])
  expect(await offsetsOf(latest)).toEqual({ due: [2, 4], live: [2] })
})

test('a key in two partitions is not judged', async () => {
  const latest = new LatestKeys(RANGES)
  await latest.addRows([at(0.1, 5, 1), at(0.2, 6, 1)], 1n)
  await latest.addRecords([at(0.1, 0), at(0.1, 5, 1), at(0.2, 1)])
  expect(await offsetsOf(latest)).toEqual({ due: [], live: [] })
})

test('of too many keys, both sides keep the same share', async () => {
  const latest = new LatestKeys(RANGES, 4)
  const places = Array.from({ length: 16 }, (_, offset) => at(offset / 16, offset))
  await latest.addRows(places.slice(0, 3), 1n)
  await latest.addRows(places.slice(15), 1n)
  await latest.addRecords(places)
  expect(latest.share).toBe(1 / 4)
  expect(await offsetsOf(latest)).toEqual({ due: [0, 1, 2, 3], live: [0, 1, 2] })
})

test('a row from below the log is one too many once its key is replaced or deleted', async () => {
  const latest = new LatestKeys(new Map([[0, { from: 50, to: 100 }]]))
  await latest.addRows([at(0.1, 5), at(0.2, 6), at(0.3, 7), at(0.1, 60)], 1n)
  await latest.addRecords([at(0.1, 60), { ...at(0.2, 61), isTombstone: true }])
  expect(await offsetsOf(latest)).toEqual({ due: [60], live: [60, 61, 7, 60] })
})
