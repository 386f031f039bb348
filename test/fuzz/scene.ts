// A topic, two groups and a transaction on a standalone worker, and the field values that name them.
import { expect } from 'vitest'
import {
  ConsumerGroupHeartbeat,
  InitProducerId,
  JoinGroup,
  OffsetCommit,
  SyncGroup,
} from '../../schemas/kafka/codec.ts'
import { ConfigResource } from '../../schemas/kafka/configs.ts'
import { batchOf, only, type Wire } from '../interop/gateway/wire.ts'

/** By a field's name, or by `API.field` where a name has several meanings. */
export type Scene = Readonly<Record<string, unknown>>

/** With no super user, requests about ACLs would be refused unread. */
export const SCENE_SETTINGS = {
  'group.initial.rebalance.delay.ms': 0,
  'super.users': 'User:ANONYMOUS',
}

const TIMEOUT_MS = 600_000
/** Large, so that an answer which repeats them stands out. */
const METADATA = Buffer.alloc(4096, 'm')

const each = (names: string, value: unknown): Scene =>
  Object.fromEntries(names.split(' ').map((name) => [name, value]))

async function classicGroup(wire: Wire, groupId: string, topic: string): Promise<Scene> {
  const terms = {
    protocolType: 'consumer',
    sessionTimeoutMs: TIMEOUT_MS,
    rebalanceTimeoutMs: TIMEOUT_MS,
  }
  const protocols = [{ name: 'range', metadata: METADATA }]
  const { memberId, generationId } = await wire.call(JoinGroup, 3, { groupId, ...terms, protocols })
  const member = { groupId, memberId, generationId, generationIdOrMemberEpoch: generationId }
  await wire.call(SyncGroup, 3, { ...member, assignments: [{ memberId, assignment: METADATA }] })
  const partitions = [{ committedOffset: 1n, committedMetadata: METADATA.toString() }]
  const commit = { ...member, topics: [{ name: topic, partitions }] }
  const { topics } = await wire.call(OffsetCommit, 8, commit)
  expect(only(only(topics).partitions).errorCode).toBe(0)
  const ids = each('groups groupsNames key coordinatorKeys', groupId)
  return { ...terms, ...member, ...ids, protocolName: 'range', 'JoinGroup.name': 'range' }
}

async function consumerGroup(wire: Wire, groupId: string, topic: string): Promise<Scene> {
  const { errorCode, memberEpoch } = await wire.call(ConsumerGroupHeartbeat, 1, {
    groupId,
    memberId: 'member',
    rackId: METADATA.toString('utf8', 0, 200),
    rebalanceTimeoutMs: TIMEOUT_MS,
    subscribedTopicNames: [topic, ...Array.from({ length: 20 }, (_, at) => 'x'.repeat(200 + at))],
    topicPartitions: [],
  })
  expect(errorCode).toBe(0)
  return {
    ...each('groupIds ConsumerGroupHeartbeat.groupId', groupId),
    'ConsumerGroupHeartbeat.memberId': 'member',
    'ConsumerGroupHeartbeat.memberEpoch': memberEpoch,
  }
}

async function transaction(wire: Wire, transactionalId: string): Promise<Scene> {
  const request = { transactionalId, transactionTimeoutMs: TIMEOUT_MS }
  const { errorCode, producerId, producerEpoch } = await wire.call(InitProducerId, 4, request)
  expect(errorCode).toBe(0)
  return {
    ...request,
    ...each('transactionalIds v3AndBelowTransactionalId', transactionalId),
    ...each('producerId v3AndBelowProducerId', producerId),
    ...each('producerEpoch v3AndBelowProducerEpoch', producerEpoch),
    'Produce.transactionalId': null,
  }
}

export async function setScene(wire: Wire, name: string): Promise<Scene> {
  const topicId = await wire.create(name)
  const records = batchOf('{"id":1}')
  expect((await wire.produce(name, records)).errorCode).toBe(0)
  return {
    ...each('name topic topicName topicNames resourceName subscribedTopicNames', name),
    ...each('maxBytes partitionMaxBytes timeoutMs', 2 ** 20),
    ...each('replicationFactor mechanism', 1),
    ...each('CreateTopics.name Metadata.name', `${name}-new`),
    ...each('AlterConfigs.name IncrementalAlterConfigs.name configurationKeys', 'retention.ms'),
    ...each('operation permissionType patternType resourcePatternType', 3),
    ...each('clientSoftwareName clientSoftwareVersion', 'fuzz'),
    ...each('includeSynonyms includeDocumentation requireStable', true),
    ...(await classicGroup(wire, `${name}-classic`, name)),
    ...(await consumerGroup(wire, `${name}-consumer`, name)),
    ...(await transaction(wire, `${name}-writer`)),
    topicId,
    records,
    acks: -1,
    numPartitions: 10,
    count: 2,
    value: '86400000',
    resourceType: ConfigResource.TOPIC,
    'DescribeConfigs.configurationKeys': null,
    principal: 'User:a',
    host: '*',
    iterations: 4096,
    ...each('salt saltedPassword', METADATA.subarray(0, 32)),
  }
}
