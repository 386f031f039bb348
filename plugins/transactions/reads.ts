// Reads the marker partitions that one broker leads: their ends, and their markers.
import { groupBy } from '../../schemas/group-by.ts'
import { hasValidCrc, readBatchHeader, splitBatches } from '../../schemas/kafka/batch.ts'
import { Fetch, type FetchResponsePartitionData, ListOffsets } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { readMarker } from '../../schemas/kafka/marker.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { TopicPartition } from '../gateway/service.ts'
import type { SourceMarker, Stretch } from './backlog.ts'
import type { Source } from './layouts.ts'
import { markerTopicOf } from './names.ts'
import { markersLost, refusal } from './troubles.ts'

const LATEST = -1n
const CONSUMER = -1
const PARTITION_BYTES = 64 * 1024
const FETCH_BYTES = 4 * 2 ** 20
/** It names topics by id, so that one that was made again cannot answer. */
const FETCH_VERSION = 13

export interface Reading extends Source {
  readonly from: bigint
}

export type Fetched = Pick<FetchResponsePartitionData, 'errorCode' | 'records'>

/** A new leader's high watermark may lag. A fetch would report it, whereas ListOffsets refuses. */
export async function highWatermarks(
  kafka: KafkaClient,
  brokerId: number,
  sources: readonly Source[],
): Promise<bigint[]> {
  const topics = [...groupBy(sources, ({ topic }) => markerTopicOf(topic))].map(([name, led]) => ({
    name,
    partitions: led.map(({ partition: partitionIndex, leaderEpoch: currentLeaderEpoch }) => {
      return { partitionIndex, currentLeaderEpoch, timestamp: LATEST }
    }),
  }))
  const options = { brokerId, minVersion: 5, maxVersion: 7 }
  const response = await kafka.call(ListOffsets, { replicaId: CONSUMER, topics }, options)
  const answers = byPartition(response.topics, ({ name }) => name)
  return sources.map(({ topic, partition }) => {
    const name = markerTopicOf(topic)
    const answer = answers.get(`${name}/${partition}`)
    if (answer?.errorCode === ErrorCode.NONE) return answer.offset
    throw refusal(`read ${name}`, answer?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR)
  })
}

export async function fetchMarkers(
  kafka: KafkaClient,
  brokerId: number,
  readings: readonly Reading[],
  maxWaitMs: number,
): Promise<Fetched[]> {
  const idOf = ({ topic }: Reading): string => topic.marks?.markerTopicId ?? ''
  const topics = [...groupBy(readings, idOf)].map(([topicId, led]) => ({
    topicId,
    partitions: led.map(({ partition, leaderEpoch: currentLeaderEpoch, from: fetchOffset }) => {
      return { partition, currentLeaderEpoch, fetchOffset, partitionMaxBytes: PARTITION_BYTES }
    }),
  }))
  const request = { maxWaitMs, minBytes: 1, maxBytes: FETCH_BYTES, topics }
  const options = { brokerId, minVersion: FETCH_VERSION, maxVersion: FETCH_VERSION }
  const { errorCode, responses } = await kafka.call(Fetch, request, options)
  if (errorCode) throw refusal('serve markers', errorCode)
  const answers = byPartition(responses, ({ topicId }) => topicId)
  return readings.map(
    (one) => answers.get(`${idOf(one)}/${one.partition}`) ?? { errorCode, records: null },
  )
}

/** Throws at any sign of a missing marker, since the next one would decide in its place. */
export function stretchIn(
  { errorCode, records }: Fetched,
  { topic, partition, from }: TopicPartition & Pick<Reading, 'from'>,
): Stretch {
  const markers: SourceMarker[] = []
  let to = from
  const lost = (): Error => markersLost(topic, `lacks offset ${to} of partition ${partition}`)
  if (errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) throw lost()
  if (errorCode) throw refusal(`read ${markerTopicOf(topic)}`, errorCode)
  for (const batch of Buffer.isBuffer(records) ? splitBatches(records) : []) {
    const { baseOffset, lastOffset, isControl } = readBatchHeader(batch)
    if (lastOffset < to) continue
    if (baseOffset > to || !hasValidCrc(batch)) throw lost()
    // Records that somebody produced there mean nothing.
    if (isControl) {
      const marker = readMarker(batch)
      if (marker === undefined) throw lost()
      markers.push({ ...marker, sourceOffset: baseOffset })
    }
    to = lastOffset + 1n
  }
  return { from, to, markers }
}

function byPartition<T extends { partitions: { partitionIndex: number }[] }>(
  topics: readonly T[],
  keyOf: (topic: T) => string,
): Map<string, T['partitions'][number]> {
  return new Map(
    topics.flatMap((topic) =>
      topic.partitions.map((one) => [`${keyOf(topic)}/${one.partitionIndex}`, one] as const),
    ),
  )
}
