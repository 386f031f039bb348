// The consumer protocol's state machine, under members that join, leave, stall and miss answers.
import { describe, expect, test } from 'vitest'
import {
  type Assignment,
  common,
  fromList,
  isEmpty,
  NOTHING,
  type TopicPartitions,
  toList,
  union,
} from '../../../plugins/standalone/groups/consumer/assignment.ts'
import { ASSIGNORS } from '../../../plugins/standalone/groups/consumer/assignors.ts'
import { heartbeat } from '../../../plugins/standalone/groups/consumer/heartbeat.ts'
import { consumerKind, stateName } from '../../../plugins/standalone/groups/consumer/kind.ts'
import { Patterns } from '../../../plugins/standalone/groups/consumer/patterns.ts'
import {
  AWAY,
  JOINING,
  LEAVING,
  NEW_GROUP,
  type SubscribedTopic,
} from '../../../plugins/standalone/groups/consumer/state.ts'
import type { Moment } from '../../../plugins/standalone/groups/kind.ts'
import { Dice } from '../../support/dice.ts'

const NAMES = ['a', 'b', 'c']
const SESSION_MS = 1000
const REBALANCE_MS = 300
const kind = consumerKind(SESSION_MS)

/** A client as the protocol wants it: it reads from `owned`, and takes its time to obey. */
interface Consumer {
  readonly id: string
  readonly instanceId: string | null
  names: string[]
  epoch: number
  owned: Assignment
  told: Assignment
}

class World {
  group = NEW_GROUP
  consumers: Consumer[] = []
  readonly topics = new Map<string, SubscribedTopic>()
  assignor: string | null = null
  #serial = 0

  addTopic(name: string, partitions: number): void {
    this.topics.set(name, { id: `${name}${this.#serial++}`, name, partitions })
  }

  start(names: string[], instanceId: string | null = null): Consumer {
    const id = `member${this.#serial++}`
    const consumer = { id, instanceId, names, epoch: JOINING, owned: NOTHING, told: NOTHING }
    this.consumers.push(consumer)
    this.beat(consumer)
    return consumer
  }

  stop(consumer: Consumer, epoch: number): void {
    this.consumers = this.consumers.filter((one) => one !== consumer)
    this.beat({ ...consumer, epoch, owned: NOTHING })
  }

  /** Returns the error code. */
  beat(consumer: Consumer, isAnswerLost = false): number {
    const request = {
      groupId: 'group',
      memberId: consumer.id,
      memberEpoch: consumer.epoch,
      instanceId: consumer.instanceId,
      rackId: null,
      rebalanceTimeoutMs: REBALANCE_MS,
      subscribedTopicNames: consumer.names,
      subscribedTopicRegex: null,
      serverAssignor: this.assignor,
      topicPartitions: toList(consumer.owned).map((one) => ({
        ...one,
        partitions: [...one.partitions],
      })),
    }
    const { group, answer } = heartbeat(
      this.group,
      { request, clientId: '', clientHost: '', matches: { pattern: '', names: [] } },
      { heartbeatIntervalMs: 1, maxSize: 100, findTopic: (name) => this.topics.get(name) },
      0,
    )
    this.group = group
    if (isAnswerLost) return 0
    consumer.epoch = answer.memberEpoch ?? JOINING
    consumer.told = fromList((answer.assignment?.topicPartitions ?? []) as TopicPartitions[])
    consumer.owned = answer.errorCode ? NOTHING : union([consumer.owned, consumer.told])
    return answer.errorCode ?? 0
  }

  settle(): void {
    for (let round = 0; round < 4; round++) {
      for (const consumer of this.consumers) {
        this.beat(consumer)
        consumer.owned = consumer.told
      }
    }
  }
}

function sizeOf(assignment: Assignment): number {
  return Object.values(assignment).flat().length
}

function at(nowMs: number, heardMs: (id: string) => number, awakeSinceMs = 0): Moment {
  return { nowMs, awakeSinceMs, heardMs }
}

function act(world: World, dice: Dice, pickNames: () => string[]): void {
  const consumer = dice.pick(world.consumers.length > 0 ? world.consumers : [undefined])
  const name = dice.pick(NAMES)
  const topic = world.topics.get(name)
  const roll = dice.below(20)
  if (!consumer || roll < 2) world.start(pickNames(), dice.oneIn(2) ? `${dice.below(1e9)}` : null)
  else if (roll < 10) world.beat(consumer, dice.oneIn(4))
  else if (roll < 15) consumer.owned = common(consumer.owned, consumer.told)
  else if (roll < 16) consumer.names = pickNames()
  else if (roll < 17) world.stop(consumer, LEAVING)
  else if (roll < 18 && consumer.instanceId) {
    world.stop(consumer, AWAY)
    world.start(consumer.names, consumer.instanceId)
  } else if (!topic) world.addTopic(name, dice.between(1, 9))
  else if (dice.oneIn(3)) world.topics.delete(name)
  else world.topics.set(name, { ...topic, partitions: topic.partitions + 1 })
}

test.each(Array.from({ length: 12 }, (_, seed) => seed))(
  'no partition has two owners, and the group ends in balance, seed %i',
  (seed) => {
    const dice = new Dice(seed)
    const world = new World()
    world.assignor = seed % 4 === 3 ? 'range' : null
    const pickNames = () => NAMES.filter(() => seed % 2 === 0 || !dice.oneIn(3))
    for (let step = 0; step < 150; step++) {
      act(world, dice, pickNames)
      const held = world.consumers.map(({ owned }) => owned)
      expect(sizeOf(union(held))).toBe(held.reduce((sum, one) => sum + sizeOf(one), 0))
    }
    world.start(NAMES)
    world.settle()

    expect(stateName(world.group)).toBe('Stable')
    const partitions = [...world.topics.values()].reduce((sum, one) => sum + one.partitions, 0)
    expect(sizeOf(union(world.consumers.map(({ owned }) => owned)))).toBe(partitions)
    for (const { id, name } of world.topics.values()) {
      const takers = world.consumers.filter(({ names }) => names.includes(name))
      const owners = world.consumers.filter(({ owned }) => owned[id])
      expect(takers).toEqual(expect.arrayContaining(owners))
      const load = ({ owned }: Consumer): number =>
        world.assignor === 'range' ? (owned[id]?.length ?? 0) : sizeOf(owned)
      expect(Math.max(...owners.map(load)) - Math.min(...takers.map(load))).toBeLessThan(2)
    }
  },
)

describe('with two members of a topic of six partitions', () => {
  function pair(): { world: World; first: Consumer; second: Consumer } {
    const world = new World()
    world.addTopic('a', 6)
    const [first, second] = [world.start(['a'], 'one'), world.start(['a'])]
    world.settle()
    return { world, first, second }
  }

  test('a steady heartbeat changes nothing', () => {
    const { world, first } = pair()
    const before = world.group
    world.beat(first)
    expect(world.group).toBe(before)
  })

  test('a third takes one partition from each, and no more moves', () => {
    const { world, first, second } = pair()
    const before = [first.owned, second.owned] as const
    world.start(['a'])
    world.settle()
    expect([common(before[0], first.owned), common(before[1], second.owned)].map(sizeOf)).toEqual([
      2, 2,
    ])
  })

  test('a member that misses its new epoch is not fenced', () => {
    const { world, first, second } = pair()
    world.stop(second, LEAVING)
    world.beat(first, true)
    expect(world.beat(first)).toBe(0)
    expect(sizeOf(first.owned)).toBe(6)
  })

  test('a static member comes back to its partitions, in the same epoch', () => {
    const { world, first, second } = pair()
    world.stop(first, AWAY)
    world.settle()
    expect(sizeOf(second.owned)).toBe(3)
    expect(world.start(['a'], 'one')).toMatchObject({ epoch: first.epoch, owned: first.owned })
  })

  test('a silent member is removed when its session ends', () => {
    const { world, first, second } = pair()
    const heardMs = (id: string): number => (id === first.id ? 500 : 0)
    expect(kind.dueMs(world.group, at(0, heardMs))).toBe(SESSION_MS)
    expect(kind.expire(world.group, at(SESSION_MS - 1, heardMs))).toBe(world.group)
    world.group = kind.expire(world.group, at(SESSION_MS, heardMs))
    world.beat(first)
    expect(sizeOf(first.owned)).toBe(6)
    expect(world.beat(second)).not.toBe(0)
  })

  test('a member that holds on is removed, unless the workers were away', () => {
    const { world, first } = pair()
    const third = world.start(['a'])
    world.beat(first)
    world.beat(third)
    expect(isEmpty(third.owned)).toBe(true)
    const heardMs = (): number => REBALANCE_MS
    expect(kind.expire(world.group, at(REBALANCE_MS, heardMs, 1))).toBe(world.group)
    const { members } = kind.expire(world.group, at(REBALANCE_MS, heardMs))
    expect(members.map(({ id }) => id)).toEqual(world.consumers.slice(1).map(({ id }) => id))
  })
})

test('the range assignor splits topics of one size alike', () => {
  const topicIds = new Set(['a', 'b'])
  const targets = ASSIGNORS.range(
    ['y', 'x'].map((id) => ({ id, instanceId: null, topicIds, target: NOTHING })),
    [...topicIds].map((id) => ({ id, partitions: 3 })),
  )
  expect(Object.fromEntries(targets)).toEqual({
    x: { a: [0, 1], b: [0, 1] },
    y: { a: [2], b: [2] },
  })
})

describe('a regular expression', () => {
  const patterns = new Patterns()

  test('matches whole names, also of topics that come later', async () => {
    expect(await patterns.matching('pay.*s', ['pays', 'repays', 'pays2'])).toEqual(['pays'])
    expect(await patterns.matching('pay.*s', ['payments'])).toEqual(['payments'])
  })

  test('never backtracks', async () => {
    expect(await patterns.matching('(a+)+b', ['a'.repeat(249)])).toEqual([])
  })

  test.each([
    ['[', 'is not valid RE2'],
    ['(?=a)', 'is not valid RE2'],
    ['a'.repeat(2001), 'is longer than 2000 characters'],
    ['(.?){1000}', 'is too complex'],
  ])('is refused, case %#', (pattern, reason) =>
    expect(patterns.matching(pattern, [])).rejects.toThrow(reason),
  )
})
