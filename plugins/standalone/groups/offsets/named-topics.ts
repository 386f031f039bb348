// Finds the topics that a request about offsets names, by name or by id, if the client may use them.
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import type { Topic, Topics } from '../../../topics/service.ts'
import { type Operation, type Rights, topic } from '../../broker/access.ts'
import { liveById } from '../../broker/view.ts'

export interface Named {
  /** Empty in the versions that give an id. */
  readonly name: string
  readonly topicId?: string
}

export interface Found {
  readonly topic?: Topic | undefined
  readonly errorCode: number
}

export function findTopic(
  topics: Topics,
  call: Rights,
  operation: Operation,
  { name, topicId }: Named,
  isById = false,
): Found {
  const found = isById ? liveById(topics, topicId ?? '') : topics.byName(name)
  if (isById && !found) return { errorCode: ErrorCode.UNKNOWN_TOPIC_ID }
  if (!call.may(operation, topic(found?.name ?? name))) {
    return { errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED }
  }
  return { topic: found, errorCode: found ? ErrorCode.NONE : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION }
}

export function checkPartition({ topic, errorCode }: Found, partition: number): number {
  if (!topic) return errorCode
  const exists = partition >= 0 && partition < topic.partitions
  return exists ? ErrorCode.NONE : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
}

/** Another worker may have just made the topic, or added the partition. */
export async function catchUp(
  topics: Topics,
  wanted: readonly (Named & { readonly partitions: readonly { partitionIndex: number }[] })[],
): Promise<void> {
  const isKnown = wanted.every(({ name, topicId, partitions }) => {
    const count = (topics.byName(name) ?? topics.byId(topicId ?? ''))?.partitions ?? 0
    return partitions.every(({ partitionIndex }) => partitionIndex < count)
  })
  if (!isKnown || !topics.isCurrent()) await topics.refresh()
}
