// Ends a mirror that was cancelled. Every step can be repeated, so any worker can take over.
//
// A shared table's files are the log, so the map of them stays and a later mirror goes on where
// this one stopped. With any other table the log goes, and a later mirror begins anew.

import type { ConnectorContext } from '../../../runtime/plugin.ts'
import type { SettingTexts } from '../../../runtime/settings.ts'
import { pause } from '../../../runtime/waiting.ts'
import { isKind, messageOf } from '../../../schemas/errors.ts'
import { qualified, type Tables } from '../../iceberg/service.ts'
import type { Topic } from '../../topics/service.ts'
import { undoLateFence } from '../late-fence.ts'
import type { Migrations } from '../needs.ts'
import { tableModeOf } from '../table-mode.ts'
import { type Farewell, NO_FAREWELL } from './outcome.ts'

const POLL_MS = 250
const RETRY_MS = 1000
const CANCEL_WAITING = 'cancel-waiting'
const NO_TABLE = { 'iceberg.mode': 'none' }

type Context = ConnectorContext<unknown, { migrations: Migrations; tables: Tables }>

export function isCancelling(topic: Topic): boolean {
  return topic.phase === 'classic' && !topic.deleted
}

export async function windDown(context: Context, topicId: string): Promise<void> {
  const { topics } = context.services.migrations
  for (let turn = 0; !context.signal.aborted; turn++) {
    await topics.refresh()
    const topic = topics.byId(topicId)
    if (topic === undefined || !isCancelling(topic)) return
    await step(context, topic, turn === 0).catch((error) => {
      if (!isKind(error, 'conflict')) throw error
    })
    await pause(POLL_MS, context.signal)
  }
}

/** Each change is checked against the topic's epoch, as the topic may since be mirrored again. */
async function step(context: Context, topic: Topic, isFirst: boolean): Promise<void> {
  const { migrations, tables } = context.services
  const { topics, journal, offsets } = migrations
  if ((await journal.read(topic.id)).farewell === undefined) {
    await dropUndecided(context, topic)
    const farewell = await awaitTable(context, topic)
    // At once, as the table may take long, and again just before the topic's own settings go.
    if (isFirst || farewell) await unfence(context, topic)
    if (farewell === undefined || context.signal.aborted) return
    const keepsMap = farewell.table !== null && tableModeOf(topic.settings) === 'shared'
    const settings = keepsMap ? tableSettingsOf(topic) : NO_TABLE
    await topics.amend(topic, { settings }, (within) =>
      journal.note(within, topic.id, { farewell }),
    )
    return
  }
  if (tableModeOf(topic.settings) === 'none') {
    await offsets.eraseLog(topic)
    // A later table must not be handed the files of this log.
    if ((await offsets.changes(topic.id, 0n, 1)).length > 0) return
    await tables.release(topic.id)
  }
  const alarms = await topics.alarms(topic.id)
  for (const { name } of alarms) await topics.alarm(topic.id, name, undefined)
  await topics.amend(topic, { deleted: true })
}

/** No marker will be copied any more. A later mirror begins before the open transactions. */
async function dropUndecided({ services, lease }: Context, topic: Topic): Promise<void> {
  const { offsets } = services.migrations
  const bounds = await offsets.bounds(topic.id)
  if (bounds.every(({ firstOpen }) => firstOpen === undefined)) return
  if ((await offsets.walExtents(topic.id, 1)).length > 0) return
  const floors = (await offsets.bounds(topic.id)).map(({ compactedTo }) => compactedTo)
  const ends = bounds.flatMap(({ firstOpen, leaderEpoch }, partition) =>
    firstOpen === undefined ? [] : { partition, endOffset: floors[partition] ?? 0n, leaderEpoch },
  )
  await offsets.truncate({ topic, lease, ends, floors, takesFiles: false })
}

/** Nobody watches a classic topic, so this insists until it succeeds or the task stops. */
async function unfence({ services: { migrations }, signal }: Context, topic: Topic): Promise<void> {
  const { classic, topics } = migrations
  for (; !signal.aborted; await pause(RETRY_MS, signal)) {
    try {
      // Settings go by name, which may have passed to another topic.
      const [layout] = await classic.describeTopics([topic.name])
      if (layout?.id === topic.id) await undoLateFence(migrations, topic)
      return await topics.alarm(topic.id, CANCEL_WAITING, undefined)
    } catch (error) {
      const message = `Cannot make sure that Kafka has the topic's own settings. ${messageOf(error)}`
      await topics.alarm(topic.id, CANCEL_WAITING, message)
    }
  }
}

function tableSettingsOf({ settings }: Topic): SettingTexts {
  const kept = Object.entries(settings).filter(([key]) => /^(iceberg|value)\./.test(key))
  return Object.fromEntries(kept)
}

/** Nothing while the table still has records to get. */
async function awaitTable({ services }: Context, topic: Topic): Promise<Farewell | undefined> {
  const { offsets, topics } = services.migrations
  const name = await services.tables.nameOf(topic)
  if (name === undefined) return NO_FAREWELL
  // In the order in which records move, so that none can slip between two looks.
  const bounds = await offsets.bounds(topic.id)
  const pending = await offsets.changes(topic.id, 0n, 1)
  const progress = await services.tables.progress(topic.id)
  const isBehind = pending.length > 0 || bounds.some((at) => at.compactedTo < at.highWatermark)
  if (progress === undefined) {
    // A table that could never be created, or was never adopted, has nothing to catch up on.
    const isRefused = (await topics.alarms(topic.id)).some(({ name }) => name === 'table-commit')
    return isRefused || !isBehind ? NO_FAREWELL : undefined
  }
  if (isBehind) return undefined
  const ends = bounds.map((_, partition) => ({
    topicId: topic.id,
    partition,
    offset: progress.sourceOffsets.get(partition) ?? 0n,
  }))
  // An adopted table may lack records whose changes another table has applied.
  if ((await offsets.locate(ends, 1)).some((stretch) => stretch?.extents.length)) return undefined
  const resumeAt = bounds.map(({ highWatermark }, partition) => {
    const inTable = progress.sourceOffsets.get(partition)
    // A shared table has all of the log, whose end may follow a stretch that has no records.
    const isWhole = tableModeOf(topic.settings) === 'shared' && (inTable ?? 0n) < highWatermark
    return String(isWhole ? highWatermark : (inTable ?? highWatermark))
  })
  return { table: qualified(name), offsets: resumeAt }
}
