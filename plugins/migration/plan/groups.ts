// Asks Kafka which groups are reading a topic, and what they have committed.
import {
  ConsumerGroupDescribe,
  DescribeGroups,
  ShareGroupDescribe,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { WireReader } from '../../../schemas/kafka/wire-reader.ts'
import { committedAt, groupsAt, type KafkaClient, type ListedGroup } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'

export interface Member {
  readonly groupId: string
  readonly coordinator: number
  readonly memberId: string
  readonly client: string
  /** It stays in its group after it has stopped, often for minutes. */
  readonly isStatic: boolean
  /** Its share of the topic. */
  readonly partitions: readonly number[]
}

export interface Readers {
  readonly members: readonly Member[]
  readonly shareGroups: readonly string[]
  /** Groups that the worker may list, but not describe. */
  readonly denied: readonly string[]
}

export async function readersOf(
  kafka: KafkaClient,
  brokerIds: readonly number[],
  layout: UpstreamTopic,
): Promise<Readers> {
  const all = await Promise.all(brokerIds.map((brokerId) => readersAt(kafka, brokerId, layout)))
  return {
    members: all.flatMap(({ members }) => members),
    shareGroups: all.flatMap(({ shareGroups }) => shareGroups),
    denied: all.flatMap(({ denied }) => denied),
  }
}

async function readersAt(
  kafka: KafkaClient,
  brokerId: number,
  { name, id }: UpstreamTopic,
): Promise<Readers> {
  const listed = await groupsAt(kafka, brokerId)
  async function describe<G>(
    type: string,
    ask: (groupIds: string[]) => Promise<{ groups: G[] }>,
  ): Promise<G[]> {
    const ids = listed.filter((one) => activeTypeOf(one) === type).map((one) => one.groupId)
    return ids.length === 0 ? [] : (await ask(ids)).groups
  }
  const [classic, modern, shared] = await Promise.all([
    describe('classic', (groups) => kafka.call(DescribeGroups, { groups }, { brokerId })),
    describe('consumer', (groupIds) =>
      kafka.call(ConsumerGroupDescribe, { groupIds }, { brokerId })),
    describe('share', (groupIds) => kafka.call(ShareGroupDescribe, { groupIds }, { brokerId })),
  ])
  const assigned = [
    ...classic.flatMap(({ groupId, members }) =>
      members.map((member) => ({
        ...member,
        groupId,
        instanceId: member.groupInstanceId,
        partitions: assignedIn(member.memberAssignment, name),
      })),
    ),
    ...modern.flatMap(({ groupId, members }) =>
      members.map((member) => ({
        ...member,
        groupId,
        partitions:
          member.assignment.topicPartitions.find(({ topicId }) => topicId === id)?.partitions ?? [],
      })),
    ),
  ]
  return {
    members: assigned
      .filter(({ partitions }) => partitions.length > 0)
      .map(({ groupId, memberId, clientId, clientHost, instanceId, partitions }) => ({
        groupId,
        coordinator: brokerId,
        memberId,
        client: `${clientId} at ${clientHost.replace(/^.*\//, '')}`,
        isStatic: instanceId !== null,
        partitions,
      })),
    shareGroups: shared
      .filter(({ members }) => members.some((one) => one.subscribedTopicNames.includes(name)))
      .map(({ groupId }) => groupId),
    denied: [...classic, ...modern, ...shared]
      .filter(({ errorCode }) => errorCode === ErrorCode.GROUP_AUTHORIZATION_FAILED)
      .map(({ groupId }) => groupId),
  }
}

/** Connect's workers and others form classic groups too, with assignments of their own kind. */
function activeTypeOf({ type, protocolType, isActive }: ListedGroup): string | undefined {
  if (!isActive) return undefined
  return type === 'classic' && protocolType !== 'consumer' ? undefined : type
}

/** The topic's partitions in a classic assignment. A client wrote it, so it may be anything. */
export function assignedIn(assignment: Buffer, topic: string): number[] {
  try {
    const reader = new WireReader(assignment, assignment.length)
    reader.int16()
    for (let topics = reader.int32(); topics > 0; topics--) {
      const name = reader.text(reader.int16(), 'utf8')
      const partitions: number[] = []
      for (let left = reader.int32(); left > 0; left--) partitions.push(reader.int32())
      if (name === topic) return partitions
    }
  } catch {
    // It is empty while the group rebalances.
  }
  return []
}

/** The committed offsets of a member's partitions, as text that can be compared. */
export async function commitsOf(kafka: KafkaClient, name: string, member: Member): Promise<string> {
  const topic = { name, partitionIndexes: [...member.partitions] }
  const question = { groupIds: [member.groupId], topic, requireStable: false }
  return (await committedAt(kafka, member.coordinator, question))
    .map(({ partition, offset }) => `${partition}@${offset}`)
    .sort()
    .join()
}
