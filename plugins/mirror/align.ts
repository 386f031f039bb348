// Makes our log a prefix of Kafka's before the mirror adds to it, and checks that before a cutover.
import type { Lease } from '../../runtime/plugin.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { readBatchHeader, splitBatches } from '../../schemas/kafka/batch.ts'
import { fetchFromKafka } from '../classic/service.ts'
import type { Copy } from '../diskless/service.ts'
import type { UpstreamTopic } from '../gateway/service.ts'
import type { Topic } from '../topics/service.ts'
import { abortsInGap } from './aborts.ts'
import type { CleanerWatch } from './cleaner-watch.ts'
import { type Divergence, describeLoss, findDivergences } from './divergence.ts'
import { kafkaOffsets } from './kafka-offsets.ts'
import type { Needs } from './needs.ts'
import { resumeOffset } from './resume.ts'
import { sameLayout } from './service.ts'
import { settingsOf, tableModeOf } from './settings.ts'

const REMEDIES = {
  ask:
    'They are in Parquet, where consumers of the table may have seen them. Save what you need ' +
    'from the table, then migrate with --set mirror.accept.truncation=true to remove them.',
  copy:
    'They may be in the table. Run "icebridge cancel", delete them from the table, lower its ' +
    'property icebridge.source-offsets to match, and adopt it.',
  stuck:
    'They share their files with records that Kafka has deleted, so they cannot be removed. ' +
    'Run "icebridge cancel", and keep this topic classic or move its producers to a new one.',
}

/** What the task that runs a mirror holds. */
export interface Tenure {
  readonly lease: Lease
  readonly watch: CleanerWatch
}

/** Truncates what Kafka has lost, and passes what it deleted, where that is allowed. */
export async function align(
  needs: Needs,
  topic: Topic,
  layout: UpstreamTopic,
  { lease, watch }: Tenure,
): Promise<Divergence[]> {
  const { classic, offsets, log } = needs
  const starts = await kafkaOffsets(classic, layout, 'start')
  let bounds = await offsets.bounds(topic.id)
  const divergences = await findDivergences(needs, layout, bounds)
  if (divergences.length > 0) {
    await watch.forget()
    await truncate(needs, topic, { layout, starts, divergences }, lease)
    bounds = await offsets.bounds(topic.id)
  }
  // All partitions take their first offsets in one commit, so that any later jump is a loss.
  const isNew = bounds.every(({ highWatermark }) => highWatermark === 0n)
  // The log would have dropped those records too, so only a table can miss them.
  const maySkip = isNew || tableModeOf(topic) === 'none' || settingsOf(topic)['mirror.accept.gaps']
  if (isNew) await watch.begin()
  const jumps: Copy[] = []
  for (const [partition, kafkaStart] of starts.entries()) {
    const { highWatermark: from = 0n, leaderEpoch = 0 } = bounds[partition] ?? {}
    const to = resumeOffset({ partition, mirroredTo: from, kafkaStart }, maySkip)
    if (to === from) continue
    const producers = isNew ? [] : await log.producers({ topicId: topic.id, partition })
    const hasOpen = producers.some(({ openedAt }) => openedAt !== undefined)
    const gapEnd = hasOpen ? await batchStartAt(needs, layout, partition, to) : to
    const batches = abortsInGap(producers, { partition, from, to: gapEnd, leaderEpoch })
    jumps.push({ topic, partition, from, to, batches })
  }
  await log.copy(jumps, lease)
  return divergences
}

/** A log may start inside a batch, which is then copied whole, so its offsets are no gap. */
async function batchStartAt(
  { classic }: Needs,
  layout: UpstreamTopic,
  partition: number,
  offset: bigint,
): Promise<bigint> {
  const fetched = await fetchFromKafka(classic, layout, { partition, offset }, 'uncommitted')
  if (fetched === undefined) throw new IcebridgeError('unavailable', "Kafka's start has moved on.")
  const [first] = splitBatches(fetched.records)
  const baseOffset = first ? readBatchHeader(first).baseOffset : offset
  return baseOffset < offset ? baseOffset : offset
}

interface Loss {
  readonly layout: UpstreamTopic
  readonly starts: readonly bigint[]
  readonly divergences: readonly Divergence[]
}

async function truncate(
  { classic, offsets }: Needs,
  topic: Topic,
  { layout, starts, divergences }: Loss,
  lease: Lease,
): Promise<void> {
  // Epochs are asked for by name, and a topic that was created anew would seem to have lost all.
  if (!sameLayout(layout, (await classic.describeTopics([layout.name]))[0])) {
    throw new IcebridgeError('unavailable', 'The leaders kept moving.')
  }
  const hasCopyTable = tableModeOf(topic) === 'copy'
  const outcome = await offsets.truncate({
    topic,
    lease,
    ends: divergences,
    floors: starts,
    takesFiles: !hasCopyTable && settingsOf(topic)['mirror.accept.truncation'],
  })
  if (outcome === 'done') return
  const remedy = hasCopyTable ? 'copy' : outcome === 'in-files' ? 'ask' : 'stuck'
  throw new IcebridgeError('invalid', `${describeLoss(divergences)} ${REMEDIES[remedy]}`)
}

export async function checkAligned(
  needs: Needs,
  topic: Topic,
  layout: UpstreamTopic,
): Promise<void> {
  const bounds = await needs.offsets.bounds(topic.id)
  const divergences = await findDivergences(needs, layout, bounds)
  if (divergences.length > 0) throw new IcebridgeError('unavailable', describeLoss(divergences))

  // While a mirror is cancelled, its log keeps only what the table's retention does.
  const mayBeShort = topic.settings['iceberg.retention.ms'] !== undefined
  if (!mayBeShort || settingsOf(topic)['mirror.accept.gaps']) return
  for (const [partition, start] of (await kafkaOffsets(needs.classic, layout, 'start')).entries()) {
    const logStart = bounds[partition]?.logStart ?? 0n
    if (logStart <= start) continue
    throw new IcebridgeError(
      'invalid',
      `Only Kafka still has offsets ${start} to ${logStart - 1n} of partition ${partition}. Wait ` +
        'for its retention, or migrate with --set mirror.accept.gaps=true to go on without them.',
    )
  }
}
