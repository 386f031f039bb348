// Waits until the log has the markers of a producer's earlier transactions.
import { IcebridgeError } from '../../schemas/errors.ts'
import { groupBy } from '../../schemas/group-by.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { TopicPartition } from '../gateway/service.ts'
import type { Drains } from './drain.ts'
import { describeMarkerTopics, layoutIn, leaderless, type Source } from './layouts.ts'
import { fetchMarkers, highWatermarks, stretchIn } from './reads.ts'
import { markersLost } from './troubles.ts'

export interface Barrier {
  readonly kafka: KafkaClient
  readonly drains: Drains
  readonly producerId: bigint
  /** The broker that has just answered for the transaction. */
  readonly coordinatorId: number
}

interface Target extends Source {
  readonly index: number
  readonly end: bigint
}

/**
 * Call it after the coordinator has called the transaction ongoing, as all earlier markers are then
 * below the high watermarks. Resolves with those. Other producers' markers are not waited for.
 */
export async function passBarrier(
  barrier: Barrier,
  partitions: readonly TopicPartition[],
): Promise<bigint[]> {
  const { kafka, drains, coordinatorId } = barrier
  const topics = [...new Map(partitions.map(({ topic }) => [topic.id, topic])).values()]
  // The coordinator knows the leaders that took its markers. Another broker may name a deposed one.
  const [described] = await Promise.all([
    describeMarkerTopics(kafka, topics, { brokerId: coordinatorId }),
    ...topics.map((topic) => drains.of(topic).refresh()),
  ])
  const layouts = new Map(topics.map((topic) => [topic.id, layoutIn(described, topic)]))
  const sources = partitions.map((wanted, index) => {
    const source = layouts.get(wanted.topic.id)?.[wanted.partition]
    if (source === undefined || source.leader < 0) throw leaderless(wanted)
    return { ...source, index }
  })
  const ends = partitions.map(() => 0n)
  const passing = [...groupBy(sources, ({ leader }) => leader)].map(async ([brokerId, led]) => {
    const targets = await aim(barrier, brokerId, led)
    await readUpTo(barrier, brokerId, targets)
    await Promise.all(targets.map((target) => storeOwn(barrier, target)))
    for (const { index, end } of targets) ends[index] = end
  })
  await Promise.all(passing)
  return ends
}

async function aim(
  { kafka, drains }: Barrier,
  brokerId: number,
  sources: readonly Omit<Target, 'end'>[],
): Promise<Target[]> {
  const known = sources.map(({ topic, partition }) => drains.of(topic).backlog(partition).next)
  const ends = await highWatermarks(kafka, brokerId, sources)
  return sources.map((source, index) => {
    const end = ends[index] ?? 0n
    if (end >= (known[index] ?? 0n)) return { ...source, end }
    throw markersLost(source.topic, `has lost the end of partition ${source.partition}`)
  })
}

async function readUpTo(
  { kafka, drains }: Barrier,
  brokerId: number,
  targets: readonly Target[],
): Promise<void> {
  for (;;) {
    const readings = targets
      .map((target) => {
        const drain = drains.of(target.topic)
        const backlog = drain.backlog(target.partition)
        return { ...target, drain, backlog, from: backlog.next }
      })
      .filter(({ from, end }) => from < end)
    if (readings.length === 0) return
    const full = readings.filter(({ backlog }) => backlog.isFull)
    await Promise.all(full.map(({ drain, partition }) => drain.store(partition)))
    const answers = await fetchMarkers(kafka, brokerId, readings, 0)
    for (const [index, reading] of readings.entries()) {
      const answer = answers[index]
      if (answer) reading.drain.extend(reading.partition, stretchIn(answer, reading))
    }
    if (readings.every(({ backlog, from }) => backlog.next === from)) {
      throw new IcebridgeError('unavailable', `Broker ${brokerId} has yet to serve its markers.`)
    }
  }
}

async function storeOwn({ drains, producerId }: Barrier, target: Target): Promise<void> {
  const drain = drains.of(target.topic)
  const needed = drain.backlog(target.partition).lastOf(producerId, target.end)
  if (needed !== undefined) await drain.store(target.partition, needed)
}
