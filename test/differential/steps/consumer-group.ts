// What clients ask about a group under the consumer protocol, other than by heartbeats.
import {
  ConsumerGroupDescribe,
  DeleteGroups,
  FindCoordinator,
  ListGroups,
  OffsetCommit,
  OffsetFetch,
} from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import type { Client } from '../client.ts'
import type { Script } from '../step.ts'
import { TOPIC } from './topic.ts'

export const GROUP = 'group'
/** So long that nothing happens by the clock. */
export const REBALANCE_TIMEOUT_MS = 600_000

export function inOrder(
  client: Client,
  list: readonly { topicId: string; partitions: number[] }[],
) {
  return list
    .map((one) => ({ ...one, topicId: client.aliasOf(one.topicId) }))
    .map((one) => ({ ...one, partitions: one.partitions.toSorted() }))
    .sort((a, b) => a.topicId.localeCompare(b.topicId))
}

export function* useOffsets(dice: Dice, member: { memberId: string; memberEpoch: number }): Script {
  const memberId = dice.pick([member.memberId, member.memberId, 'stranger', null])
  const epoch = memberId === null ? -1 : member.memberEpoch + dice.pick([0, 0, 0, 1, -1])
  yield* commit(dice.pick([8, 9, 9, 9]), memberId ?? '', epoch, dice.below(100))
  yield {
    name: 'OffsetFetch',
    args: { memberId, epoch },
    play(client) {
      const topics = [{ name: client.name(TOPIC), partitionIndexes: [0] }]
      const group = { groupId: client.name(GROUP), memberId, memberEpoch: epoch, topics }
      return client.call(OffsetFetch, 9, { groups: [group] })
    },
  }
}

export function* commit(version: number, memberId: string, epoch: number, offset: number): Script {
  const partitions = [{ partitionIndex: 0, committedOffset: BigInt(offset) }]
  yield {
    name: 'OffsetCommit',
    args: { version, memberId, epoch, offset },
    play: (client) =>
      client.call(OffsetCommit, version, {
        groupId: client.name(GROUP),
        memberId,
        generationIdOrMemberEpoch: epoch,
        topics: [{ name: client.name(TOPIC), partitions }],
      }),
  }
}

export function* describe(dice: Dice): Script {
  const args = { version: dice.between(0, 1), includeAuthorizedOperations: dice.oneIn(2) }
  yield {
    name: 'ConsumerGroupDescribe',
    args,
    async play(client) {
      const groupIds = [client.name(GROUP)]
      const answer = await client.call(ConsumerGroupDescribe, args.version, { ...args, groupIds })
      const listed = await client.call(ListGroups, 5, {})
      return {
        listed: listed.groups.filter(({ groupId }) => groupIds.includes(groupId)),
        groups: answer.groups.map(({ members, ...group }) => ({
          ...group,
          members: members.map((member) => ({
            ...member,
            name: member.memberId,
            subscribedTopicNames: member.subscribedTopicNames.toSorted(),
            assignment: inOrder(client, member.assignment.topicPartitions),
            targetAssignment: inOrder(client, member.targetAssignment.topicPartitions),
          })),
        })),
      }
    },
  }
}

export function* remove(): Script {
  yield {
    name: 'DeleteGroups',
    args: {},
    play: (client) => client.call(DeleteGroups, 2, { groupsNames: [client.name(GROUP)] }),
  }
}

/** Kafka starts its coordinator only when it is first asked for. */
export function* findCoordinator(): Script {
  yield {
    name: 'FindCoordinator',
    args: {},
    play: async (client) =>
      (await client.call(FindCoordinator, 3, { key: client.name(GROUP) })).errorCode,
  }
}
