// Asks Kafka about a consumer group: who is in it, and what it has committed.
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import {
  ConsumerGroupDescribe,
  DescribeGroups,
  FindCoordinator,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode, errorName, isRetriable } from '../../../schemas/kafka/error-codes.ts'
import { committedAt, type KafkaClient } from '../../classic/service.ts'
import { insist } from '../kafka-view.ts'
import { type Offsets, refusal } from './source.ts'

const PATIENCE_MS = 15_000

function check(group: string, errorCode: number): void {
  if (errorCode === ErrorCode.NONE || errorCode === ErrorCode.GROUP_ID_NOT_FOUND) return
  if (errorCode === ErrorCode.UNSTABLE_OFFSET_COMMIT) {
    const message = `The group ${group} has offsets in an open transaction. Try again when Kafka has ended it, by default within a minute.`
    throw new IcebridgeError('unavailable', message)
  }
  const fault = `Kafka does not describe the group ${group}: ${errorName(errorCode)}.`
  if (isRetriable(errorCode)) throw new IcebridgeError('unavailable', `${fault} Try again.`)
  throw refusal(`${fault} The worker needs the right to describe the group and its topics.`)
}

function atCoordinator<T>(
  kafka: KafkaClient,
  group: string,
  ask: (brokerId: number) => Promise<T>,
): Promise<T> {
  return insist(AbortSignal.timeout(PATIENCE_MS), async () => {
    const found = await kafka.call(FindCoordinator, { key: group }, { maxVersion: 3 })
    check(group, found.errorCode)
    return ask(found.nodeId)
  })
}

/** The client ids of the group's members, under either protocol. */
export function membersOf(kafka: KafkaClient, group: string): Promise<string[]> {
  return atCoordinator(kafka, group, async (brokerId) => {
    const request = { groups: [group] }
    const classic = await kafka.call(DescribeGroups, request, { brokerId, maxVersion: 5 })
    let found: { errorCode: number; members: { clientId: string }[] } | undefined
    found = classic.groups[0]
    // A group of the newer protocol looks dead to the older request.
    if (classic.groups[0]?.groupState === 'Dead') {
      const newer = await kafka
        .call(ConsumerGroupDescribe, { groupIds: [group] }, { brokerId })
        .catch(unlessUnsupported)
      if (newer?.groups[0]?.errorCode !== ErrorCode.UNSUPPORTED_VERSION) found = newer?.groups[0]
    }
    check(group, found?.errorCode ?? ErrorCode.NONE)
    return found?.members.map((member) => member.clientId) ?? []
  })
}

function unlessUnsupported(error: unknown): undefined {
  if (isKind(error, 'invalid')) return undefined
  throw error
}

/** By topic. Waits a little for a transaction that has offsets of the group. */
export function committedBy(kafka: KafkaClient, group: string): Promise<Map<string, Offsets>> {
  return atCoordinator(kafka, group, async (brokerId) => {
    const question = { groupIds: [group], requireStable: true }
    const commits = await committedAt(kafka, brokerId, question, (code) => check(group, code))
    const byTopic = new Map<string, Map<number, bigint>>()
    for (const { topic, partition, offset } of commits) {
      byTopic.set(topic, (byTopic.get(topic) ?? new Map<number, bigint>()).set(partition, offset))
    }
    return byTopic
  })
}

/** The group's offsets in one topic, which it must have, and a warning if it reads others. */
export async function groupOffsets(
  kafka: KafkaClient,
  group: string,
  topic: string,
): Promise<{ offsets: Offsets; warnings: string[] }> {
  const byTopic = await committedBy(kafka, group)
  const offsets = byTopic.get(topic)
  if (offsets === undefined) {
    throw refusal(
      `The group ${group} has no offsets for ${topic}: check its name. Kafka forgets an idle group after 7 days by default; --from columns:PARTITION,OFFSET does without one.`,
    )
  }
  const others = [...byTopic.keys()].filter((name) => name !== topic).join(', ')
  const warning = `The group ${group} also reads ${others}, whose records will no longer reach the table.`
  return { offsets, warnings: others === '' ? [] : [warning] }
}
