// ListGroups, DescribeGroups and DeleteGroups.
import type { Draft, ResponseOf } from '../../../schemas/kafka/api.ts'
import { DeleteGroups, DescribeGroups, ListGroups } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { DescribeGroupsResponseDescribedGroup } from '../../../schemas/kafka/generated/describe-groups.ts'
import { authorizedOperations, CLUSTER, group as groupResource } from '../broker/access.ts'
import { type Handler, handler } from '../broker/handler.ts'
import { leadersOf } from '../broker/roll.ts'
import type { View } from '../broker/view.ts'
import { classicOf } from './classic/kind.ts'
import { metadataOf } from './classic/state.ts'
import type { Context } from './context.ts'
import { checkAccess, guarded } from './guards.ts'
import type { Group } from './kind.ts'

type Description = Draft<DescribeGroupsResponseDescribedGroup>
type Listing = Draft<ResponseOf<typeof ListGroups>>

const FIRST_VERSION_THAT_REFUSES_MISSING_GROUPS = 6

function passes(filter: readonly string[], value: string): boolean {
  return (
    filter.length === 0 || filter.some((one) => one.trim().toLowerCase() === value.toLowerCase())
  )
}

/** Clients ask every broker and add up the answers, so each lists only those that it coordinates. */
export function listGroups({ store, scope }: Context, view: View): Handler {
  const isListedBy = (brokerId: number | undefined, groupId: string): boolean =>
    brokerId === undefined || brokerId === leadersOf(view.roll(), groupId)(0)
  const refuse = (errorCode: number): Listing => ({ errorCode })
  return handler(ListGroups, { min: 0, max: 5 }, (call) =>
    guarded(scope.log, refuse, async () => {
      const { statesFilter, typesFilter } = call.body
      const seesAll = call.may('describe', CLUSTER)
      const groups = []
      for (const groupId of await store.ids()) {
        const isVisible = seesAll || call.may('describe', groupResource(groupId))
        if (!isVisible || !isListedBy(call.client.brokerId, groupId)) continue
        const group = await store.read(groupId)
        if (!group) continue
        const { state, protocolType } = store.rows.kindOf(group).summary(group.state)
        if (!passes(statesFilter, state) || !passes(typesFilter, group.type)) continue
        groups.push({ groupId, protocolType, groupState: state, groupType: group.type })
      }
      return { groups }
    }),
  )
}

/** As in Kafka, it knows only classic groups. ConsumerGroupDescribe has the others. */
function describe(groupId: string, group: Group | undefined, apiVersion: number): Description {
  if (group?.type !== 'classic') {
    const dead = { groupId, groupState: 'Dead' }
    if (apiVersion < FIRST_VERSION_THAT_REFUSES_MISSING_GROUPS) return dead
    const errorMessage = `Group ${groupId} ${group ? 'is not a classic group' : 'not found'}.`
    return { ...dead, errorCode: ErrorCode.GROUP_ID_NOT_FOUND, errorMessage }
  }
  const { phase, protocolType, protocolName, members } = classicOf(group)
  const ifStable = (text: string | null | undefined): string => (phase === 'Stable' && text) || ''
  return {
    groupId,
    groupState: phase,
    protocolType,
    protocolData: ifStable(protocolName),
    members: members.map((member) => ({
      memberId: member.id,
      groupInstanceId: member.instanceId,
      clientId: member.clientId,
      clientHost: member.clientHost,
      memberMetadata: Buffer.from(ifStable(metadataOf(member, protocolName)), 'base64'),
      memberAssignment: Buffer.from(member.assignment, 'base64'),
    })),
  }
}

export function describeGroups({ store, scope }: Context): Handler {
  return handler(DescribeGroups, { min: 0, max: 6 }, async (call) => {
    const { body, header } = call
    const groups: Description[] = []
    for (const groupId of new Set(body.groups)) {
      const refuse = (errorCode: number): Description => ({ groupId, errorCode })
      const look = async (): Promise<Description> => {
        const found = describe(groupId, await store.read(groupId), header.apiVersion)
        if (found.errorCode || !body.includeAuthorizedOperations) return found
        return {
          ...found,
          authorizedOperations: authorizedOperations(call, groupResource(groupId)),
        }
      }
      const refusal = checkAccess(call, 'describe', groupId)
      groups.push(refusal ? refuse(refusal) : await guarded(scope.log, refuse, look))
    }
    return { groups }
  })
}

export function deleteGroups({ store, scope }: Context): Handler {
  const remove = (groupId: string): Promise<number> =>
    store.change<number>(groupId, (group) => {
      if (!group) return { answer: ErrorCode.GROUP_ID_NOT_FOUND }
      const { isEmpty } = store.rows.kindOf(group).summary(group.state)
      return isEmpty
        ? { group: null, answer: ErrorCode.NONE }
        : { answer: ErrorCode.NON_EMPTY_GROUP }
    })
  return handler(DeleteGroups, { min: 0, max: 2 }, async (call) => {
    const results = []
    for (const groupId of new Set(call.body.groupsNames)) {
      const errorCode =
        checkAccess(call, 'delete', groupId) ||
        (await guarded(scope.log, Number, () => remove(groupId)))
      results.push({ groupId, errorCode })
    }
    return { results }
  })
}
