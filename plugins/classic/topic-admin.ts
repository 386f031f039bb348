// Creates, describes and deletes topics, and reads and changes their settings.

import { IcebridgeError } from '../../schemas/errors.ts'
import {
  CreateTopics,
  DeleteTopics,
  DescribeConfigs,
  type DescribeConfigsResponseDescribeConfigsSynonym,
  IncrementalAlterConfigs,
  Metadata,
} from '../../schemas/kafka/codec.ts'
import { ConfigResource, ConfigSource } from '../../schemas/kafka/configs.ts'
import { ErrorCode, errorName } from '../../schemas/kafka/error-codes.ts'
import type { TopicConfigs, UpstreamTopic, WantedTopic } from '../gateway/service.ts'
import { METADATA_WITH_TOPIC_IDS } from './handshake.ts'
import type { KafkaClient } from './service.ts'

const SET = 0
const DELETE = 1
const CLUSTER_DEFAULT = -1
const CHANGE_TIMEOUT_MS = 10_000
/** Any other error, a denial above all, must not pass for a topic that was deleted. */
const ABSENT: readonly number[] = [
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.INVALID_TOPIC_EXCEPTION,
]
const REFUSED_VALUE: readonly number[] = [
  ErrorCode.INVALID_CONFIG,
  ErrorCode.INVALID_PARTITIONS,
  ErrorCode.INVALID_REQUEST,
  ErrorCode.INVALID_TOPIC_EXCEPTION,
  ErrorCode.TOPIC_DELETION_DISABLED,
  ErrorCode.POLICY_VIOLATION,
  ErrorCode.TOPIC_AUTHORIZATION_FAILED,
]

export async function createTopic(
  client: KafkaClient,
  { name, partitions, settings }: WantedTopic,
  validateOnly = false,
): Promise<void> {
  const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value }))
  const wanted = { name, numPartitions: partitions, replicationFactor: CLUSTER_DEFAULT, configs }
  const request = { topics: [wanted], validateOnly, timeoutMs: CHANGE_TIMEOUT_MS }
  const [result] = (await client.call(CreateTopics, request)).topics
  if (result?.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS) {
    throw new IcebridgeError('conflict', `Kafka already has a topic named ${name}.`)
  }
  checked(result, `create the topic ${name}`)
}

export async function deleteTopic(client: KafkaClient, topicId: string): Promise<void> {
  const request = { topics: [{ name: null, topicId }], timeoutMs: CHANGE_TIMEOUT_MS }
  const [result] = (await client.call(DeleteTopics, request, { minVersion: 6 })).responses
  if (result?.errorCode === ErrorCode.UNKNOWN_TOPIC_ID) return
  checked(result, `delete the topic ${result?.name ?? topicId}`)
}

export async function describeTopics(
  client: KafkaClient,
  names?: readonly string[],
): Promise<UpstreamTopic[]> {
  const { topics } = await client.call(
    Metadata,
    { topics: names?.map((name) => ({ name })) ?? null, allowAutoTopicCreation: false },
    { minVersion: METADATA_WITH_TOPIC_IDS },
  )
  return topics
    .filter(({ errorCode }) => !ABSENT.includes(errorCode))
    .map((topic) => {
      const name = topic.name ?? ''
      checked({ errorCode: topic.errorCode, errorMessage: null }, `describe the topic ${name}`)
      const partitions = topic.partitions
        .sort((left, right) => left.partitionIndex - right.partitionIndex)
        .map(({ leaderId, leaderEpoch }) => ({ leader: leaderId, leaderEpoch }))
      const replicas = topic.partitions[0]?.replicaNodes.length
      return { id: topic.topicId, name, internal: topic.isInternal, partitions, replicas }
    })
}

export async function describeConfigs(client: KafkaClient, topic: string): Promise<TopicConfigs> {
  const { results } = await client.call(DescribeConfigs, {
    resources: [
      { resourceType: ConfigResource.TOPIC, resourceName: topic, configurationKeys: null },
    ],
    includeSynonyms: true,
  })
  const { configs } = checked(results[0], `read the settings of ${topic}`)
  const settings: Record<string, string> = {}
  const defaults: Record<string, string> = {}
  for (const { name, value, configSource, synonyms } of configs) {
    const isOwn = configSource === ConfigSource.TOPIC
    if (isOwn && value !== null) settings[name] = value
    const fallback = isOwn ? inheritedValue(synonyms) : value
    if (fallback !== null) defaults[name] = fallback
  }
  return { settings, defaults }
}

export async function alterConfigs(
  client: KafkaClient,
  topic: string,
  changes: Readonly<Record<string, string | null>>,
): Promise<void> {
  const configs = Object.entries(changes).map(([name, value]) => ({
    name,
    value,
    configOperation: value === null ? DELETE : SET,
  }))
  const { responses } = await client.call(IncrementalAlterConfigs, {
    resources: [{ resourceType: ConfigResource.TOPIC, resourceName: topic, configs }],
  })
  checked(responses[0], `change the settings of ${topic}`)
}

/**
 * What a topic would get without its own setting. A broker may state a time in larger units, and
 * Kafka may then list no synonym, so that the value is unknown until the topic's is removed.
 */
function inheritedValue(
  synonyms: readonly DescribeConfigsResponseDescribeConfigsSynonym[],
): string | null {
  const synonym = synonyms.find(
    ({ source, value }) => source !== ConfigSource.TOPIC && value !== null,
  )
  if (synonym?.value == null) return null
  const unitMs = synonym.name.endsWith('.hours') ? 3_600_000 : 60_000
  if (!/\.(hours|minutes)$/.test(synonym.name)) return synonym.value
  return String(Math.max(Number(synonym.value) * unitMs, -1))
}

function checked<T extends { errorCode: number; errorMessage: string | null }>(
  result: T | undefined,
  action: string,
): T {
  if (result?.errorCode === ErrorCode.NONE) return result
  const errorCode = result?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR
  const reason = result?.errorMessage ? `: ${result.errorMessage}` : '.'
  const isDenied = errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED
  const detail = isDenied ? ". Give the worker's principal the ACLs in docs/security.md." : reason
  throw new IcebridgeError(
    REFUSED_VALUE.includes(errorCode) ? 'invalid' : 'unavailable',
    `Kafka would not ${action} (${errorName(errorCode)})${detail}`,
  )
}
