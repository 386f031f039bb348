// ListOffsets, OffsetForLeaderEpoch, DeleteRecords and DescribeProducers.
import {
  DeleteRecords,
  DescribeProducers,
  ListOffsets,
  OffsetForLeaderEpoch,
} from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import type { Move, Script } from '../step.ts'
import { pickLeaderEpoch } from './fetch.ts'
import {
  boundsOf,
  EARLIEST,
  ERA_MS,
  LATEST,
  logStarts,
  NO_SUCH_PARTITION,
  pickOffset,
  pickPartitions,
  TOPIC,
  type Topic,
} from './topic.ts'

export const MAX_TIMESTAMP = -3n
/** Earliest local, latest tiered, earliest pending upload, and one that means nothing. */
const RARE_QUERIES = [-4n, -5n, -6n, -7n]

function pickQuery(dice: Dice, { eraMs, isStampedByLog }: Topic): bigint {
  if (dice.oneIn(10)) return dice.pick(RARE_QUERIES)
  const time = BigInt(eraMs + dice.between(-10, ERA_MS + 10))
  // Whether two batches get the same time from the clock is chance.
  const greatest = isStampedByLog ? LATEST : MAX_TIMESTAMP
  return dice.pick([EARLIEST, LATEST, LATEST, greatest, greatest, 0n, time, time, time])
}

function* listOffsets(dice: Dice, topic: Topic): Script {
  const version = dice.oneIn(2) ? 11 : dice.between(1, 10)
  const isolationLevel = dice.below(2)
  const query = { timestamp: pickQuery(dice, topic), currentLeaderEpoch: pickLeaderEpoch(dice) }
  const indexes = pickPartitions(dice)
  const partitions = indexes.map((partitionIndex) => ({ partitionIndex, ...query }))
  const starts = query.timestamp < 0n ? yield* logStarts() : []
  yield {
    name: 'ListOffsets',
    args: { version, isolationLevel, ...query, indexes, starts, hasGaps: topic.hasGaps },
    play: (client) =>
      client.call(ListOffsets, version, {
        replicaId: -1,
        isolationLevel,
        topics: [{ name: client.name(TOPIC), partitions }],
      }),
  }
}

function* offsetForLeaderEpoch(dice: Dice): Script {
  const version = dice.between(2, 4)
  const epochs = {
    leaderEpoch: dice.pick([-1, 0, 0, 1]),
    currentLeaderEpoch: pickLeaderEpoch(dice),
  }
  const partitions = pickPartitions(dice)
  yield {
    name: 'OffsetForLeaderEpoch',
    args: { version, ...epochs, partitions },
    play: (client) =>
      client.call(OffsetForLeaderEpoch, version, {
        replicaId: -1,
        topics: [
          {
            topic: client.name(TOPIC),
            partitions: partitions.map((partition) => ({ partition, ...epochs })),
          },
        ],
      }),
  }
}

/** Mostly a few records, so that a log is left to read. */
function* pickCut(dice: Dice, partition: number): Script<bigint> {
  if (partition === NO_SUCH_PARTITION || dice.oneIn(4)) return yield* pickOffset(dice, partition)
  if (dice.oneIn(8)) return dice.pick([LATEST, EARLIEST])
  return BigInt((yield* boundsOf(partition)).start + dice.below(6))
}

function* deleteRecords(dice: Dice): Script {
  const version = dice.between(0, 2)
  const partitions: { partitionIndex: number; offset: bigint }[] = []
  for (const partitionIndex of pickPartitions(dice)) {
    partitions.push({ partitionIndex, offset: yield* pickCut(dice, partitionIndex) })
  }
  yield {
    name: 'DeleteRecords',
    args: { version, partitions },
    play: (client) =>
      client.call(DeleteRecords, version, {
        topics: [{ name: client.name(TOPIC), partitions }],
        timeoutMs: 60_000,
      }),
  }
}

function* describeProducers(dice: Dice): Script {
  const partitionIndexes = pickPartitions(dice)
  yield {
    name: 'DescribeProducers',
    args: { partitionIndexes },
    play: (client) =>
      client.call(DescribeProducers, 0, {
        topics: [{ name: client.name(TOPIC), partitionIndexes }],
      }),
  }
}

export const OFFSETS: readonly Move<Topic>[] = [
  [6, listOffsets],
  [1, offsetForLeaderEpoch],
  [1, deleteRecords],
  [2, describeProducers],
]
