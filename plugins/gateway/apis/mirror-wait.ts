// Gives a mirror a moment to copy the records that a client is about to delete in Kafka. Kafka
// Streams purges what it has only just read, and would otherwise overtake a healthy mirror.
import { pause, unlessAborted } from '../../../runtime/waiting.ts'
import type { DeleteRecordsRequest } from '../../../schemas/kafka/codec.ts'
import type { Gateway } from '../handler.ts'

const MAX_WAIT_MS = 5000
const POLL_MS = 50

export async function awaitMirrors(
  { router, log }: Pick<Gateway, 'router' | 'log'>,
  { topics, timeoutMs }: DeleteRecordsRequest,
): Promise<void> {
  const inTime = AbortSignal.timeout(Math.max(0, Math.min(MAX_WAIT_MS, timeoutMs >> 1)))
  for (const { name, partitions } of topics) {
    const isAhead = async (): Promise<boolean> => {
      const topic = router.topicOf({ name })
      if (topic?.writes !== 'kafka' || topic.phase === 'classic') return false
      const bounds = await log.bounds(topic.id)
      return partitions.some(({ partitionIndex, offset }) => {
        return offset > (bounds[partitionIndex]?.highWatermark ?? offset)
      })
    }
    // Kafka's topics do not depend on our database.
    const isAheadInTime = (): Promise<boolean> =>
      unlessAborted(isAhead(), inTime, 'A lookup').catch(() => false)
    while (!inTime.aborted && (await isAheadInTime())) await pause(POLL_MS, inTime)
  }
}
