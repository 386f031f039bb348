// Asks Kafka what each of a topic's partitions holds: its offsets, its size and its first batches.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { Fetch, ListOffsets } from '../../../schemas/kafka/codec.ts'
import { errorName } from '../../../schemas/kafka/error-codes.ts'
import { Denial, type KafkaClient, replicasAt } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import { type Led, type Mirror, partitionsByLeader } from '../../mirror/service.ts'
import { lacking, Unknown } from './finding.ts'

export const DAY_MS = 86_400_000
const SAMPLE_BYTES = 2 * 2 ** 20
const PARTITION_SAMPLE_BYTES = 64 * 1024
const CONSUMER = -1

export interface PartitionFacts {
  readonly partition: number
  readonly start: bigint
  readonly end: bigint
  /** The first record with a timestamp in the last day. */
  readonly recent: { readonly offset: bigint; readonly timestampMs: number } | undefined
  /** The first batches, of which the last may be cut short. */
  readonly sample: Buffer
  /** On the leader's disk. */
  readonly diskBytes: number | Unknown
}

export async function partitionFacts(
  kafka: KafkaClient,
  mirror: Mirror,
  layout: UpstreamTopic,
): Promise<PartitionFacts[]> {
  const starts = await mirror.kafkaOffsets(layout, 'start')
  const ends = await mirror.kafkaOffsets(layout, 'committed')
  const asked = partitionsByLeader(layout).map(async ([brokerId, led]) => {
    const leader = { kafka, layout, brokerId, led }
    const [recents, samples, sizes] = await Promise.all([
      firstSince(leader, Date.now() - DAY_MS),
      samplesAt(leader, starts),
      sizesAt(leader),
    ])
    return led.map(({ partition }) => ({
      partition,
      start: starts[partition] ?? 0n,
      end: ends[partition] ?? 0n,
      recent: recents.get(partition),
      sample: samples.get(partition) ?? Buffer.alloc(0),
      diskBytes: sizes instanceof Unknown ? sizes : (sizes.get(partition) ?? 0),
    }))
  })
  return (await Promise.all(asked)).flat().sort((a, b) => a.partition - b.partition)
}

interface Leader {
  readonly kafka: KafkaClient
  readonly layout: UpstreamTopic
  readonly brokerId: number
  readonly led: readonly Led[]
}

async function firstSince(
  { kafka, layout, brokerId, led }: Leader,
  sinceMs: number,
): Promise<Map<number, PartitionFacts['recent']>> {
  const timestamp = BigInt(sinceMs)
  const partitions = led.map(({ partition }) => ({ partitionIndex: partition, timestamp }))
  const request = { replicaId: CONSUMER, topics: [{ name: layout.name, partitions }] }
  const { topics } = await kafka.call(ListOffsets, request, { brokerId, maxVersion: 7 })
  const answers = topics.flatMap((topic) => topic.partitions)
  const errorCode = answers.find((answer) => answer.errorCode)?.errorCode
  if (errorCode) throw new IcebridgeError('unavailable', `Kafka answered ${errorName(errorCode)}.`)
  return new Map(
    answers
      .filter(({ offset }) => offset >= 0n)
      .map((one) => [
        one.partitionIndex,
        { offset: one.offset, timestampMs: Number(one.timestamp) },
      ]),
  )
}

/** A partition that fails, or whose first batch does not fit, gives no sample. */
async function samplesAt(
  { kafka, layout, brokerId, led }: Leader,
  starts: readonly bigint[],
): Promise<Map<number, Buffer | null>> {
  const partitionMaxBytes = Math.min(PARTITION_SAMPLE_BYTES, Math.ceil(SAMPLE_BYTES / led.length))
  const partitions = led.map(({ partition }) => {
    return { partition, fetchOffset: starts[partition] ?? 0n, partitionMaxBytes }
  })
  const topics = [{ topic: layout.name, topicId: layout.id, partitions }]
  const request = { maxWaitMs: 0, minBytes: 1, maxBytes: SAMPLE_BYTES, topics }
  const { responses } = await kafka.call(Fetch, request, { brokerId, maxVersion: 13 })
  const answers = responses.flatMap((topic) => topic.partitions)
  return new Map(
    answers.map(({ partitionIndex, records }) => [
      partitionIndex,
      Buffer.isBuffer(records) ? records : null,
    ]),
  )
}

async function sizesAt(leader: Leader): Promise<Map<number, number> | Unknown> {
  const { kafka, layout, brokerId, led } = leader
  const topics = [{ topic: layout.name, partitions: led.map(({ partition }) => partition) }]
  try {
    const replicas = await replicasAt(kafka, brokerId, topics)
    return new Map(replicas.map(({ partition, sizeBytes }) => [partition, sizeBytes]))
  } catch (error) {
    if (error instanceof Denial) return lacking(error.right)
    throw error
  }
}
