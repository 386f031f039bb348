// Requests that may come in any phase of a classic group, and that change none of its members.
import {
  DeleteGroups,
  Heartbeat,
  JoinGroup,
  ListGroups,
  SyncGroup,
} from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import type { Move, Script } from '../step.ts'
import { described, type Group, identity, joinRequest, pickClaim, step } from './group.ts'
import { commit, commitInTransaction, deleteOffsets, fetchOffsets } from './group-offsets.ts'

function* beat(dice: Dice, group: Group): Script {
  const args = { version: dice.between(0, 4), ...pickClaim(dice, group) }
  yield step('Heartbeat', args, (client, groupId) =>
    client.call(Heartbeat, args.version, { groupId, ...args, ...identity(client, args) }),
  )
}

function* joinBadly(dice: Dice, group: Group): Script {
  const member = { ...dice.pick(group.ghosts), version: dice.between(0, 9) }
  const flaws = [
    { sessionTimeoutMs: 1 },
    { groupId: '' },
    { protocols: [] },
    { protocolType: '' },
    {},
  ]
  const flaw = dice.pick(flaws)
  yield step('JoinGroup', { ...member, flaw }, (client, groupId) => {
    const request = joinRequest(client, groupId, group.protocolType, member)
    return client.call(JoinGroup, member.version, {
      ...request,
      ...identity(client, member),
      ...flaw,
    })
  })
}

function* syncBadly(dice: Dice, group: Group): Script {
  const args = { ...pickClaim(dice, group), protocolType: 'other', protocolName: 'range' }
  yield step('SyncGroup', args, (client, groupId) =>
    client.call(SyncGroup, 5, { groupId, ...args, ...identity(client, args) }),
  )
}

function* look(dice: Dice): Script {
  const version = dice.between(0, 6)
  yield step('DescribeGroups', { version }, (client) => described(client, version))
  const statesFilter = dice.pick([[], ['stable'], ['Empty', 'PreparingRebalance']])
  const filters = { statesFilter, typesFilter: dice.pick([[], ['Classic'], ['consumer']]) }
  yield step('ListGroups', { version, ...filters }, async (client, groupId) => {
    const { groups } = await client.call(ListGroups, Math.min(version, 5), filters)
    return groups.filter((one) => one.groupId === groupId)
  })
}

function* remove(dice: Dice, group: Group): Script {
  const version = dice.between(0, 2)
  yield step('DeleteGroups', { version }, (client, groupId) =>
    client.call(DeleteGroups, version, { groupsNames: [groupId] }),
  )
  if (group.members.length === 0) group.generation = 0
}

export const PROBES: readonly Move<Group>[] = [
  [3, beat],
  [4, commit],
  [3, fetchOffsets],
  [1, deleteOffsets],
  [1, commitInTransaction],
  [2, look],
  [1, joinBadly],
  [1, syncBadly],
  [1, remove],
]
