// Asks who leads the marker partitions, and checks that their topic is the one on record.
import { Metadata, type MetadataResponse } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { TopicPartition } from '../gateway/service.ts'
import type { Topic } from '../topics/service.ts'
import { markerTopicOf } from './names.ts'
import { markersLost, refusal } from './troubles.ts'

/** The marker partition of a diskless one. Without a leader, `leader` is -1. */
export interface Source extends TopicPartition {
  readonly leader: number
  readonly leaderEpoch: number
}

export type Descriptions = ReadonlyMap<string | null, MetadataResponse['topics'][number]>

export async function describeMarkerTopics(
  kafka: KafkaClient,
  topics: readonly Topic[],
  broker: { readonly brokerId?: number } = {},
): Promise<Descriptions> {
  const names = [...new Set(topics.map(markerTopicOf))]
  const request = { topics: names.map((name) => ({ name })), allowAutoTopicCreation: false }
  const response = await kafka.call(Metadata, request, { ...broker, minVersion: 10 })
  return new Map(response.topics.map((topic) => [topic.name, topic]))
}

/** By partition number. */
export function layoutIn(descriptions: Descriptions, topic: Topic): Source[] {
  const name = markerTopicOf(topic)
  const described = descriptions.get(name)
  if (!described || described.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
    throw markersLost(topic, 'is gone')
  }
  if (described.errorCode) throw refusal(`describe ${name}`, described.errorCode)
  if (described.topicId !== topic.marks?.markerTopicId) {
    throw markersLost(topic, 'was deleted and made again')
  }
  return described.partitions
    .toSorted((left, right) => left.partitionIndex - right.partitionIndex)
    .map(({ partitionIndex: partition, leaderId: leader, leaderEpoch }) => {
      return { topic, partition, leader, leaderEpoch }
    })
}

export function leaderless({ topic, partition }: TopicPartition): Error {
  const action = `serve partition ${partition} of ${markerTopicOf(topic)}`
  return refusal(action, ErrorCode.LEADER_NOT_AVAILABLE)
}
