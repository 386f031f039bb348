// Follows the partitions that one broker leads: fetches the next batches while storing the last.
import type { Lease } from '../../runtime/plugin.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { Fetch, type FetchResponsePartitionData } from '../../schemas/kafka/codec.ts'
import { errorName } from '../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { Copy, Log } from '../diskless/service.ts'
import type { OffsetMap } from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'
import { type CleanerWatch, MissedCleaning, type Sighting } from './cleaner-watch.ts'
import type { Pace } from './pace.ts'
import type { Led } from './service.ts'
import { take } from './take.ts'

/** With the one being stored, a follower holds two fetches of at most this, or of one batch. */
const FETCH_BYTES = 8 * 2 ** 20
/** A full fetch is shared by this many, if there are as many. */
const PARTITIONS_PER_FETCH = 4
const WAIT_MS = 500

export interface Position extends Led {
  highWatermark: bigint
  logStart: bigint
}

export interface Following {
  readonly kafka: KafkaClient
  readonly log: Log
  readonly offsets: OffsetMap
  readonly lease: Lease
  readonly pace: Pace
  readonly watch: CleanerWatch
  /** The topic with its route of the moment. */
  topic(): Topic
  /** Called after each round that went well. */
  healthy(): void
}

interface Round {
  readonly copies: Copy[]
  readonly trims: { partition: number; logStart: bigint }[]
  readonly sightings: Sighting[]
  problem?: IcebridgeError
}

interface Answers {
  readonly askedMs: number
  readonly partitions: readonly FetchResponsePartitionData[]
}

/** Runs until the signal aborts or something fails, and leaves no write under way. */
export async function follow(
  following: Following,
  brokerId: number,
  positions: Position[],
  signal: AbortSignal,
): Promise<void> {
  const { pace } = following
  let storing: Promise<void> = Promise.resolve()
  try {
    while (!signal.aborted) {
      const fetching = pace.turn(signal).then(() => fetchFrom(following, brokerId, positions))
      const [answers] = await Promise.all([fetching, storing])
      const round = advance(following, positions, answers)
      pace.spend(round.copies.reduce((sum, { batches }) => sum + batches.length, 0))
      storing = store(following, round)
      if (round.problem) throw round.problem
      // Kafka fills a response in order, so take turns at being first.
      positions.push(...positions.splice(0, Math.max(1, round.copies.length)))
    }
  } finally {
    await storing
  }
}

async function fetchFrom(
  following: Following,
  brokerId: number,
  positions: readonly Position[],
): Promise<Answers> {
  const askedMs = Date.now()
  const { name, id } = following.topic()
  const partitions = positions.map(({ partition, leaderEpoch, highWatermark }) => ({
    partition,
    currentLeaderEpoch: leaderEpoch,
    fetchOffset: highWatermark,
    partitionMaxBytes: Math.floor(FETCH_BYTES / Math.min(positions.length, PARTITIONS_PER_FETCH)),
  }))
  const topics = [{ topic: name, topicId: id, partitions }]
  const maxBytes = following.pace.fetchBytes(FETCH_BYTES)
  const request = { maxWaitMs: WAIT_MS, minBytes: 1, maxBytes, topics }
  const response = await following.kafka.call(Fetch, request, { brokerId, maxVersion: 13 })
  if (response.errorCode) {
    const message = `Broker ${brokerId} refused a fetch: ${errorName(response.errorCode)}.`
    throw new IcebridgeError('unavailable', message)
  }
  return { askedMs, partitions: response.responses.flatMap((topic) => topic.partitions) }
}

/** Moves the positions past what the answers hold, and says what to store for that. */
function advance(
  following: Following,
  positions: readonly Position[],
  { askedMs, partitions }: Answers,
): Round {
  const topic = following.topic()
  const round: Round = { copies: [], trims: [], sightings: [] }
  const byPartition = new Map(partitions.map((answer) => [answer.partitionIndex, answer]))
  for (const position of positions) {
    const { partition } = position
    const answer = byPartition.get(partition)
    if (answer === undefined) continue
    if (answer.errorCode) {
      const message = `Kafka answered ${errorName(answer.errorCode)} for partition ${partition}.`
      round.problem ??= new IcebridgeError('unavailable', message)
      continue
    }
    const records = Buffer.isBuffer(answer.records) ? answer.records : Buffer.alloc(0)
    const from = position.highWatermark
    const { batches, next, hasHoles, refusal } = take(records, from)
    if (hasHoles && from > 0n && following.watch.isLate(partition, Date.now())) {
      round.problem = new MissedCleaning(partition)
      break
    }
    round.sightings.push({ partition, askedMs, from, to: next, kafkaEnd: answer.highWatermark })
    if (refusal) {
      const message = `The batch at offset ${next} of partition ${partition} ${refusal}.`
      round.problem = new IcebridgeError('invalid', message)
    }
    if (next > from) {
      round.copies.push({ topic, partition, from, batches, to: next })
      position.highWatermark = next
    }
    const logStart = answer.logStartOffset < next ? answer.logStartOffset : next
    if (logStart > position.logStart) {
      round.trims.push({ partition, logStart })
      position.logStart = logStart
    }
  }
  return round
}

async function store(following: Following, round: Round): Promise<void> {
  const { copies, trims, sightings, problem } = round
  if (copies.length > 0) await following.log.copy(copies, following.lease)
  for (const { partition, logStart } of trims) {
    await following.offsets.trim({ topicId: following.topic().id, partition }, logStart)
  }
  await following.watch.stored(sightings)
  if (!problem) following.healthy()
}
