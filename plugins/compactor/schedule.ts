// Publishes a job for each topic whose WAL is old enough or large enough, or that has files to merge.
import type { Scope } from '../../runtime/plugin.ts'
import { Bell, repeat } from '../../runtime/waiting.ts'
import type { Backlog } from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'
import { abandonsOpenTransactions } from './committed.ts'
import { MERGE_ALARM, nextMerge } from './merge.ts'
import { CHANGES_CHANNEL, type Compaction } from './needs.ts'
import { freshnessObjectiveMs } from './service.ts'

/** The rest of the interval is for noticing the backlog, the job, and the table commit. */
const WAITING_SHARE = 0.8
/** An objective is a promise, so it leaves this much more for them, as far as it can. */
const OBJECTIVE_MARGIN_MS = 5000
const LEAST_WAITING_SHARE = 0.25
const MAX_TICK_MS = 1000
/** A log's start moves with no change of files, and that can allow a merge. */
const SETTLED_MS = 3_600_000

/** How long records gather in the WAL before a job takes them. */
export function gatheringMs(intervalMs: number, objectiveMs: number): number {
  const inTimeMs = objectiveMs * WAITING_SHARE - OBJECTIVE_MARGIN_MS
  return Math.min(intervalMs * WAITING_SHARE, Math.max(inTimeMs, objectiveMs * LEAST_WAITING_SHARE))
}

/** What waits for an open transaction does not count, since a job could not take it. */
export function isDue(
  backlog: Backlog,
  topic: Topic | undefined,
  config: Compaction['config'],
  nowMs: number,
): boolean {
  const takesAll = topic !== undefined && abandonsOpenTransactions(topic)
  const oldestMs = takesAll ? backlog.oldestCommitMs : backlog.oldestStableMs
  if (oldestMs === undefined) return false
  // No more records come to a mirror that is being cancelled, and its user is waiting.
  if (topic?.phase === 'classic') return true
  if (backlog.stableBytes >= config['compactor.job.bytes']) return true
  return (
    nowMs - oldestMs >= gatheringMs(config['compactor.interval.ms'], freshnessObjectiveMs(topic))
  )
}

export function schedule(scope: Scope, services: Compaction): void {
  const { database, topics, offsets, queue, config } = services
  const swapped = new Bell()
  scope.defer(database.listen(CHANGES_CHANNEL, () => swapped.ring()))
  const tickMs = Math.min(MAX_TICK_MS, Math.max(50, config['compactor.interval.ms'] / 10))
  const publishDue = async (signal: AbortSignal): Promise<void> => {
    const due = (await offsets.backlog()).filter((backlog) =>
      isDue(backlog, topics.byId(backlog.topicId), config, Date.now()),
    )
    for (const { topicId } of due.sort((a, b) => a.oldestCommitMs - b.oldestCommitMs)) {
      await queue.publish(`compact-${topicId}`, { topicId }, signal)
    }
  }
  repeat(scope, 'scheduling compaction', tickMs, publishDue, swapped)
  repeat(scope, 'scheduling merges', tickMs, mergePublisher(services))
}

/** A topic with nothing to merge is left alone until it or its files change, or for a while. */
function mergePublisher(services: Compaction): (signal: AbortSignal) => Promise<void> {
  const { topics, offsets, mergeQueue } = services
  const settled = new WeakMap<Topic, { sequence: bigint; untilMs: number }>()
  return async (signal) => {
    for (const [topicId, sequence] of await offsets.lastSequences()) {
      const topic = topics.byId(topicId)
      if (topic === undefined || signal.aborted) continue
      const last = settled.get(topic)
      if (last?.sequence === sequence && performance.now() < last.untilMs) continue
      if ((await nextMerge(services, topic)).length > 0) {
        await mergeQueue.publish(`merge-${topicId}`, { topicId }, signal)
        continue
      }
      await topics.alarm(topicId, MERGE_ALARM, undefined)
      settled.set(topic, { sequence, untilMs: performance.now() + SETTLED_MS })
    }
  }
}
