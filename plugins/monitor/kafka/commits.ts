// Asks every coordinator what its groups have committed.
import { type CommittedOffset, checkGroup, committedAt, groupsAt } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import type { Inquiry } from './inquiry.ts'

const MAX_GROUPS = 2000
const LAGS = 'The lags of some groups'

/** In one topic, or in all. Beyond `MAX_GROUPS`, those that have members come first. */
export async function commitsIn(
  inquiry: Inquiry,
  layout: UpstreamTopic | undefined,
): Promise<CommittedOffset[]> {
  const brokerIds = await inquiry.brokerIds()
  const listings = brokerIds.map(async (brokerId) => {
    const listed = (await inquiry.attempt(LAGS, groupsAt(inquiry.kafka, brokerId))) ?? []
    return listed.filter(({ type }) => type !== 'share').map((group) => ({ ...group, brokerId }))
  })
  const listed = (await Promise.all(listings)).flat()
  // A group that is moving may be listed by two coordinators.
  const groups = [...new Map(listed.map((group) => [group.groupId, group])).values()]
  if (groups.length > MAX_GROUPS) {
    const cause = `Kafka has ${groups.length} groups, and the lags of only ${MAX_GROUPS} are shown.`
    inquiry.note('groups', `${cause} Delete unused ones with kafka-consumer-groups.sh.`)
  }
  const watched = groups
    .sort((a, b) => Number(b.isActive) - Number(a.isActive) || (a.groupId < b.groupId ? -1 : 1))
    .slice(0, MAX_GROUPS)

  const topic = layout && { name: layout.name, partitionIndexes: [...layout.partitions.keys()] }
  const commits = brokerIds.map(async (brokerId) => {
    const groupIds = watched.filter((one) => one.brokerId === brokerId).map((one) => one.groupId)
    const question = { groupIds, topic, requireStable: false }
    const asked = committedAt(inquiry.kafka, brokerId, question, (errorCode, groupId) =>
      inquiry.judge(LAGS, () => checkGroup(errorCode, groupId)),
    )
    return (await inquiry.attempt(LAGS, asked)) ?? []
  })
  return (await Promise.all(commits)).flat()
}
