// Tells whether Kafka's marker topics hold anything that the log still needs.
import { groupBy } from '../../schemas/group-by.ts'
import { describeMarkerTopics, layoutIn, leaderless } from './layouts.ts'
import type { Needs } from './needs.ts'
import { highWatermarks } from './reads.ts'

/** A marker that came late could end a transaction that another coordinator has begun since. */
export async function hasStoredAllMarkers({ classic, log, topics }: Needs): Promise<boolean> {
  const marked = topics.all().filter(({ deleted, marks }) => !deleted && marks?.markerTopicId)
  if (marked.length === 0) return true
  const described = await describeMarkerTopics(classic, marked)
  const cursors = new Map<string, bigint[]>()
  for (const { id } of marked) cursors.set(id, await log.markerCursors(id))
  const sources = marked.flatMap((topic) => layoutIn(described, topic))
  for (const [brokerId, led] of groupBy(sources, ({ leader }) => leader)) {
    if (brokerId < 0 && led[0]) throw leaderless(led[0])
    const ends = await highWatermarks(classic, brokerId, led)
    const isBehind = led.some(
      ({ topic, partition }, index) =>
        (cursors.get(topic.id)?.[partition] ?? 0n) < (ends[index] ?? 0n),
    )
    if (isBehind) return false
  }
  return true
}
