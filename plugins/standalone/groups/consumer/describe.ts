// Answers ConsumerGroupDescribe.
import type { Draft } from '../../../../schemas/kafka/api.ts'
import {
  ConsumerGroupDescribe,
  type ConsumerGroupDescribeResponseDescribedGroup as Described,
  type ConsumerGroupDescribeRequest as Request,
} from '../../../../schemas/kafka/generated/consumer-group-describe.ts'
import type { Topics } from '../../../topics/service.ts'
import { authorizedOperations, group as groupNamed, topic } from '../../broker/access.ts'
import { type Call, type Handler, handler } from '../../broker/handler.ts'
import type { Needs } from '../../broker/needs.ts'
import { bare, refusal } from '../../broker/refusal.ts'
import { liveById } from '../../broker/view.ts'
import { checkNamedAccess, guarded } from '../guards.ts'
import type { GroupStore } from '../store.ts'
import { type Assignment, toList } from './assignment.ts'
import { stateName } from './kind.ts'
import type { ConsumerGroup } from './state.ts'
import { assignorOf } from './target.ts'

/** As opposed to a classic member, which a group here never has beside these. */
const CONSUMER_MEMBER = 1

function describe(call: Call<Request>, group: ConsumerGroup, topics: Topics): Draft<Described> {
  const named = (assignment: Assignment) => ({
    topicPartitions: toList(assignment).flatMap((one) => {
      const found = liveById(topics, one.topicId)
      return found ? [{ ...one, topicName: found.name }] : []
    }),
  })
  const members = group.members.map((member) => ({
    memberId: member.id,
    instanceId: member.instanceId,
    rackId: member.rackId,
    memberEpoch: member.epoch,
    clientId: member.clientId,
    clientHost: member.clientHost,
    subscribedTopicNames: member.names,
    subscribedTopicRegex: member.pattern,
    assignment: named(member.assigned),
    targetAssignment: named(member.target),
    memberType: CONSUMER_MEMBER,
  }))
  const shown = members
    .flatMap(({ assignment, targetAssignment }) => [assignment, targetAssignment])
    .flatMap(({ topicPartitions }) => topicPartitions.map(({ topicName }) => topicName))
  if (![...new Set(shown)].every((name) => call.may('describe', topic(name)))) {
    const cause = 'The group reads a topic that this client may not describe.'
    return refusal('TOPIC_AUTHORIZATION_FAILED', cause)
  }
  return {
    groupState: stateName(group),
    groupEpoch: group.epoch,
    assignmentEpoch: group.assignmentEpoch,
    assignorName: assignorOf(group.members),
    members,
  }
}

export function describeHandler({ topics, scope }: Needs, store: GroupStore): Handler {
  async function look(call: Call<Request>, groupId: string): Promise<Draft<Described>> {
    const errorCode = checkNamedAccess(call, 'describe', groupId)
    if (errorCode) return bare(errorCode)
    const group = await store.read(groupId)
    // Admin clients take this as their cue to try DescribeGroups.
    if (group?.type !== 'consumer') {
      const cause = group ? 'is not a consumer group' : 'not found'
      return refusal('GROUP_ID_NOT_FOUND', `Group ${groupId} ${cause}.`)
    }
    const described = describe(call, group.state as ConsumerGroup, topics)
    if (described.errorCode || !call.body.includeAuthorizedOperations) return described
    return { ...described, authorizedOperations: authorizedOperations(call, groupNamed(groupId)) }
  }

  return handler(ConsumerGroupDescribe, { min: 0, max: 1 }, async (call) => {
    const groups: Draft<Described>[] = []
    for (const groupId of new Set(call.body.groupIds)) {
      const described = await guarded<Draft<Described>>(scope.log, bare, () => look(call, groupId))
      groups.push({ groupId, ...described })
    }
    return { groups }
  })
}
