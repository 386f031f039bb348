// Takes the records that were not committed out of what a job has read, before anything decodes them.
import {
  blankUncommitted,
  hasTransactional,
  UncommittedFilter,
} from '../../schemas/kafka/uncommitted.ts'
import type { OffsetMap, WalExtent } from '../offset-map/service.ts'
import type { PartitionBatches } from '../parquet/service.ts'
import { isCancelled, type Topic } from '../topics/service.ts'

/** No marker comes to a deleted topic, whereas a cancelled mirror's transactions go on in Kafka. */
export function abandonsOpenTransactions(topic: Topic): boolean {
  return topic.deleted && !isCancelled(topic)
}

/** `extents` are sorted by partition and offset. Nothing if the job has been overtaken. */
export async function committedOnly(
  offsets: OffsetMap,
  topic: Topic,
  extents: readonly WalExtent[],
  contents: readonly Buffer[],
): Promise<PartitionBatches[] | undefined> {
  const read = extents.map(({ partition }, index) => ({
    partition,
    batches: contents[index] as Buffer,
  }))
  if (!contents.some(hasTransactional)) return read
  const uncommitted = await offsets.uncommittedIn(topic.id, extents)
  if (uncommitted === undefined) return undefined
  // A mirror's truncation can take a marker back after the extents were chosen.
  const hasOpen = [...uncommitted.values()].flat().some((one) => one.markerOffset === undefined)
  if (hasOpen && !abandonsOpenTransactions(topic)) return undefined
  const filters = new Map([...uncommitted].map(([at, list]) => [at, new UncommittedFilter(list)]))
  return read.map(({ partition, batches }) => {
    const filter = filters.get(partition)
    return { partition, batches: filter ? blankUncommitted(batches, filter) : batches }
  })
}
