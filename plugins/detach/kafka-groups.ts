// Reads the groups that a standalone cluster can serve: their members, and their offsets.
import { ConsumerGroupDescribe, DescribeGroups } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import {
  batchesOf,
  type CommittedOffset,
  checkGroup,
  committedAt,
  groupsAt,
  type KafkaClient,
  type ListedGroup,
} from '../classic/service.ts'

export interface GroupMember {
  readonly groupId: string
  readonly memberId: string
  readonly client: string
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
  const served = (await groupsAt(kafka, brokerId)).filter(isServed).map(({ groupId }) => groupId)
  return committedAt(kafka, brokerId, { groupIds: served, requireStable })
}
