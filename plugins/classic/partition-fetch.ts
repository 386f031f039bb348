// Reads one partition from its leader in Kafka, whatever the topic's route.
import { IcebridgeError } from '../../schemas/errors.ts'
import { Fetch } from '../../schemas/kafka/codec.ts'
import type { Aborted } from '../../schemas/kafka/committed.ts'
import { ErrorCode, errorName } from '../../schemas/kafka/error-codes.ts'
import type { UpstreamTopic } from '../gateway/service.ts'
import type { KafkaClient } from './service.ts'

/** Kafka gives the first batch whole, even if it is larger. */
const FETCH_BYTES = 2 * 2 ** 20

export interface KafkaRecords {
  /** May end in part of a batch. */
  readonly records: Buffer
  readonly aborted: readonly Aborted[]
}

/** Does not wait for records. Absent if the offset is outside Kafka's log. */
export async function fetchFromKafka(
  kafka: KafkaClient,
  layout: UpstreamTopic,
  { partition, offset }: { partition: number; offset: bigint },
  isolation: 'committed' | 'uncommitted',
): Promise<KafkaRecords | undefined> {
  const failure = (why: string): IcebridgeError =>
    new IcebridgeError('unavailable', `Cannot read partition ${partition} from Kafka: ${why}.`)
  const { leader = -1, leaderEpoch = -1 } = layout.partitions[partition] ?? {}
  if (leader < 0) throw failure('it has no leader')
  const wanted = { partition, currentLeaderEpoch: leaderEpoch, fetchOffset: offset }
  const partitions = [{ ...wanted, partitionMaxBytes: FETCH_BYTES }]
  const request = {
    maxWaitMs: 0,
    minBytes: 1,
    maxBytes: FETCH_BYTES,
    isolationLevel: isolation === 'committed' ? 1 : 0,
    topics: [{ topic: layout.name, topicId: layout.id, partitions }],
  }
  const response = await kafka.call(Fetch, request, { brokerId: leader, maxVersion: 13 })
  const answer = response.responses[0]?.partitions[0]
  if (answer?.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) return undefined
  if (!answer || answer.errorCode) throw failure(errorName(answer?.errorCode ?? response.errorCode))
  const records = Buffer.isBuffer(answer.records) ? answer.records : Buffer.alloc(0)
  return { records, aborted: answer.abortedTransactions ?? [] }
}
