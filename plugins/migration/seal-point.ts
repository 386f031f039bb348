// Finds the offsets at which a topic can leave Kafka.
import { deadline, unlessAborted } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { UpstreamTopic } from '../gateway/service.ts'
import { MIRROR_STOPPED, sameLayout } from '../mirror/service.ts'
import type { Bounds, Seal } from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'
import { proveFence, raiseFence } from './fence.ts'
import type { Entry } from './journal.ts'
import { insist, layoutOf } from './kafka-view.ts'
import type { Migrations } from './needs.ts'
import { checkQuiet, glanceAtTransactions, unfinishedMessage } from './transactions.ts'

/** Waits until the mirror reaches what Kafka has now within `withinMs`, as it must in a cutover. */
export async function untilCloseBehind(
  services: Migrations,
  topic: Topic,
  withinMs: number,
  signal: AbortSignal,
): Promise<void> {
  const { classic, mirror, topics } = services
  const ends = await mirror.kafkaOffsets(await layoutOf(classic, topic), 'committed')
  try {
    await insist(deadline(withinMs, signal), async () => {
      await checkMirroredTo(services, topic, ends)
      await mirror.checkAligned(topic, await layoutOf(classic, topic))
    })
  } catch (error) {
    const stopped = (await topics.alarms(topic.id)).find(({ name }) => name === MIRROR_STOPPED)
    throw stopped ? new IcebridgeError('invalid', stopped.message) : error
  }
}

/** A transaction may have begun before every worker held it, or around the gateway. */
export async function fenceAndFindSeals(
  services: Migrations,
  topic: Topic,
  { hasQuiesced = false }: Entry,
  signal: AbortSignal,
): Promise<Seal[]> {
  const { classic } = services
  const [newcomers] = await Promise.all([
    hasQuiesced ? [] : glanceAtTransactions(classic, topic.name),
    unlessAborted(raiseFence(classic, topic), signal, 'Fencing the topic in Kafka'),
  ])
  // Its writes are held, so waiting would not help. The next attempt lets it finish first.
  if (newcomers.length > 0) throw new IcebridgeError('invalid', unfinishedMessage(newcomers))
  return findSeals(services, topic, hasQuiesced, signal)
}

/**
 * The fenced shell's end offsets, once its replicas and the mirror have them all. The leaders are
 * read before and after, as an election in between voids both the proof and the offsets.
 */
function findSeals(
  services: Migrations,
  topic: Topic,
  hasTransactions: boolean,
  signal: AbortSignal,
): Promise<Seal[]> {
  const { classic, mirror } = services
  return insist(signal, async () => {
    const layout = await layoutOf(classic, topic)
    await proveFence(classic, layout, 'raised')
    // Markers pass the fence, so the ends are final only when none is due.
    if (hasTransactions) await checkQuiet(classic, layout)
    const ends = await mirror.kafkaOffsets(layout, 'end')
    // The mirror reads as a consumer, so what it has, every replica in sync has.
    checkStable(await checkMirroredTo(services, topic, ends))
    await mirror.checkAligned(topic, layout)
    await followLogStarts(services, layout)
    if (!sameLayout(layout, await layoutOf(classic, topic))) {
      throw new IcebridgeError('unavailable', 'The leaders kept moving.')
    }
    return layout.partitions.map(({ leaderEpoch }, partition) => ({
      partition,
      leaderEpoch,
      endOffset: ends[partition] ?? 0n,
    }))
  })
}

/** The mirror learns of a DeleteRecords only with its next fetch, which may be after the seal. */
async function followLogStarts(
  { mirror, offsets }: Migrations,
  layout: UpstreamTopic,
): Promise<void> {
  const bounds = await offsets.bounds(layout.id)
  for (const [partition, start] of (await mirror.kafkaOffsets(layout, 'start')).entries()) {
    if (start <= (bounds[partition]?.logStart ?? 0n)) continue
    await offsets.trim({ topicId: layout.id, partition }, start)
  }
}

async function checkMirroredTo(
  { offsets }: Migrations,
  topic: Topic,
  ends: readonly bigint[],
): Promise<Bounds[]> {
  const bounds = await offsets.bounds(topic.id)
  const behind = ends.findIndex((end, partition) => (bounds[partition]?.highWatermark ?? -1n) < end)
  if (behind < 0) return bounds
  throw new IcebridgeError('unavailable', `The mirror has not caught up on partition ${behind}.`)
}

/** Its marker would go to the shell, and the log's committed readers would wait for ever. */
function checkStable(bounds: readonly Bounds[]): void {
  const partition = bounds.findIndex(({ firstOpen }) => firstOpen !== undefined)
  if (partition < 0) return
  const message = `The mirror has a transaction open at offset ${bounds[partition]?.firstOpen} of partition ${partition}.`
  throw new IcebridgeError('unavailable', message)
}
