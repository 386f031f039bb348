// Asks a coordinator in Kafka which groups it has, and what they have committed.
import { ListGroups, OffsetFetch } from '../../schemas/kafka/codec.ts'
import { batchesOf, check } from './answers.ts'
import type { KafkaClient } from './service.ts'

/** It takes many groups, and still names topics. */
const OFFSET_FETCH = { minVersion: 8, maxVersion: 9 }

export interface ListedGroup {
  readonly groupId: string
  readonly type: string
  /** Of a classic group: `consumer`, or that of another kind of member, such as `connect`. */
  readonly protocolType: string
  readonly isActive: boolean
}

export interface OffsetQuestion {
  readonly groupIds: readonly string[]
  /** Every topic, if absent. */
  readonly topic?: { readonly name: string; readonly partitionIndexes: number[] } | undefined
  /** Kafka then refuses while a transaction has yet to decide an offset. */
  readonly requireStable: boolean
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
  return groups.map(({ groupId, groupType, protocolType, groupState }) => ({
    groupId,
    protocolType,
    type: groupType.toLowerCase() || 'classic',
    isActive: !/^(empty|dead)$/i.test(groupState),
  }))
}

/** A refusal is thrown, unless `onRefusal` takes it: then the other groups are still read. */
export async function committedAt(
  kafka: KafkaClient,
  brokerId: number,
  { groupIds, topic, requireStable }: OffsetQuestion,
  onRefusal: (errorCode: number, groupId: string) => void = checkGroup,
): Promise<CommittedOffset[]> {
  const offsets: CommittedOffset[] = []
  for (const batch of batchesOf(groupIds)) {
    const asked = batch.map((groupId) => ({ groupId, topics: topic ? [topic] : null }))
    const request = { groups: asked, requireStable }
    const { groups } = await kafka.call(OffsetFetch, request, { brokerId, ...OFFSET_FETCH })
    for (const { errorCode, groupId, topics } of groups) {
      if (errorCode) onRefusal(errorCode, groupId)
      for (const { name, partitions } of topics) {
        for (const one of partitions) {
          if (one.errorCode) onRefusal(one.errorCode, groupId)
          if (one.errorCode || one.committedOffset < 0n) continue
          offsets.push({
            groupId,
            topic: name,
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

export function checkGroup(errorCode: number, groupId: string): void {
  check(errorCode, `describe the group ${groupId}`, `Describe on every group, such as ${groupId}`)
}
