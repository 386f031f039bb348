// One job: merges the next run of a topic's small files, if it has one.
import { isKind } from '../../schemas/errors.ts'
import type { MergeCandidate } from '../offset-map/service.ts'
import type { MergedFile } from '../parquet/service.ts'
import type { Topic } from '../topics/service.ts'
import { publishFile } from './compact.ts'
import { FailedFiles } from './failed-files.ts'
import { minLagMsOf } from './keys/policy.ts'
import { LAST_GROWTH, planMerge } from './merge-plan.ts'
import type { Compaction } from './needs.ts'
import { hasTable, logLimitsOf, tableRetentionMsOf } from './retention-policy.ts'

export const MERGE_ALARM = 'merge'
/** Retention drops whole files, so a file spans at most this share of what the topic retains. */
const RETENTION_SHARE = 0.1

/** Files below the log's start can hold back only the table's retention, so they may be wider. */
export async function nextMerge(
  { offsets, config }: Compaction,
  topic: Topic,
  isLeftOut: (key: string) => boolean = () => false,
): Promise<readonly MergeCandidate[]> {
  if (topic.deleted) return []
  const sizeBytes = config['compactor.file.bytes']
  const small = await offsets.mergeCandidates(topic.id, Math.floor(sizeBytes / LAST_GROWTH))
  const files = small.filter(({ key }) => !isLeftOut(key))
  const log = logLimitsOf(topic)
  const ofTable = { sizeBytes, logBytes: Infinity, widthMs: shareOf(tableRetentionMsOf(topic)) }
  const ofBoth = {
    sizeBytes,
    logBytes: shareOf(log.sizeBytes) * topic.partitions,
    widthMs: Math.min(shareOf(log.ageMs), ofTable.widthMs),
  }
  // A file is cleaned once its newest record is old enough, so merges must not keep renewing it.
  const lagMs = minLagMsOf(topic)
  const isYoung = (file: MergeCandidate): boolean => lagMs > 0 && file.latestMs > Date.now() - lagMs
  const ofYoung = { ...ofBoth, widthMs: Math.min(ofBoth.widthMs, shareOf(lagMs)) }
  const young = files.filter((file) => file.isInLog && isYoung(file))
  const inLog = files.filter((file) => file.isInLog && !isYoung(file))
  const belowLog = files.filter((file) => !file.isInLog && hasTable(topic))
  const plans = [planMerge(inLog, ofBoth), planMerge(young, ofYoung), planMerge(belowLog, ofTable)]
  return plans.find((chosen) => chosen.length > 0) ?? []
}

/** Throws if the merge fails. Else it returns the error of a file that it has left out, if any. */
export async function merge(
  services: Compaction,
  topic: Topic,
  failed = new FailedFiles(),
): Promise<unknown> {
  let standingError: unknown
  const chosen = await nextMerge(services, topic, (key) => {
    const error = failed.errorOf(key)
    standingError ??= error
    return error !== undefined
  })
  const keys = chosen.map(({ key }) => key)
  try {
    await mergeFiles(services, topic, keys)
  } catch (error) {
    failed.add(keys, error)
    throw error
  }
  return standingError
}

async function mergeFiles(
  services: Compaction,
  topic: Topic,
  keys: readonly string[],
): Promise<void> {
  const { offsets, parquet } = services
  const files: MergedFile[] = []
  for (const key of keys) files.push({ key, extents: await offsets.fileExtents(key) })
  const replaced = files.flatMap(({ extents }) => extents)
  if (files.length === 0 || files.some(({ extents }) => extents.length === 0)) return
  try {
    await publishFile(services, topic, replaced, await parquet.merge(topic.id, files))
  } catch (error) {
    if (!isKind(error, 'missing')) throw error
    // It is no fault if retention or another merge took a file meanwhile.
    for (const { key } of files) if ((await offsets.fileExtents(key)).length === 0) return
    throw error
  }
}

function shareOf(retained: number | undefined): number {
  return retained === undefined ? Infinity : retained * RETENTION_SHARE
}
