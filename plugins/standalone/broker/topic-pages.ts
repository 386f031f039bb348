// DescribeTopicPartitions: topics in the order of their names, a page of partitions at a time.
import {
  DescribeTopicPartitions,
  type DescribeTopicPartitionsResponseTopic,
  type Draft,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { authorizedOperations, topic as topicNamed } from './access.ts'
import { type Handler, handler } from './handler.ts'
import { absenceOf, catchUp, liveTopics, partitionsOf, type View } from './view.ts'

/** Kafka's default for `max.request.partition.size.limit`. */
const MAX_PAGE_PARTITIONS = 2000
const NO_RESERVES = { eligibleLeaderReplicas: [], lastKnownElr: [] }

export function describeTopicPartitions(view: View): Handler {
  return handler(DescribeTopicPartitions, { min: 0, max: 0 }, async (call) => {
    const { cursor, responsePartitionLimit } = call.body
    const asked = [...new Set(call.body.topics.map(({ name }) => name))]
    const isLost = cursor !== null && asked.length > 0 && !asked.includes(cursor.topicName)
    if (isLost || (cursor?.partitionIndex ?? 0) < 0) {
      const errorCode = ErrorCode.INVALID_REQUEST
      return { topics: call.body.topics.map(({ name }) => ({ name, errorCode })) }
    }
    const isCaughtUp = await catchUp(view.topics)
    const isVisible = (name: string): boolean => call.may('describe', topicNamed(name))
    const isAhead = (name: string): boolean => name >= (cursor?.topicName ?? '')
    const names = asked.length > 0 ? asked : liveTopics(view.topics).map(({ name }) => name)
    const denied = asked
      .filter((name) => isAhead(name) && !isVisible(name))
      .map((name) => ({ name, errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED }))

    const page: Draft<DescribeTopicPartitionsResponseTopic>[] = []
    let room = Math.max(1, Math.min(responsePartitionLimit, MAX_PAGE_PARTITIONS))
    let nextCursor = null
    for (const name of names.filter(isAhead).filter(isVisible).sort()) {
      if (room === 0) nextCursor ??= { topicName: name, partitionIndex: 0 }
      if (nextCursor !== null) break
      const topicAuthorizedOperations = authorizedOperations(call, topicNamed(name))
      const found = view.topics.byName(name)
      if (found === undefined) {
        page.push({ name, errorCode: absenceOf(name, isCaughtUp), topicAuthorizedOperations })
        continue
      }
      const first = name === cursor?.topicName ? cursor.partitionIndex : 0
      const end = first + room
      const partitions = partitionsOf(view.roll(), found)
        .slice(first, end)
        .map((partition) => ({ ...partition, ...NO_RESERVES }))
      page.push({ name, topicId: found.id, partitions, topicAuthorizedOperations })
      room -= partitions.length
      if (end < found.partitions) nextCursor = { topicName: name, partitionIndex: end }
    }
    return { topics: [...page, ...denied], nextCursor }
  })
}
