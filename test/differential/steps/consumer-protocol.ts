// Members under the consumer protocol (KIP-848), heartbeat by heartbeat.
import { ConsumerGroupHeartbeat, type Draft } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { ConsumerGroupHeartbeatRequest } from '../../../schemas/kafka/generated/consumer-group-heartbeat.ts'
import type { Dice } from '../../support/dice.ts'
import { ask, type Family, type Move, type Script, shuffle } from '../step.ts'
import {
  commit,
  describe,
  findCoordinator,
  GROUP,
  inOrder,
  REBALANCE_TIMEOUT_MS,
  remove,
  useOffsets,
} from './consumer-group.ts'
import { CLASSIC_TOPIC, createTopics, TOPIC } from './topic.ts'

const SUBSCRIPTIONS = [[TOPIC], [TOPIC], [TOPIC, CLASSIC_TOPIC], [CLASSIC_TOPIC, 'missing']]
const INSTANCES = [null, null, 'first', 'second']

/** With aliases for the names and ids of topics. */
type Request = Draft<ConsumerGroupHeartbeatRequest>
type Partitions = NonNullable<Request['topicPartitions']>

interface Member {
  readonly memberId: string
  readonly instanceId: string | null
  subscribedTopicNames: string[]
  memberEpoch: number
  told: Partitions
  owned: Partitions
}

interface State {
  members: Member[]
  joins: number
}

function beat(request: Request, version = 1) {
  return ask({
    name: 'ConsumerGroupHeartbeat',
    args: { version, ...request },
    async play(client) {
      const answer = await client.call(ConsumerGroupHeartbeat, version, {
        ...request,
        groupId: request.groupId ?? client.name(GROUP),
        subscribedTopicNames: request.subscribedTopicNames?.map((name) => client.name(name)),
        topicPartitions: request.topicPartitions?.map((one) => ({
          ...one,
          topicId: client.topicIds.get(String(one.topicId)),
        })),
      })
      const { assignment } = answer
      return { ...answer, assignment: assignment && inOrder(client, assignment.topicPartitions) }
    },
  })
}

/** Only `range` is so well defined that two brokers give out the very same partitions. */
function full({ told: _, owned, ...member }: Member): Request {
  const settings = { rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS, serverAssignor: 'range' }
  return { ...member, ...settings, topicPartitions: owned }
}

function brief({ memberId, instanceId, memberEpoch }: Member): Request {
  return { memberId, instanceId, memberEpoch }
}

function* follow(member: Member, request: Request, version?: number): Script<boolean> {
  const { errorCode, memberEpoch, assignment } = yield* beat(request, version)
  if (errorCode !== ErrorCode.NONE) return false
  member.memberEpoch = memberEpoch
  member.told = assignment ?? member.told
  return true
}

function newcomer(dice: Dice, state: State): Member {
  return {
    memberId: `member-${dice.below(100)}-${state.joins++}`,
    instanceId: dice.pick(INSTANCES),
    subscribedTopicNames: dice.pick(SUBSCRIPTIONS),
    memberEpoch: 0,
    told: [],
    owned: [],
  }
}

function* join(dice: Dice, state: State): Script {
  const member = newcomer(dice, state)
  if (yield* follow(member, full(member), dice.between(0, 1))) state.members.push(member)
}

function byMember(script: (dice: Dice, member: Member, state: State) => Script) {
  return (dice: Dice, state: State): Script =>
    state.members.length > 0 ? script(dice, dice.pick(state.members), state) : join(dice, state)
}

function* carryOn(dice: Dice, member: Member): Script {
  if (!dice.oneIn(4)) member.owned = member.told
  yield* follow(member, dice.oneIn(4) ? brief(member) : full(member))
}

function* missAnswer(_: Dice, member: Member): Script {
  member.owned = member.told
  yield* beat(full(member))
  yield* follow(member, full(member))
}

/** Only here may it be to nothing: if a member joins so, Kafka 4.2 may assign nothing to anyone. */
function* resubscribe(dice: Dice, member: Member): Script {
  member.owned = member.told
  member.subscribedTopicNames = dice.pick([...SUBSCRIPTIONS, []])
  yield* follow(member, full(member))
}

function* leave(dice: Dice, member: Member, state: State): Script {
  const isForNow = member.instanceId !== null && !dice.oneIn(3)
  yield* beat({ ...brief(member), memberEpoch: isForNow ? -2 : -1 })
  state.members = state.members.filter((one) => one !== member)
  if (dice.oneIn(2)) yield* beat(brief(member))
}

function* blunder(dice: Dice, member: Member, state: State): Script {
  const joining = { ...full(newcomer(dice, state)), instanceId: null }
  yield* beat(
    dice.pick<Request>([
      { ...full(member), memberEpoch: member.memberEpoch + 100 },
      { ...brief(member), memberId: 'stranger' },
      { ...brief(member), memberId: 'stranger', memberEpoch: -1 },
      { ...brief(member), instanceId: 'stranger' },
      { ...brief(member), instanceId: null, memberEpoch: -2 },
      { ...brief(member), memberEpoch: -3 },
      { ...brief(member), subscribedTopicRegex: '[' },
      { ...joining, groupId: '' },
      { ...joining, memberId: '' },
      { ...joining, instanceId: ' ' },
      { ...joining, rackId: '' },
      { ...joining, rebalanceTimeoutMs: -1 },
      { ...joining, topicPartitions: null },
      { ...joining, subscribedTopicNames: null },
      { ...joining, serverAssignor: 'sticky' },
    ]),
  )
}

const MOVES: readonly Move<State>[] = [
  [3, join],
  [10, byMember(carryOn)],
  [1, byMember(missAnswer)],
  [1, byMember(resubscribe)],
  [3, byMember(leave)],
  [3, byMember(blunder)],
  [2, byMember(useOffsets)],
  [4, describe],
  [1, remove],
]

export const heartbeats: Family = function* (dice) {
  yield* createTopics(dice)
  yield* findCoordinator()
  // This makes an empty classic group, which the first member converts.
  if (dice.oneIn(2)) yield* commit(9, '', -1, 1)
  yield* describe(dice)
  yield* shuffle(dice, { members: [], joins: 0 }, MOVES, 200)
}

export const strangerToNoGroup: Family = function* () {
  yield* findCoordinator()
  yield* beat({ memberId: 'stranger', memberEpoch: -1 })
  yield* beat({ memberId: 'stranger', memberEpoch: 7 })
}
