// The arithmetic of consumer lag, and the search for the oldest unread record.
import { describe, expect, test } from 'vitest'
import { gapMarker } from '../../plugins/diskless/batches.ts'
import { firstUnread, lagsOf, type Oldest } from '../../plugins/monitor/lag/arithmetic.ts'
import { placementsOf } from '../../plugins/monitor/lag/routes.ts'
import { Stamps, type Unread } from '../../plugins/monitor/lag/stamps.ts'
import { patchBatch } from '../../schemas/kafka/batch.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'

const NOW_MS = 100_000
const commitAt = (offset: bigint, partition = 0) => ({
  groupId: 'g',
  topic: 't',
  partition,
  offset,
})

function lagOf(...partitions: [committed: bigint, end: bigint, oldest: Oldest | undefined][]) {
  const standings = partitions.map(([offset, end, oldest], partition) => {
    return { commit: commitAt(offset, partition), end, oldest }
  })
  return lagsOf(standings, NOW_MS).get('t')?.[0]
}

describe("a group's lag", () => {
  test('adds up the records, and takes the oldest time', () => {
    const lag = lagOf([1n, 4n, 90_000], [0n, 2n, 40_000], [0n, 1n, undefined])
    expect(lag).toMatchObject({ lag_records: 6, lag_seconds: 60 })
  })

  test('is not hidden by a commit beyond the end', () => {
    const lag = lagOf([9n, 4n, 'none'], [0n, 2n, 99_000])
    expect(lag).toMatchObject({ lag_records: 2, partitions: [{ lag_records: -5 }, {}] })
  })

  test('has no seconds while unknown, and 0 for markers or a time to come', () => {
    expect(lagOf([4n, 4n, 'none'], [0n, 2n, undefined])?.lag_seconds).toBeNull()
    expect(lagOf([3n, 4n, 'none'])?.lag_seconds).toBe(0)
    expect(lagOf([3n, 4n, NOW_MS + 1])?.lag_seconds).toBe(0)
  })

  test('is dated from what retention has left', () => {
    expect(firstUnread(commitAt(1n), { start: 5n, end: 9n })).toBe(5n)
    expect(firstUnread(commitAt(1n), { start: 9n, end: 9n })).toBeUndefined()
  })
})

describe('the search for a timestamp', () => {
  const unread = (offset: bigint, end: bigint): Unread => ({
    topicId: 't',
    partition: 0,
    offset,
    end,
  })
  const records = encodeRecords([7n, 8n].map((timestamp) => ({ timestamp, value: null })))
  patchBatch(records, 1n, 0)

  /** A marker at offset 0, then two records. Returns the offsets that were read. */
  async function search(stamps: Stamps, wanted: Unread[], maxReads = 10): Promise<bigint[]> {
    const reads: bigint[] = []
    await stamps.search(wanted, maxReads, async (positions) => {
      reads.push(...positions.map(({ offset }) => offset))
      return new Map(positions.map((one) => [one, one.offset > 0n ? records : gapMarker(1n, 0)]))
    })
    return reads
  }

  test('passes a marker, goes on when the log grows, and reads nothing twice', async () => {
    const stamps = new Stamps()
    expect(await search(stamps, [unread(0n, 1n)])).toEqual([0n])
    expect(stamps.oldestIn(unread(0n, 1n))).toBe('none')
    expect(stamps.oldestIn(unread(0n, 3n))).toBeUndefined()
    expect(await search(stamps, [unread(0n, 3n), unread(0n, 3n)])).toEqual([1n])
    expect(await search(stamps, [unread(0n, 3n)])).toEqual([])
    expect(stamps.oldestIn(unread(0n, 3n))).toBe(7)
  })

  test('looks inside a batch, and keeps to its budget', async () => {
    const stamps = new Stamps()
    const wanted = [unread(2n, 3n), unread(1n, 3n)]
    expect(await search(stamps, wanted, 1)).toEqual([2n])
    expect(wanted.map((one) => stamps.oldestIn(one))).toEqual([8, undefined])
  })
})

test('offsets before the start of the log are placed nowhere', () => {
  const log = { logStart: 6n, compactedTo: 4n, highWatermark: 9n }
  expect(placementsOf([{ start: 3n, end: 3n }], [log])).toEqual([
    { partition: 0, kafka: null, parquet: null, wal: ['6', '9'] },
  ])
})
