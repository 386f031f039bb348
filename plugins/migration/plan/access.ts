// Asks Kafka what the worker may do, and which ACLs and quotas would change their meaning.
import { IcebridgeError } from '../../../schemas/errors.ts'
import {
  DescribeAcls,
  DescribeClientQuotas,
  DescribeCluster,
  Metadata,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode, errorName } from '../../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../../classic/service.ts'
import { lacking, type Unknown } from './finding.ts'

/** Kafka's codes, which are also the bits of its authorized operations. */
const OPERATIONS = { Read: 3, Write: 4, Describe: 8, DescribeConfigs: 10, AlterConfigs: 11 }
const NOT_TOLD = -(2 ** 31)
const ANY = 1
const TOPIC_RESOURCE = 2
/** The pattern type that finds literal, prefixed and wildcard ACLs for a name. */
const MATCH = 2

export type Operation = keyof typeof OPERATIONS

export interface Access {
  /** The operations on the topic that the worker's principal lacks. */
  readonly lacks: readonly Operation[]
  readonly replicas: number
}

export interface Quota {
  readonly key: string
  readonly entity: string
}

function lackedIn(operations: number): Operation[] {
  const all = Object.keys(OPERATIONS) as Operation[]
  if (operations === NOT_TOLD) return []
  return all.filter((operation) => (operations & (1 << OPERATIONS[operation])) === 0)
}

export async function accessTo(kafka: KafkaClient, name: string): Promise<Access> {
  const { topics } = await kafka.call(Metadata, {
    topics: [{ name }],
    allowAutoTopicCreation: false,
    includeTopicAuthorizedOperations: true,
  })
  const [topic] = topics
  if (topic?.errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED) {
    return { lacks: ['Describe', 'Read'], replicas: 1 }
  }
  const counts = topic?.partitions.map(({ replicaNodes }) => replicaNodes.length) ?? []
  return {
    lacks: topic?.errorCode === ErrorCode.NONE ? lackedIn(topic.topicAuthorizedOperations) : [],
    replicas: counts.reduce((most, count) => Math.max(most, count), 1),
  }
}

/** Without Describe on the cluster, Kafka silently lists only the groups that one may describe. */
export async function seesAllGroups(kafka: KafkaClient): Promise<boolean> {
  const answer = await kafka.call(DescribeCluster, { includeClusterAuthorizedOperations: true })
  return !lackedIn(answer.clusterAuthorizedOperations).includes('Describe')
}

/** The topic's ACLs that name a host, each as `PRINCIPAL from HOST`. */
export async function hostAclsOf(kafka: KafkaClient, name: string): Promise<string[] | Unknown> {
  const { errorCode, resources } = await kafka.call(DescribeAcls, {
    resourceTypeFilter: TOPIC_RESOURCE,
    resourceNameFilter: name,
    patternTypeFilter: MATCH,
    principalFilter: null,
    hostFilter: null,
    operation: ANY,
    permissionType: ANY,
  })
  if (errorCode === ErrorCode.SECURITY_DISABLED) return []
  if (errorCode) return deniedOrFailed(errorCode, 'Describe')
  return resources
    .flatMap(({ acls }) => acls)
    .filter(({ host }) => host !== '*')
    .map(({ principal, host }) => `${principal} from ${host}`)
}

export async function quotasOf(kafka: KafkaClient): Promise<Quota[] | Unknown> {
  const ofAddresses = [{ entityType: 'ip', matchType: MATCH, match: null }]
  // A filter that names nothing finds users and client ids, and on some brokers no addresses.
  const answers = await Promise.all(
    [[], ofAddresses].map((components) => kafka.call(DescribeClientQuotas, { components })),
  )
  const errorCode = answers.find((answer) => answer.errorCode)?.errorCode
  if (errorCode) return deniedOrFailed(errorCode, 'DescribeConfigs')
  return answers
    .flatMap(({ entries }) => entries ?? [])
    .flatMap(({ entity, values }) => {
      const parts = entity.map((part) => `${part.entityType} ${part.entityName ?? '(default)'}`)
      return values.map(({ key }) => ({ key, entity: parts.join(' with ') }))
    })
}

function deniedOrFailed(errorCode: number, operation: Operation): Unknown {
  if (errorCode === ErrorCode.CLUSTER_AUTHORIZATION_FAILED) {
    return lacking(`${operation} on the cluster`)
  }
  throw new IcebridgeError('unavailable', `Kafka answered ${errorName(errorCode)}.`)
}
