// How many partitions the `uniform` assignor gives each member, while topics come, grow and go.
import {
  ConsumerGroupDescribe,
  ConsumerGroupHeartbeat,
  CreatePartitions,
  CreateTopics,
  DeleteTopics,
  JoinGroup,
} from '../../../schemas/kafka/codec.ts'
import { only } from '../../interop/gateway/wire.ts'
import { eventually } from '../../support/eventually.ts'
import { type Client, PATIENCE } from '../client.ts'
import type { Family, Step } from '../step.ts'
import { findCoordinator, GROUP, REBALANCE_TIMEOUT_MS } from './consumer-group.ts'

const NAMED = 'named'
const MATCHED = 'matched-1'
const timeoutMs = PATIENCE.timeoutMs

function join(memberId: string): Step {
  return {
    name: 'join',
    args: { memberId },
    async play(client) {
      const { errorCode } = await client.call(ConsumerGroupHeartbeat, 1, {
        groupId: client.name(GROUP),
        memberId,
        rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
        subscribedTopicNames: [client.name(NAMED)],
        subscribedTopicRegex: client.name('matched-\\d'),
        topicPartitions: [],
      })
      return { errorCode }
    },
  }
}

/** Every member takes what it is told. Returns the shares as they were before, if stable. */
async function obey(client: Client, total: number) {
  const groupId = client.name(GROUP)
  const { groups } = await client.call(ConsumerGroupDescribe, 1, { groupIds: [groupId] })
  const { groupState, assignorName, members } = only(groups)
  for (const { memberId, memberEpoch, assignment } of members) {
    await client.call(ConsumerGroupHeartbeat, 1, { groupId, memberId, memberEpoch, ...assignment })
  }
  const counts = members
    .map(({ assignment }) => assignment.topicPartitions.flatMap((one) => one.partitions).length)
    .sort((a, b) => a - b)
  const isDone = groupState === 'Stable' && counts.reduce((a, b) => a + b, 0) === total
  return isDone && { assignorName, counts }
}

/**
 * Kafka learns of topics in the background, so only the outcome can be compared. It takes two
 * looks, because a deleted topic is out of the description before a heartbeat has noticed.
 */
function shares(total: number): Step {
  return {
    name: 'shares',
    args: { total },
    play: (client) =>
      eventually(async () => (await obey(client, total)) && obey(client, total), PATIENCE),
  }
}

/** Creates, grows or deletes a topic. */
function resize(alias: string, from: number, to: number): Step {
  return {
    name: 'resize',
    args: { alias, from, to },
    async play(client) {
      const name = client.name(alias)
      if (to === 0) {
        await client.call(DeleteTopics, 5, { topicNames: [name], timeoutMs })
      } else if (from === 0) {
        const topics = [{ name, numPartitions: to, replicationFactor: 1 }]
        await client.call(CreateTopics, 7, { topics, timeoutMs })
      } else {
        const topics = [{ name, count: to, assignments: null }]
        await client.call(CreatePartitions, 3, { topics, timeoutMs })
      }
    },
  }
}

function leave(memberId: string): Step {
  return {
    name: 'leave',
    args: { memberId },
    play: (client) =>
      client.call(ConsumerGroupHeartbeat, 1, {
        groupId: client.name(GROUP),
        memberId,
        memberEpoch: -1,
      }),
  }
}

/** In a version that needs no second request for a member id. */
const joinClassic: Step = {
  name: 'JoinGroup',
  args: {},
  async play(client) {
    const { errorCode } = await client.call(JoinGroup, 3, {
      groupId: client.name(GROUP),
      sessionTimeoutMs: 60_000,
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      protocolType: 'consumer',
      // Version 0 of a subscription, with no topics and no user data.
      protocols: [{ name: 'range', metadata: Buffer.from('000000000000ffffffff', 'hex') }],
    })
    return { errorCode }
  },
}

export const changingTopics: Family = function* (dice) {
  const [named, matched, more] = [dice.between(1, 9), dice.between(1, 9), dice.between(1, 9)]
  yield* findCoordinator()
  yield resize(MATCHED, 0, matched)
  yield resize(`${MATCHED}-not-quite`, 0, 20)
  const members = ['a', 'b', 'c', 'd'].slice(dice.below(3))
  for (const member of members) {
    yield join(member)
    yield shares(matched)
  }
  yield resize(NAMED, 0, named)
  yield shares(named + matched)
  yield resize(MATCHED, matched, matched + more)
  yield shares(named + matched + more)
  yield resize(NAMED, named, 0)
  yield shares(matched + more)
}

export const changingProtocols: Family = function* () {
  yield* findCoordinator()
  yield join('a')
  yield leave('a')
  yield joinClassic
  yield join('b')
}

export const mixingProtocols: Family = function* () {
  yield* findCoordinator()
  yield join('a')
  yield { ...joinClassic, args: { isMixed: true } }
}
