// The diskless half of a fetch, in the shape of Kafka's answer.
import { readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import {
  type Draft,
  type FetchRequestFetchTopic,
  type FetchResponseFetchableTopicResponse,
  type FetchResponsePartitionData,
  NO_BYTES,
  sizeOfChunks,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Fetched, Isolation, Read } from '../../diskless/service.ts'
import type { Topic } from '../../topics/service.ts'
import type { Gateway } from '../handler.ts'
import { TRY_AGAIN } from '../router.ts'

type TopicResponse = Draft<FetchResponseFetchableTopicResponse>

const READ_COMMITTED = 1

export interface LogAnswer {
  readonly responses: readonly TopicResponse[]
  readonly sizeBytes: number
  /** Waiting would not make this answer better. */
  readonly isUrgent: boolean
  /** Where each partition ended for this consumer when it was read. */
  readonly ends: readonly Read[]
}

const UNAVAILABLE: Fetched = {
  errorCode: TRY_AGAIN,
  highWatermark: -1n,
  logStart: -1n,
  lastStable: -1n,
  aborted: [],
  records: [],
}

export function isolationOf({ isolationLevel }: { readonly isolationLevel: number }): Isolation {
  return isolationLevel === READ_COMMITTED ? 'committed' : undefined
}

export async function readLog(
  { log, logger, router }: Gateway,
  wanted: readonly { readonly request: FetchRequestFetchTopic; readonly topic: Topic }[],
  maxBytes: number,
  isolation: Isolation,
): Promise<LogAnswer> {
  const reads = wanted.flatMap(({ request, topic }) =>
    request.partitions.map(({ partition, fetchOffset, partitionMaxBytes }) => ({
      topicId: topic.id,
      partition,
      offset: fetchOffset,
      maxBytes: partitionMaxBytes,
      isolation,
    })),
  )
  let fetched: Fetched[] = []
  try {
    if (reads.length > 0) fetched = await log.fetch(reads, maxBytes)
    if (fetched.some(({ errorCode }) => errorCode === ErrorCode.OFFSET_OUT_OF_RANGE)) {
      const areInLog = await Promise.all(wanted.map(({ topic }) => router.isStillInLog(topic)))
      if (areInLog.includes(false)) fetched = reads.map(() => UNAVAILABLE)
    }
  } catch (error) {
    logger.warn({ err: error }, 'Reading the log failed')
    fetched = reads.map(() => UNAVAILABLE)
  }
  const endOf = (one: Fetched): bigint => (isolation ? one.lastStable : one.highWatermark)
  let next = 0
  return {
    responses: wanted.map(({ request }) =>
      answerFor(request, () => fetched[next++] ?? UNAVAILABLE, isolation),
    ),
    sizeBytes: fetched.reduce((sum, { records }) => sum + sizeOfChunks(records), 0),
    isUrgent: fetched.some(
      (one) => one.errorCode !== ErrorCode.NONE || isCutShort(one, endOf(one)),
    ),
    ends: reads.map((read, index) => ({
      ...read,
      offset: endOf(fetched[index] ?? UNAVAILABLE),
    })),
  }
}

/** The log has more than the limits let through, so `fetch.min.bytes` is no reason to wait. */
function isCutShort({ records }: Fetched, end: bigint): boolean {
  const last = splitBatches(records.at(-1) ?? NO_BYTES).at(-1)
  return last !== undefined && readBatchHeader(last).lastOffset + 1n < end
}

export function failedTopic(request: FetchRequestFetchTopic, errorCode: number): TopicResponse {
  return answerFor(request, () => ({ ...UNAVAILABLE, errorCode }))
}

function answerFor(
  request: FetchRequestFetchTopic,
  next: () => Fetched,
  isolation?: Isolation,
): TopicResponse {
  const partitions = request.partitions.map(({ partition }): Draft<FetchResponsePartitionData> => {
    const { errorCode, highWatermark, lastStable, logStart, aborted, records } = next()
    // Kafka's denial has an empty list, and any other would tell a diskless topic apart.
    const isDenied = errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED
    const hasList = isDenied || (isolation && errorCode === ErrorCode.NONE)
    return {
      partitionIndex: partition,
      errorCode,
      highWatermark,
      lastStableOffset: lastStable,
      logStartOffset: logStart,
      abortedTransactions: hasList ? aborted : null,
      records,
    }
  })
  return { topic: request.topic, topicId: request.topicId, partitions }
}
