// One fetch from a broker or from the log, with answers of the same shape.
import { groupBy } from '../../schemas/group-by.ts'
import { splitBatches } from '../../schemas/kafka/batch.ts'
import { Fetch, ListOffsets, NO_BYTES } from '../../schemas/kafka/codec.ts'
import type { Aborted } from '../../schemas/kafka/committed.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { Log } from '../diskless/service.ts'

const FETCH_BYTES = 4 * 2 ** 20
const PARTITION_BYTES = 2 ** 20
const READ_COMMITTED = 1
const EARLIEST = -2n

export interface Wanted {
  readonly topic: string
  readonly topicId: string
  readonly partition: number
  /** If absent, the answer holds only `start`. */
  readonly offset: bigint | undefined
}

export interface Answer {
  readonly errorCode: number
  readonly damage?: string | undefined
  readonly start?: bigint
  /** The last stable offset. */
  readonly end?: bigint
  readonly highWatermark?: bigint
  readonly batches?: readonly Buffer[]
  readonly aborted?: readonly Aborted[]
}

/** Both ways answer in the order of `wanted`. */
export interface Origin {
  starts(wanted: readonly Wanted[]): Promise<Answer[]>
  fetch(wanted: readonly Wanted[], waitMs: number, signal: AbortSignal): Promise<Answer[]>
}

const UNANSWERED: Answer = { errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION }

export function logOrigin(log: Log): Origin {
  return {
    async starts(wanted) {
      const keys = wanted.map(({ topicId, partition }) => ({ topicId, partition }))
      const found = await Promise.all(keys.map((key) => log.listOffset(key, EARLIEST)))
      return found.map(({ errorCode, offset }) => ({ errorCode, start: offset }))
    },
    async fetch(wanted, waitMs, signal) {
      const reads = wanted.map(({ topicId, partition, offset = 0n }) => ({
        topicId,
        partition,
        offset,
        maxBytes: PARTITION_BYTES,
        isolation: 'committed' as const,
      }))
      if (waitMs > 0) await log.waitForData(reads, waitMs, signal)
      const fetched = await log.fetch(reads, FETCH_BYTES)
      return fetched.map(({ errorCode, damage, records, aborted, lastStable, highWatermark }) => ({
        errorCode,
        damage,
        end: lastStable,
        highWatermark,
        aborted,
        batches: records.flatMap(splitBatches),
      }))
    },
  }
}

export function brokerOrigin(kafka: KafkaClient, brokerId: number): Origin {
  return {
    async starts(wanted) {
      const topics = [...groupBy(wanted, ({ topic }) => topic)].map(([name, group]) => ({
        name,
        partitions: group.map((one) => ({ partitionIndex: one.partition, timestamp: EARLIEST })),
      }))
      const request = { replicaId: -1, topics }
      const response = await kafka.call(ListOffsets, request, { brokerId, maxVersion: 7 })
      const answers = new Map<string, Answer>()
      for (const { name, partitions } of response.topics) {
        for (const { partitionIndex, errorCode, offset } of partitions) {
          answers.set(`${name}/${partitionIndex}`, { errorCode, start: offset })
        }
      }
      return wanted.map(
        ({ topic, partition }) => answers.get(`${topic}/${partition}`) ?? UNANSWERED,
      )
    },
    async fetch(wanted, maxWaitMs) {
      const topics = [...groupBy(wanted, ({ topicId }) => topicId)].map(([topicId, group]) => ({
        topic: group[0]?.topic,
        topicId,
        partitions: group.map(({ partition, offset }) => ({
          partition,
          fetchOffset: offset,
          partitionMaxBytes: PARTITION_BYTES,
        })),
      }))
      const limits = { maxWaitMs, minBytes: 1, maxBytes: FETCH_BYTES }
      const request = { ...limits, isolationLevel: READ_COMMITTED, topics }
      const response = await kafka.call(Fetch, request, { brokerId, maxVersion: 13 })
      const answers = new Map<string, Answer>()
      for (const { topic, topicId, partitions } of response.responses) {
        for (const partition of partitions) {
          const { partitionIndex, errorCode, records, abortedTransactions } = partition
          const batches = splitBatches(Buffer.isBuffer(records) ? records : NO_BYTES)
          const { lastStableOffset: end, highWatermark } = partition
          const aborted = abortedTransactions ?? []
          const answer = { errorCode, end, highWatermark, batches, aborted }
          answers.set(`${topic || topicId}/${partitionIndex}`, answer)
        }
      }
      // An older broker answers by name.
      return wanted.map(
        ({ topic, topicId, partition }) =>
          answers.get(`${topicId}/${partition}`) ??
          answers.get(`${topic}/${partition}`) ??
          UNANSWERED,
      )
    },
  }
}
