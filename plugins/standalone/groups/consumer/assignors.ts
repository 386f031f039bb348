// The two ways in which a group's partitions are shared among its members.
import { type Assignment, fromList, type TopicPartitions } from './assignment.ts'

export interface Subscriber {
  readonly id: string
  readonly instanceId: string | null
  readonly topicIds: ReadonlySet<string>
  /** What the last assignment meant it to have. */
  readonly target: Assignment
}

export interface SharedTopic {
  readonly id: string
  readonly partitions: number
}

/** Gives each partition to one of its topic's subscribers. The result is by member id. */
export type Assignor = (
  subscribers: readonly Subscriber[],
  topics: readonly SharedTopic[],
) => Map<string, Assignment>

/** The partitions that one member has been dealt so far. */
class Hand {
  readonly subscriber: Subscriber
  readonly byTopic = new Map<string, number[]>()
  size = 0

  constructor(subscriber: Subscriber) {
    this.subscriber = subscriber
  }

  wants(topicId: string): boolean {
    return this.subscriber.topicIds.has(topicId)
  }

  count(topicId: string): number {
    return this.byTopic.get(topicId)?.length ?? 0
  }

  take(topicId: string, partition: number): void {
    const partitions = this.byTopic.get(topicId)
    if (partitions) partitions.push(partition)
    else this.byTopic.set(topicId, [partition])
    this.size++
  }

  /** The last one taken goes first, so that the member keeps what it had before. */
  pass(topicId: string, receiver: Hand): void {
    const partition = this.byTopic.get(topicId)?.pop()
    if (partition === undefined) return
    if (this.count(topicId) === 0) this.byTopic.delete(topicId)
    this.size--
    receiver.take(topicId, partition)
  }
}

function assignmentsOf(hands: readonly Hand[]): Map<string, Assignment> {
  const listOf = (hand: Hand): TopicPartitions[] =>
    [...hand.byTopic].map(([topicId, partitions]) => ({ topicId, partitions }))
  return new Map(hands.map((hand) => [hand.subscriber.id, fromList(listOf(hand))]))
}

function lightest(hands: readonly Hand[]): Hand {
  return hands.reduce((best, hand) => (hand.size < best.size ? hand : best))
}

/** Passes one partition to the lightest hand that may have it and has at least two fewer. */
function shed(donor: Hand, lightestFirst: readonly Hand[]): boolean {
  for (const receiver of lightestFirst) {
    if (donor.size - receiver.size < 2) return false
    const shared = [...donor.byTopic.keys()].filter((topicId) => receiver.wants(topicId))
    if (shared.length === 0) continue
    // Topics differ in traffic, so each of them is spread too, where that costs no further move.
    const lead = (topicId: string): number => donor.count(topicId) - receiver.count(topicId)
    donor.pass(
      shared.reduce((best, topicId) => (lead(topicId) > lead(best) ? topicId : best)),
      receiver,
    )
    return true
  }
  return false
}

/** Ends, because every move lowers the sum of the squares of the hands' sizes. */
function balance(hands: readonly Hand[]): void {
  const order = [...hands]
  for (let hasMoved = true; hasMoved; ) {
    hasMoved = false
    const stuck = new Set<Hand>()
    for (;;) {
      const donor = order.sort((a, b) => a.size - b.size).findLast((hand) => !stuck.has(hand))
      if (donor === undefined) break
      if (shed(donor, order)) hasMoved = true
      else stuck.add(donor)
    }
  }
}

/** Members keep what they have, until one has two more than another that could take a partition. */
const uniform: Assignor = (subscribers, topics) => {
  const hands = subscribers.map((subscriber) => new Hand(subscriber))
  const leftOver = topics.map(({ id, partitions }) => {
    const takers = hands.filter((hand) => hand.wants(id))
    const free = new Set(Array(takers.length > 0 ? partitions : 0).keys())
    for (const hand of takers) {
      for (const partition of hand.subscriber.target[id] ?? []) {
        if (free.delete(partition)) hand.take(id, partition)
      }
    }
    return { id, takers, free }
  })
  for (const { id, takers, free } of leftOver.sort((a, b) => a.takers.length - b.takers.length)) {
    for (const partition of free) lightest(takers).take(id, partition)
  }
  balance(hands)
  return assignmentsOf(hands)
}

/** Static members come first and by instance id, so that a restart moves nothing. */
function rankOf({ id, instanceId }: Subscriber): string {
  return instanceId === null ? `1${id}` : `0${instanceId}`
}

/** One run of each topic for each member: topics of equal size are split alike, as joins need. */
const range: Assignor = (subscribers, topics) => {
  const hands = subscribers
    .toSorted((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1))
    .map((subscriber) => new Hand(subscriber))
  for (const { id, partitions } of topics) {
    const takers = hands.filter((hand) => hand.wants(id))
    let next = 0
    for (const [index, hand] of takers.entries()) {
      const end = next + Math.ceil((partitions - next) / (takers.length - index))
      while (next < end) hand.take(id, next++)
    }
  }
  return assignmentsOf(hands)
}

export const ASSIGNORS = { uniform, range }
export type AssignorName = keyof typeof ASSIGNORS

export function isAssignor(name: string): name is AssignorName {
  return Object.hasOwn(ASSIGNORS, name)
}
