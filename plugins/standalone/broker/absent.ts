// Requests for records. The gateway serves every topic that it knows, so these only ever refuse.
import {
  DeleteRecords,
  DescribeProducers,
  Fetch,
  ListOffsets,
  NO_BYTES,
  OffsetForLeaderEpoch,
  Produce,
  ZERO_UUID,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Topics } from '../../topics/service.ts'
import { type Operation, type Rights, topic as topicNamed } from './access.ts'
import { type Handler, handler } from './handler.ts'
import { liveById } from './view.ts'

export function absentTopics(topics: Topics): Handler[] {
  /** Clients retry all of these but the denial. */
  function refusal(call: Rights, operation: Operation, name: string, id = ZERO_UUID): number {
    const found = id === ZERO_UUID ? topics.byName(name) : liveById(topics, id)
    if (found === undefined && id !== ZERO_UUID) return ErrorCode.UNKNOWN_TOPIC_ID
    if (!call.may(operation, topicNamed(found?.name ?? name))) {
      return ErrorCode.TOPIC_AUTHORIZATION_FAILED
    }
    return found ? ErrorCode.NOT_LEADER_OR_FOLLOWER : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
  }

  return [
    handler(Produce, { min: 3, max: 13 }, async (call) => ({
      responses: call.body.topicData.map(({ name, topicId, partitionData }) => {
        const refused = { errorCode: refusal(call, 'write', name, topicId), baseOffset: -1n }
        const partitionResponses = partitionData.map(({ index }) => ({ index, ...refused }))
        return { name, topicId, partitionResponses }
      }),
    })),
    handler(Fetch, { min: 4, max: 18 }, async (call) => ({
      responses: call.body.topics.map(({ topic, topicId, partitions }) => {
        const errorCode = refusal(call, 'read', topic, topicId)
        const refused = { errorCode, highWatermark: -1n, records: NO_BYTES }
        const answers = partitions.map((one) => ({ partitionIndex: one.partition, ...refused }))
        return { topic, topicId, partitions: answers }
      }),
    })),
    handler(ListOffsets, { min: 1, max: 11 }, async (call) => ({
      topics: call.body.topics.map(({ name, partitions }) => {
        const errorCode = refusal(call, 'describe', name)
        const answers = partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode }))
        return { name, partitions: answers }
      }),
    })),
    handler(OffsetForLeaderEpoch, { min: 2, max: 4 }, async (call) => ({
      topics: call.body.topics.map(({ topic, partitions }) => {
        const errorCode = refusal(call, 'describe', topic)
        return { topic, partitions: partitions.map(({ partition }) => ({ partition, errorCode })) }
      }),
    })),
    handler(DeleteRecords, { min: 0, max: 2 }, async (call) => ({
      topics: call.body.topics.map(({ name, partitions }) => {
        const refused = { errorCode: refusal(call, 'delete', name), lowWatermark: -1n }
        const answers = partitions.map(({ partitionIndex }) => ({ partitionIndex, ...refused }))
        return { name, partitions: answers }
      }),
    })),
    handler(DescribeProducers, { min: 0, max: 0 }, async (call) => ({
      topics: call.body.topics.map(({ name, partitionIndexes }) => {
        const errorCode = refusal(call, 'read', name)
        const answers = partitionIndexes.map((partitionIndex) => ({ partitionIndex, errorCode }))
        return { name, partitions: answers }
      }),
    })),
  ]
}
