// Under the consumer protocol, a client learns only of the groups and topics that it has rights to.
import { expect, test } from 'vitest'
import {
  ConsumerGroupDescribe,
  ConsumerGroupHeartbeat,
  CreateAcls,
  type Draft,
  type RequestOf,
} from '../../schemas/kafka/codec.ts'
import { errorName } from '../../schemas/kafka/error-codes.ts'
import { only, openWire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka.ts'
import { startWorker } from '../support/worker.ts'

const [TOPIC, GROUP] = [2, 3]
/** Denies every operation on the resource of exactly that name. */
const DENIAL = {
  resourcePatternType: 3,
  principal: 'User:ANONYMOUS',
  host: '*',
  operation: 2,
  permissionType: 2,
}

test('heartbeats, regular expressions and descriptions obey the ACLs', async () => {
  const worker = await startWorker({
    'super.users': 'User:admin',
    'allow.everyone.if.no.acl.found': true,
  })
  await createTopic(worker, 'pay-open', { partitions: 1 })
  await createTopic(worker, 'pay-secret', { partitions: 2 })
  const wire = await openWire(worker)
  const join = async (groupId: string, topics: Draft<RequestOf<typeof ConsumerGroupHeartbeat>>) => {
    const joining = { groupId, memberId: 'one', rebalanceTimeoutMs: 60_000, topicPartitions: [] }
    const answer = await wire.call(ConsumerGroupHeartbeat, 1, { ...joining, ...topics })
    const partitions = answer.assignment?.topicPartitions.flatMap((one) => one.partitions)
    return partitions?.length ?? errorName(answer.errorCode)
  }
  const describe = async (groupId: string) => {
    const { groups } = await wire.call(ConsumerGroupDescribe, 1, { groupIds: [groupId] })
    return errorName(only(groups).errorCode)
  }
  const byPattern = { subscribedTopicRegex: 'pay-.*' }
  expect(await join('billing', byPattern)).toBe(3)

  const creations = [
    { ...DENIAL, resourceType: TOPIC, resourceName: 'pay-secret' },
    { ...DENIAL, resourceType: GROUP, resourceName: 'closed' },
  ]
  await wire.call(CreateAcls, 3, { creations })
  await eventually(async () => expect(await describe('billing')).toBe('TOPIC_AUTHORIZATION_FAILED'))
  expect(await join('billing', byPattern)).toBe(1)
  expect(await describe('billing')).toBe('NONE')
  expect(await join('other', { subscribedTopicNames: ['pay-secret'] })).toBe(
    'TOPIC_AUTHORIZATION_FAILED',
  )
  expect(await join('closed', byPattern)).toBe('GROUP_AUTHORIZATION_FAILED')
  expect(await describe('closed')).toBe('GROUP_AUTHORIZATION_FAILED')
})
