// How many offsets of a query's inputs lie beyond those that it has committed.
import type { ReadPosition } from '../../../runtime/hosted/records.ts'
import { unlessAborted } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Needs } from '../needs.ts'

/** Null unless every partition answers before the signal aborts. */
export async function lagOf(
  needs: Needs,
  topics: readonly string[],
  committed: ReadonlyMap<string, readonly bigint[]>,
  signal: AbortSignal,
): Promise<bigint | null> {
  try {
    let lag = 0n
    for (const topic of topics) {
      const asking = lagsIn(needs, topic, committed.get(topic) ?? [], signal)
      for (const part of await unlessAborted(asking, signal, 'The lag')) lag += part
    }
    return lag
  } catch (error) {
    if (signal.aborted || error instanceof IcebridgeError) return null
    throw error
  }
}

async function lagsIn(
  { topics, offsets, records }: Needs,
  topic: string,
  committed: readonly bigint[],
  signal: AbortSignal,
): Promise<bigint[]> {
  const ours = topics.byName(topic)
  if (ours?.reads === 'log') {
    return (await offsets.bounds(ours.id)).map(({ logStart, firstOpen, highWatermark }, index) => {
      const offset = committed[index] ?? 0n
      return distance(offset > logStart ? offset : logStart, firstOpen ?? highWatermark)
    })
  }
  const count = (await records.partitionCounts([topic])).get(topic)
  if (count === undefined) throw new IcebridgeError('missing', `There is no topic ${topic}.`)
  const positions = Array.from(
    { length: count },
    // Where nothing has been committed, the query begins wherever the partition does.
    (_, partition): ReadPosition => ({
      topic,
      partition,
      offset: committed[partition] || undefined,
    }),
  )
  const lags = new Map<number, bigint>()
  const reader = records.batchReader(positions)
  try {
    while (lags.size < count) {
      signal.throwIfAborted()
      const round = await reader.read(signal, { skips: ({ partition }) => lags.has(partition) })
      for (const { partition, offset, end } of round) lags.set(partition, distance(offset, end))
    }
  } finally {
    reader.close()
  }
  return [...lags.values()]
}

function distance(offset: bigint, end: bigint): bigint {
  return end > offset ? end - offset : 0n
}
