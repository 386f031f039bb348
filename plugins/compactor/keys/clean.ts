// One job: a pass of key compaction over a topic's files, if one is due.
//
// Each file is swapped by itself, and the log is right after every swap: a record goes only for a
// later one of its key, and a tombstone only once a whole earlier pass has been recorded.
import { isDeepStrictEqual } from 'node:util'
import { isKind } from '../../../schemas/errors.ts'
import type { CleanableFile, Span } from '../../offset-map/service.ts'
import type { KeyCleaner, MergedFile } from '../../parquet/service.ts'
import type { Topic } from '../../topics/service.ts'
import { CHANGES_CHANNEL, type Compaction } from '../needs.ts'
import { hasCopyTable, hasTable } from '../retention-policy.ts'
import { type LogState, type PassPlan, planPass, progressAfter } from './pass-plan.ts'
import { keyPolicyOf } from './policy.ts'

export const CLEANING_ALARM = 'key-compaction'
/** A copy table that is further behind than this has copied nothing, as far as a pass knows. */
const MAX_PENDING_CHANGES = 1000

export async function nextPass(
  services: Compaction,
  topic: Topic,
  nowMs: number,
): Promise<(PassPlan & LogState) | undefined> {
  const policy = keyPolicyOf(topic)
  if (policy === undefined) return undefined
  const log = await readLog(services, topic)
  const plan = planPass(log, policy, nowMs)
  return plan && { ...log, ...plan }
}

async function readLog({ offsets }: Compaction, topic: Topic): Promise<LogState> {
  const { progress, files } = await offsets.cleaningView(topic.id)
  if (!hasCopyTable(topic)) {
    // Below the log's start a shared table still has old values, which tombstones must take along.
    const isRead = (file: CleanableFile): boolean =>
      file.isInLog || (hasTable(topic) && !file.hasLeftTable)
    return { progress, files: files.filter(isRead), isUncopied: () => false }
  }
  // Read after the files, the changes name each of them that the table has not passed.
  const changes = await offsets.changes(topic.id, 0n, MAX_PENDING_CHANGES)
  const pending = new Set(changes.flatMap(({ added }) => added.map(({ key }) => key)))
  const isHeld = changes.some(({ added, removed }) => added.length + removed.length === 0)
  const isFarBehind = isHeld || changes.length === MAX_PENDING_CHANGES
  return { progress, files, isUncopied: (key) => isFarBehind || pending.has(key) }
}

export async function clean(services: Compaction, topic: Topic, clock = Date.now): Promise<void> {
  const { offsets, parquet, topics, config } = services
  const policy = keyPolicyOf(topic)
  if (policy === undefined || !(await nextPass(services, topic, clock()))) return
  // Only files that are listed after this are safe from a mirror's truncation.
  const pass = await offsets.beginCleaning(topic.id)
  const plan = await nextPass(services, topic, clock())
  if (plan === undefined) return
  const cleaner = parquet.keyCleaner(topic.id, {
    cleanedTo: plan.progress?.cleanedTo ?? [],
    expiredTo: plan.expired.at(-1)?.ends ?? [],
    maxKeys: plan.dirty.reduce((sum, file) => sum + file.rowCount, 0),
    maxMapBytes: config['compactor.key.map.bytes'],
  })
  for (const { key } of plan.dirty) {
    // The map may have no hole, so it ends at a file that is gone.
    if (!(await whileInLog(services, key, (file) => cleaner.map(file)))) break
  }

  const mapped = cleaner.mapped()
  const isMapped = (span: Span): boolean => span.firstOffset < (mapped.ends[span.partition] ?? 0)
  const done = new Set<string | undefined>()
  for (const { key } of plan.files) {
    if (!isDeepStrictEqual(topics.byId(topic.id), topic)) return
    await whileInLog(services, key, async (file) => {
      if (file.extents.some(isMapped)) done.add(await cleanFile(services, topic, cleaner, file))
    })
  }
  // A swap may have been refused, or another job may have moved old values into a new file.
  for (const { key } of (await readLog(services, topic)).files) {
    if (!done.has(key) && (await offsets.fileExtents(key)).some(isMapped)) return
  }
  const kept = plan.progress?.horizons.slice(plan.expired.length) ?? []
  await offsets.finishCleaning(topic.id, pass, progressAfter(kept, mapped, policy, clock()))
}

/** Nothing if retention or another job has taken the file, before the work or during it. */
async function whileInLog<T>(
  { offsets }: Compaction,
  key: string,
  work: (file: MergedFile) => Promise<T>,
): Promise<T | undefined> {
  const extents = await offsets.fileExtents(key)
  if (extents.length === 0) return undefined
  try {
    return await work({ key, extents })
  } catch (error) {
    if (isKind(error, 'missing') && (await offsets.fileExtents(key)).length === 0) return undefined
    throw error
  }
}

/** Returns the key of the clean file that the log now has in this place, if any. */
async function cleanFile(
  { offsets, database }: Compaction,
  topic: Topic,
  cleaner: KeyCleaner,
  file: MergedFile,
): Promise<string | undefined> {
  const left = await cleaner.clean(file)
  if (left === 'unchanged') return file.key
  const successor = left === 'emptied' ? undefined : left
  if (await offsets.swapCleaned({ topicId: topic.id, replaced: file.extents, successor })) {
    database.notify(CHANGES_CHANNEL, topic.id)
    return successor?.file.key
  }
  if (successor) await offsets.abandon([successor.file.key])
  return undefined
}
