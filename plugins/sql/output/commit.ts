// Commits a query's batches, and whatever else belongs with them, in one SQL transaction.
import type { Transaction } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { BatchRun } from '../../diskless/service.ts'
import { nameOf, type PartitionKey, type Placement } from '../../offset-map/service.ts'
import { liveTopic, type OutputNeeds } from './needs.ts'

export interface OutputBatch extends PartitionKey {
  readonly bytes: Buffer
  readonly recordCount: number
}

/** The offsets that one partition gained. The end is exclusive. */
export interface Placed extends PartitionKey {
  readonly firstOffset: bigint
  readonly endOffset: bigint
}

/**
 * All or nothing. `within` may run more than once, so it must change nothing but the database. A
 * failure may hide a commit whose answer was lost: only what `within` stored can tell.
 */
export async function commitOutput(
  { database, topics, log }: Pick<OutputNeeds, 'database' | 'topics' | 'log'>,
  batches: readonly OutputBatch[],
  within: (transaction: Transaction, placed: readonly Placed[]) => Promise<void>,
): Promise<void> {
  if (batches.length === 0) return database.transaction((transaction) => within(transaction, []))
  const runs: BatchRun[] = []
  for (const { topicId, partition, bytes } of batches) {
    const topic = await liveTopic(topics, topicId)
    if (topic.writes !== 'log') {
      const message = `${topic.name} takes no rows from a query while it is in ${topic.phase}.`
      throw new IcebridgeError('unavailable', message)
    }
    runs.push({ topic, partition, batches: [bytes] })
  }
  await log.appendAlone(runs, async (transaction, { placements }) =>
    within(transaction, placedBy(batches, placements)),
  )
}

/** Throws if any batch was refused, which takes back the others too. */
function placedBy(batches: readonly OutputBatch[], placements: readonly Placement[]): Placed[] {
  const placed = new Map<string, Placed>()
  for (const [index, batch] of batches.entries()) {
    const placement = placements[index]
    if (placement === undefined || 'errorCode' in placement) {
      const message = `The query's rows were not stored. ${placement?.errorMessage ?? ''}`
      throw new IcebridgeError('unavailable', message.trim())
    }
    placed.set(nameOf(batch), {
      topicId: batch.topicId,
      partition: batch.partition,
      firstOffset: placed.get(nameOf(batch))?.firstOffset ?? placement.baseOffset,
      endOffset: placement.baseOffset + BigInt(batch.recordCount),
    })
  }
  return [...placed.values()]
}
