// Members join, restart and leave a classic group, and other requests come in every phase.
import {
  FindCoordinator,
  JoinGroup,
  type JoinGroupResponse,
  LeaveGroup,
  SyncGroup,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Dice } from '../../support/dice.ts'
import { eventually } from '../../support/eventually.ts'
import { type Client, PATIENCE } from '../client.ts'
import { ask, type Family, type Script, shuffle } from '../step.ts'
import { startTransactional } from './coordinator.ts'
import { described, type Group, identity, idsOf, joinRequest, type Member, step } from './group.ts'
import { PROBES } from './group-probes.ts'
import { createTopics } from './topic.ts'

const PROTOCOLS = [['sticky', 'range'], ['sticky', 'range'], ['range']]

/** JoinGroups that have been sent, by alias. */
const joins = new WeakMap<Client, Map<string, Promise<JoinGroupResponse>>>()

/** Sends the member's JoinGroup on a connection of its own, unless one is under way. */
function sendJoin(client: Client, groupId: string, protocolType: string, member: Member) {
  const sent = joins.get(client) ?? new Map<string, Promise<JoinGroupResponse>>()
  const send = async (): Promise<JoinGroupResponse> => {
    const connection = await client.target.connect()
    for (;;) {
      const request = joinRequest(client, groupId, protocolType, member)
      const answer = await connection.call(JoinGroup, member.version, request)
      idsOf(client).set(member.alias, answer.memberId)
      if (answer.errorCode !== ErrorCode.MEMBER_ID_REQUIRED) return answer
    }
  }
  const answering = sent.get(member.alias) ?? send()
  joins.set(client, sent.set(member.alias, answering))
  return answering
}

/** Answers with the member's JoinGroup response, or with nothing if a rebalance holds that up. */
function knock(
  { protocolType, members }: Group,
  member: Member,
): Script<JoinGroupResponse | undefined> {
  const play = async (client: Client, groupId: string) => {
    let answer: JoinGroupResponse | undefined
    sendJoin(client, groupId, protocolType, member).then((given) => {
      answer = given
    }, String)
    // Kafka's first rebalance shows for an instant, even with no delay and nobody to wait for.
    const isHeld = async () =>
      members.length > 1 && (await described(client)).groupState.startsWith('Prep')
    const isSettled = async () => answer || isHeld()
    await eventually(isSettled, PATIENCE)
    if (answer) joins.get(client)?.delete(member.alias)
    return answer
  }
  return ask(step('JoinGroup', member, play))
}

function* synchronise(dice: Dice, group: Group): Script {
  const { members, protocolType, generation: generationId } = group
  const versions = members.map(() => dice.between(0, 5))
  yield step('SyncGroup', { versions }, (client, groupId) => {
    const assignments = members.slice(0, 3).map((member) => ({
      ...identity(client, member),
      assignment: Buffer.from(`for ${member.alias}`),
    }))
    const sync = async (member: Member, index: number) => {
      const protocolName = members.every((one) => one.protocols.length > 1) ? 'sticky' : 'range'
      const request = { groupId, generationId, protocolType, protocolName, assignments }
      const connection = await client.target.connect()
      const version = versions[index] ?? 0
      return connection.call(SyncGroup, version, { ...request, ...identity(client, member) })
    }
    return Promise.all(members.map(sync))
  })
}

function* finishRebalance(dice: Dice, group: Group, isPreparing: boolean): Script {
  const { members, protocolType } = group
  if (isPreparing) {
    yield* shuffle(dice, group, PROBES, 3)
    yield step('JoinGroup', { members }, (client, groupId) => {
      const answers = members.map((member) => sendJoin(client, groupId, protocolType, member))
      return Promise.all(answers).finally(() => joins.delete(client))
    })
  }
  group.generation++
  yield* shuffle(dice, group, PROBES, 3)
  if (members.length > 0) yield* synchronise(dice, group)
}

function* enter(dice: Dice, group: Group, member: Member): Script {
  const answer = yield* knock(group, member)
  if (answer?.generationId !== group.generation) yield* finishRebalance(dice, group, !answer)
}

function* arrive(dice: Dice, group: Group): Script {
  const alias = `member-${group.count++}`
  const version = dice.between(0, 9)
  const instanceId = version >= 5 && dice.oneIn(2) ? `host-of-${alias}` : null
  const member = { alias, instanceId, version, protocols: dice.pick(PROTOCOLS) }
  group.members = [...group.members, member]
  yield* enter(dice, group, member)
}

/** A static member restarts, and any other joins again. Either may offer other protocols. */
function* comeBack(dice: Dice, group: Group): Script {
  if (group.members.length === 0) return
  const old = dice.pick(group.members)
  const alias = old.instanceId === null ? old.alias : `member-${group.count++}`
  const member = { ...old, alias, protocols: dice.pick([old.protocols, ...PROTOCOLS]) }
  if (old.instanceId !== null) group.ghosts.push(old)
  group.members = group.members.map((one) => (one === old ? member : one))
  yield* enter(dice, group, member)
}

function* depart(dice: Dice, group: Group): Script {
  // Kafka picks the next leader by chance, if it has a choice.
  const member = dice.pick([...group.members.slice(group.members.length > 2 ? 1 : 0), undefined])
  const leaver = member ?? dice.pick(group.ghosts)
  const version = dice.between(0, 5)
  const alias = member?.instanceId && version >= 3 && dice.oneIn(2) ? '' : leaver.alias
  yield step('LeaveGroup', { version, ...leaver, alias }, (client, groupId) => {
    const who = identity(client, { ...leaver, alias })
    return client.call(LeaveGroup, version, { groupId, ...who, members: [who] })
  })
  if (!member) return
  group.members = group.members.filter((one) => one !== member)
  group.ghosts.push(member)
  yield* finishRebalance(dice, group, group.members.length > 0)
}

export const classicGroups: Family = function* (dice) {
  yield* createTopics(dice)
  yield step('FindCoordinator', {}, async (client, key) => {
    await client.call(FindCoordinator, 3, { key })
  })
  const group: Group = {
    protocolType: dice.pick(['consumer', 'consumer', 'connect']),
    producer: yield* startTransactional('payer', dice.oneIn(2) ? 1 : 2),
    members: [],
    ghosts: [{ alias: 'stranger', instanceId: null, version: 9, protocols: ['range'] }],
    generation: 0,
    count: 0,
  }
  yield* shuffle(dice, group, [...PROBES, [3, arrive], [3, comeBack], [3, depart]], 60)
}
