// Takes a request to roll a topic back: refuses it unless it can be exact, and records it.
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Bounds, OffsetMap } from '../../offset-map/service.ts'
import { REPLAYING, type Topic } from '../../topics/service.ts'
import { driftOf } from '../drift.ts'
import type { Entry } from '../journal.ts'
import { insist, layoutOf } from '../kafka-view.ts'
import type { Migrations } from '../needs.ts'
import { whyClosed, whyNotShell, whyTrimmed } from './refusals.ts'
import { checkReplaySettings } from './settings.ts'
import { newProducerId, rightsOn } from './shell.ts'
import { type RollbackState, sealOf } from './state.ts'

/** Long enough for an election. */
export const PATIENCE_MS = 10_000
const EXTENTS_PER_LOOKUP = 1000

/** The topic, if it has been through a cutover or was created diskless. */
export async function findDiskless({ topics, classic }: Migrations, name: string): Promise<Topic> {
  await topics.refresh()
  const topic = topics.byName(name)
  if (topic?.phase === 'diskless' || topic?.phase === 'rollback') return topic
  if (topic === undefined && (await classic.describeTopics([name])).length === 0) {
    throw new IcebridgeError('missing', `There is no topic named ${name}.`)
  }
  const remedy = topic?.phase === 'cutover' ? 'Wait for its end' : 'Kafka serves it'
  const message = `${name} is not diskless: its phase is ${topic?.phase ?? 'classic'}. ${remedy}.`
  throw new IcebridgeError('conflict', message)
}

/** Kafka's settings have to be on record before ours take their place. */
export async function recordSettings(
  { classic, topics }: Migrations,
  topic: Topic,
): Promise<Topic> {
  const drift = driftOf(topics, topic, await classic.describeConfigs(topic.name))
  if (drift === undefined) return topic
  return {
    ...(await topics.configure(topic.id, drift.changes, drift.defaults)),
    epoch: topic.epoch,
  }
}

/** Asking again while it runs changes nothing. */
export async function requestRollback(services: Migrations, name: string): Promise<void> {
  const { topics, journal, offsets, classic, mirror } = services
  const found = await findDiskless(services, name)
  if (found.phase === 'rollback') return
  const refuseIf = (reason: string | undefined): void => {
    if (reason) throw new IcebridgeError('conflict', `Cannot roll ${name} back. ${reason}`)
  }
  const entry = await journal.read(found.id)
  const bounds = await offsets.bounds(found.id)
  refuseIf(whyClosed(found, entry) ?? whyTrimmed(entry, bounds))
  refuseIf(await findGap(offsets, found, entry, bounds))
  const { topic, scratchId } = await insist(AbortSignal.timeout(PATIENCE_MS), async () => {
    const layout = await layoutOf(classic, found)
    const topic = await recordSettings(services, found)
    const shell = {
      starts: await mirror.kafkaOffsets(layout, 'start'),
      ends: await mirror.kafkaOffsets(layout, 'end'),
      rights: await rightsOn(classic, name),
    }
    refuseIf(
      whyNotShell(topic, entry, bounds, shell) ?? (await checkReplaySettings(classic, topic)),
    )
    return { topic, scratchId: String(await newProducerId(classic)) }
  })
  const rollback: RollbackState = {
    scratchId,
    cursors: bounds.map((_, partition) => [String(sealOf(entry.sealedAt, partition)), 0]),
    heldAtMs: null,
    pauseMs: null,
    failure: null,
    echoes: [],
  }
  await topics.reroute(topic, REPLAYING, async (transaction) => {
    refuseIf(whyClosed(topic, await journal.read(topic.id, transaction)))
    await journal.note(transaction, topic.id, { rollback })
  })
}

/** A damaged object that was given up leaves one, and so may a recovery. */
async function findGap(
  offsets: OffsetMap,
  { id: topicId }: Topic,
  { sealedAt }: Entry,
  bounds: readonly Bounds[],
): Promise<string | undefined> {
  for (const [partition, { highWatermark }] of bounds.entries()) {
    for (let offset = sealOf(sealedAt, partition); offset < highWatermark; ) {
      const [stretch] = await offsets.locate([{ topicId, partition, offset }], EXTENTS_PER_LOOKUP)
      const from = offset
      for (const { firstOffset, endOffset } of stretch?.extents ?? []) {
        if (firstOffset <= offset) offset = endOffset
      }
      if (offset > from) continue
      return `The log has lost offset ${offset} of partition ${partition}, and Kafka cannot skip it.`
    }
  }
  return undefined
}
