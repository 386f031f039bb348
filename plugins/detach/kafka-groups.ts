// Reads Kafka's groups: which there are, their members, and what they have committed.
import {
  ConsumerGroupDescribe,
  DescribeGroups,
  ListGroups,
  OffsetFetch,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../classic/service.ts'
import { batchesOf, check } from './kafka-answers.ts'

/** It takes many groups, and still names topics. */
const OFFSET_FETCH = { minVersion: 8, maxVersion: 9 }

export interface ListedGroup {
  readonly groupId: string
  readonly type: string
  readonly isActive: boolean
}

export interface GroupMember {
  readonly groupId: string
  readonly memberId: string
  readonly client: string
}

export interface CommittedOffset {
  readonly groupId: string
  readonly topic: string
  readonly partition: number
  readonly offset: bigint
  readonly leaderEpoch: number
  readonly metadata: string
}

/** Those that the broker coordinates. It refuses while it is loading some. */
export async function groupsAt(kafka: KafkaClient, brokerId: number): Promise<ListedGroup[]> {
  const { errorCode, groups } = await kafka.call(ListGroups, {}, { brokerId })
  check(errorCode, 'list its groups', 'Describe on the cluster')
  return groups.map(({ groupId, groupType, groupState }) => ({
    groupId,
    type: groupType.toLowerCase() || 'classic',
    isActive: !/^(empty|dead)$/i.test(groupState),
  }))
}

export function isServed({ type }: ListedGroup): boolean {
  return type === 'classic' || type === 'consumer'
}

export async function membersAt(kafka: KafkaClient, brokerId: number): Promise<GroupMember[]> {
  const active = (await groupsAt(kafka, brokerId)).filter(({ isActive }) => isActive)
  const idsOf = (type: string): string[][] =>
    batchesOf(active.filter((group) => group.type === type).map(({ groupId }) => groupId))
  const answers = await Promise.all([
    ...idsOf('classic').map((groups) => kafka.call(DescribeGroups, { groups }, { brokerId })),
    ...idsOf('consumer').map((groupIds) =>
      kafka.call(ConsumerGroupDescribe, { groupIds }, { brokerId }),
    ),
  ])
  return answers.flatMap(({ groups }) =>
    groups.flatMap(({ errorCode, groupId, members }) => {
      if (errorCode !== ErrorCode.GROUP_ID_NOT_FOUND) checkGroup(errorCode, groupId)
      return members.map(({ memberId, clientId, clientHost }) => {
        return { groupId, memberId, client: `${clientId} at ${clientHost.replace(/^.*\//, '')}` }
      })
    }),
  )
}

/** With `requireStable`, Kafka refuses while a transaction has yet to decide an offset. */
export async function offsetsAt(
  kafka: KafkaClient,
  brokerId: number,
  requireStable: boolean,
): Promise<CommittedOffset[]> {
  const offsets: CommittedOffset[] = []
  for (const batch of batchesOf((await groupsAt(kafka, brokerId)).filter(isServed))) {
    const request = {
      groups: batch.map(({ groupId }) => ({ groupId, topics: null })),
      requireStable,
    }
    const { groups } = await kafka.call(OffsetFetch, request, { brokerId, ...OFFSET_FETCH })
    for (const { errorCode, groupId, topics } of groups) {
      checkGroup(errorCode, groupId)
      for (const { name: topic, partitions } of topics) {
        for (const one of partitions) {
          checkGroup(one.errorCode, groupId)
          if (one.committedOffset < 0n) continue
          offsets.push({
            groupId,
            topic,
            partition: one.partitionIndex,
            offset: one.committedOffset,
            leaderEpoch: one.committedLeaderEpoch,
            metadata: one.metadata ?? '',
          })
        }
      }
    }
  }
  return offsets
}

function checkGroup(errorCode: number, groupId: string): void {
  check(errorCode, `describe the group ${groupId}`, `Describe on every group, such as ${groupId}`)
}
