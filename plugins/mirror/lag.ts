// Reports how far each mirror is behind Kafka.
import type { Topic } from '../topics/service.ts'
import { kafkaOffsetsOfAll } from './kafka-offsets.ts'
import type { Needs } from './needs.ts'
import { isMirrored } from './task.ts'

/** In offsets, summed over the partitions. */
type Lag = { lag: bigint; kafka_records: bigint }

/** A topic is left out while Kafka cannot say where it ends. */
export async function reportLag(
  { classic, offsets }: Needs,
  topics: readonly Topic[],
): Promise<Map<string, Lag>> {
  const lags = new Map<string, Lag>()
  const names = topics.filter(isMirrored).map(({ name }) => name)
  if (names.length === 0) return lags
  const layouts = await classic.describeTopics(names).catch(() => [])
  const allBounds = await offsets.boundsOfAll(layouts.map(({ id }) => id))
  const [allStarts, allEnds] = await Promise.all([
    kafkaOffsetsOfAll(classic, layouts, 'start'),
    kafkaOffsetsOfAll(classic, layouts, 'committed'),
  ])
  for (const layout of layouts) {
    const bounds = allBounds.get(layout.id) ?? []
    const starts = allStarts.get(layout.name)
    const ends = allEnds.get(layout.name)
    if (!starts || !ends) continue
    const total = { lag: 0n, kafka_records: 0n }
    for (const [partition, end] of ends.entries()) {
      const start = starts[partition] ?? 0n
      const mirroredTo = bounds[partition]?.highWatermark ?? 0n
      total.kafka_records += end - start
      if (mirroredTo < end) total.lag += end - (mirroredTo > start ? mirroredTo : start)
    }
    lags.set(layout.id, total)
  }
  return lags
}
