// Fetches the first batches at many offsets from Kafka, with one request to each leader.
import { Fetch } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { check } from '../../classic/service.ts'
import type { Inquiry } from './inquiry.ts'
import { byLeader, type Led } from './leaders.ts'

const PARTITION_BYTES = 32 * 1024
const REQUEST_BYTES = 2 * 2 ** 20
/** The last version that names topics. */
const BY_NAME = 12
const AGES = 'Some lags in seconds'

/**
 * No two may be in the same partition. One whose first batch did not fit gets less than a batch,
 * and one that failed is left out.
 */
export async function samplesAt<T extends Led & { readonly offset: bigint }>(
  inquiry: Inquiry,
  positions: readonly T[],
): Promise<Map<T, Buffer>> {
  const samples = new Map<T, Buffer>()
  const asked = byLeader(positions).map(async ([brokerId, share]) => {
    const topics = share.map(([{ name }, led]) => ({
      topic: name,
      partitions: led.map(({ partition, offset }) => {
        return { partition, fetchOffset: offset, partitionMaxBytes: PARTITION_BYTES }
      }),
    }))
    const request = { maxWaitMs: 0, minBytes: 1, maxBytes: REQUEST_BYTES, topics }
    const fetching = inquiry.kafka.call(Fetch, request, { brokerId, maxVersion: BY_NAME })
    const wanted = new Map(share.map(([{ name }, led]) => [name, led]))
    for (const { topic, partitions } of (await inquiry.attempt(AGES, fetching))?.responses ?? []) {
      for (const { partitionIndex, errorCode, records } of partitions) {
        const position = wanted.get(topic)?.find(({ partition }) => partition === partitionIndex)
        // Retention has just passed the offset, and the next round starts from the new start.
        if (position === undefined || errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) continue
        inquiry.judge(AGES, () => {
          check(errorCode, `read ${topic}`, `Read on ${topic}`)
          samples.set(position, Buffer.isBuffer(records) ? records : Buffer.alloc(0))
        })
      }
    }
  })
  await Promise.all(asked)
  return samples
}
