// Decides when a group needs a new target assignment, and makes it.
import { isDeepStrictEqual } from 'node:util'
import { NOTHING } from './assignment.ts'
import { ASSIGNORS, type AssignorName } from './assignors.ts'
import type { ConsumerGroup, Member, SubscribedTopic } from './state.ts'

export type TopicFinder = (name: string) => SubscribedTopic | undefined

function namesOf(member: Member): string[] {
  return [...member.names, ...member.matches]
}

/** Every heartbeat asks, and most find the same members. */
const knownNames = new WeakMap<readonly Member[], ReadonlySet<string>>()

/** In order. */
export function subscribedNames(members: readonly Member[]): ReadonlySet<string> {
  const names = knownNames.get(members) ?? new Set([...new Set(members.flatMap(namesOf))].sort())
  knownNames.set(members, names)
  return names
}

/** The one that most members ask for. */
export function assignorOf(members: readonly Member[]): AssignorName {
  const votes = (name: AssignorName): number =>
    members.filter(({ assignor }) => assignor === name).length
  return votes('range') > votes('uniform') ? 'range' : 'uniform'
}

/** Those that exist. */
function topicsOf(members: readonly Member[], find: TopicFinder): SubscribedTopic[] {
  return [...subscribedNames(members)].flatMap((name) => {
    const topic = find(name)
    return topic ? [{ id: topic.id, name, partitions: topic.partitions }] : []
  })
}

/** Raises the group's epoch if its members want something else, or its topics have changed. */
export function retarget(
  group: ConsumerGroup,
  hasNewWishes: boolean,
  find: TopicFinder,
): ConsumerGroup {
  const topics = topicsOf(group.members, find)
  const isOutdated = hasNewWishes || !isDeepStrictEqual(topics, group.topics)
  const epoch = group.epoch + (isOutdated ? 1 : 0)
  if (epoch === group.assignmentEpoch) return group

  const ids = new Map(topics.map(({ id, name }) => [name, id]))
  const subscribers = group.members.map((member) => ({
    ...member,
    topicIds: new Set(namesOf(member).flatMap((name) => ids.get(name) ?? [])),
  }))
  const targets = ASSIGNORS[assignorOf(group.members)](subscribers, topics)
  const members = group.members.map((one) => ({ ...one, target: targets.get(one.id) ?? NOTHING }))
  return { ...group, epoch, assignmentEpoch: epoch, topics, members }
}

/** Frees their partitions at once. The next heartbeat of another member shares them out. */
export function withoutMembers(group: ConsumerGroup, gone: readonly Member[]): ConsumerGroup {
  if (gone.length === 0) return group
  const members = group.members.filter((member) => !gone.includes(member))
  const topics = group.topics.filter(({ name }) => subscribedNames(members).has(name))
  return { ...group, epoch: group.epoch + gone.length, topics, members }
}
