// Reads a topic once, as far as the ends that its partitions have when they are first asked.
import type { BatchReader, PartitionBatches, Round } from '../../../runtime/hosted/records.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { InputNeeds } from './needs.ts'

/** `read` does one round, and says how far each partition that answered has got. */
export async function scanTopic(
  { records }: InputNeeds,
  topic: string,
  read: (reader: BatchReader, round: Round) => Promise<readonly PartitionBatches[]>,
): Promise<void> {
  const count = (await records.partitionCounts([topic])).get(topic)
  if (!count) throw new IcebridgeError('missing', `The topic ${topic} does not exist. Create it.`)
  const reader = records.batchReader(
    Array.from({ length: count }, (_, partition) => ({ topic, partition, offset: undefined })),
  )
  const ends = new Map<number, bigint>()
  const finished = new Set<number>()
  try {
    while (finished.size < count) {
      const round: Round = {
        skips: ({ partition }) => finished.has(partition),
        waits: ends.size === count,
      }
      for (const { partition, next, end } of await read(reader, round)) {
        if (!ends.has(partition)) ends.set(partition, end)
        if (next >= (ends.get(partition) ?? end)) finished.add(partition)
      }
    }
  } finally {
    reader.close()
  }
}
