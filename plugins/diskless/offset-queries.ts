// ListOffsets, OffsetForLeaderEpoch and DeleteRecords. Each reads its bounds from the database.
import { isKind } from '../../schemas/errors.ts'
import { readBatchHeader, splitBatches } from '../../schemas/kafka/batch.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { RecordCursor } from '../../schemas/kafka/record-cursor.ts'
import type { Bounds, Extent, PartitionKey, Position } from '../offset-map/service.ts'
import { readableEnd } from './isolation.ts'
import { endOfEpoch, epochAt } from './leader-epochs.ts'
import { MAX_LOOKS, type Reading } from './reading.ts'
import type { Found, Isolation } from './service.ts'

const LATEST = -1n
const EARLIEST = -2n
const MAX_TIMESTAMP = -3n
const EARLIEST_LOCAL = -4n
const BEYOND_EVERY_OFFSET = 2n ** 63n - 1n

const NOTHING: Found = { errorCode: ErrorCode.NONE, offset: -1n, timestamp: -1n, leaderEpoch: -1 }

interface Stamp {
  readonly offset: bigint
  readonly timestamp: bigint
}

async function withBounds(
  reading: Reading,
  key: PartitionKey,
  find: (bounds: Bounds) => Promise<Partial<Found> | undefined>,
): Promise<Found> {
  for (let look = 1; ; look++) {
    try {
      const stretch = await reading.locator.lookUp({ ...key, offset: BEYOND_EVERY_OFFSET })
      if (!stretch) return { ...NOTHING, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION }
      return { ...NOTHING, ...(await find(stretch.bounds)) }
    } catch (error) {
      if (isKind(error, 'missing') && look < MAX_LOOKS) continue
      reading.reportFailure('An offset lookup', error)
      return { ...NOTHING, errorCode: ErrorCode.KAFKA_STORAGE_ERROR }
    }
  }
}

export function listOffset(
  reading: Reading,
  key: PartitionKey,
  timestamp: bigint,
  isolation?: Isolation,
): Promise<Found> {
  return withBounds(reading, key, async (bounds) => {
    const { logStart, leaderEpoch } = bounds
    const end = readableEnd(bounds, isolation)
    if (timestamp === LATEST) return { offset: end, leaderEpoch }
    const start = { topicId: key.topicId, partition: key.partition, offset: logStart }
    let found: Stamp | undefined
    const isEarliest = timestamp === EARLIEST || timestamp === EARLIEST_LOCAL
    if (isEarliest) {
      found = { offset: logStart, timestamp: -1n }
    } else if (timestamp === MAX_TIMESTAMP) {
      found = await findLatest(reading, start)
    } else if (timestamp >= 0n) {
      found = await findFirstAt(reading, start, timestamp)
    }
    // As in Kafka, an answer that the consumer may not read yet is withheld, not replaced.
    if (found === undefined || (!isEarliest && found.offset >= end)) return undefined
    const history = leaderEpoch === 0 ? [] : await reading.offsets.epochs(key)
    return { ...found, leaderEpoch: epochAt(history, found.offset) }
  })
}

export function findEndOfEpoch(reading: Reading, key: PartitionKey, epoch: number): Promise<Found> {
  return withBounds(reading, key, async (bounds) => {
    const isCurrent = epoch >= bounds.leaderEpoch
    return endOfEpoch(isCurrent ? [] : await reading.offsets.epochs(key), bounds, epoch)
  })
}

export function deleteRecords(reading: Reading, key: PartitionKey, offset: bigint): Promise<Found> {
  return withBounds(reading, key, async ({ highWatermark }) => {
    const logStart = offset === LATEST ? highWatermark : offset
    if (logStart < 0n || logStart > highWatermark) {
      return { errorCode: ErrorCode.OFFSET_OUT_OF_RANGE }
    }
    return { offset: (await reading.offsets.trim(key, logStart)).logStart }
  })
}

/** The records from `offset` on, markers too as in Kafka, but for batches short of `timestamp`. */
function* stampsFrom(batches: Buffer, offset: bigint, timestamp: bigint): Generator<Stamp> {
  for (const batch of splitBatches(batches)) {
    const header = readBatchHeader(batch)
    if (header.lastOffset < offset || header.maxTimestamp < timestamp) continue
    for (const cursor = new RecordCursor(batch); cursor.next(); ) {
      const stamp = { offset: cursor.offset(), timestamp: cursor.timestamp() }
      if (stamp.offset >= offset && stamp.timestamp >= timestamp) yield stamp
    }
  }
}

/** An extent may owe its greatest timestamp to a record before the log's start, or to one that is gone. */
async function findFirstAt(
  { offsets, extents }: Reading,
  start: Position,
  timestamp: bigint,
): Promise<Stamp | undefined> {
  for (let from = start; ; ) {
    const extent = await offsets.locateTime(from, timestamp)
    if (extent === undefined) return undefined
    const [first] = stampsFrom(await extents.read(extent), from.offset, timestamp)
    if (first !== undefined) return first
    from = { ...start, offset: extent.endOffset }
  }
}

/** The first record with the greatest timestamp. */
async function findLatest(reading: Reading, start: Position): Promise<Stamp | undefined> {
  const { offsets, extents } = reading
  let best: Stamp | undefined
  const search = async (extent: Extent): Promise<void> => {
    const floor = best === undefined ? 0n : best.timestamp
    for (const stamp of stampsFrom(await extents.read(extent), start.offset, floor)) {
      const isTie = stamp.timestamp === best?.timestamp && stamp.offset < best.offset
      if (best === undefined || stamp.timestamp > best.timestamp || isTie) best = stamp
    }
  }
  // An extent's greatest timestamp only bounds its records', so the runners-up may have to be read.
  for (let rank = 0; ; rank++) {
    const extent = await offsets.locateLatest(start, rank)
    if (extent === undefined || extent.maxTimestamp < (best?.timestamp ?? 0n)) return best
    if (extent.maxTimestamp === best?.timestamp && extent.firstOffset > best.offset) return best
    await search(extent)
    if (extent.maxTimestamp === best?.timestamp) return best
  }
}
