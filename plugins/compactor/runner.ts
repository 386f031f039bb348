// Runs jobs on this worker, and keeps a sick topic from taking the others' turns.
import type { Scope } from '../../runtime/plugin.ts'
import { messageOf } from '../../schemas/errors.ts'
import { isCompacted, type Topic, type Topics } from '../topics/service.ts'
import { compact } from './compact.ts'
import { FailedFiles } from './failed-files.ts'
import { CLEANING_ALARM, clean } from './keys/clean.ts'
import { MERGE_ALARM, merge } from './merge.ts'
import type { Compaction, Job } from './needs.ts'

const FIRST_BACKOFF_MS = 500

interface Work {
  readonly alarm: string
  /** What a failure means for the topic. */
  readonly consequence: string
  readonly maxBackoffMs: number
  /** May return an earlier error that it worked around, which keeps the alarm up. */
  run(topic: Topic): Promise<unknown>
}

/** Merges have their own queue and thread, so that fresh records never wait behind one. */
export function runJobs(scope: Scope, services: Compaction): void {
  const { topics, queue, mergeQueue, config } = services
  const walBytes = new WeakMap<Topic, number>()
  const compacting = guarded(scope, topics, {
    alarm: 'compaction',
    consequence: 'Records stay in the WAL, and out of the table,',
    maxBackoffMs: 10_000,
    async run(topic) {
      walBytes.set(topic, await compact(services, topic, walBytes.get(topic)))
    },
  })
  const failedFiles = new FailedFiles()
  const merging = guarded(scope, topics, {
    alarm: MERGE_ALARM,
    consequence: 'Some small files stay unmerged',
    maxBackoffMs: 600_000,
    run: (topic) => merge(services, topic, failedFiles),
  })
  const cleaning = guarded(scope, topics, {
    alarm: CLEANING_ALARM,
    consequence: 'Old values and tombstones stay in the log',
    maxBackoffMs: 600_000,
    run: (topic) => clean(services, topic),
  })
  queue.consume(scope, config['compactor.concurrency'], compacting)
  // Each holds its whole file until the upload, so a worker runs only one.
  mergeQueue.consume(scope, 1, async (job) => {
    const topic = topics.byId(job.topicId)
    if (topic && isCompacted(topic)) await cleaning(job)
    await merging(job)
  })
}

function guarded(scope: Scope, topics: Topics, work: Work): (job: Job) => Promise<void> {
  const resting = new Map<string, { untilMs: number; backoffMs: number }>()
  return async ({ topicId }) => {
    const rest = resting.get(topicId)
    if (rest && performance.now() < rest.untilMs) return
    await topics.refresh()
    const topic = topics.byId(topicId)
    if (topic === undefined) return
    let problem: unknown
    try {
      problem = await work.run(topic)
      resting.delete(topicId)
    } catch (error) {
      if (scope.signal.aborted) return
      if (!rest) scope.log.warn({ err: error, topic: topic.name }, `${work.alarm} failed`)
      const backoffMs = Math.min(work.maxBackoffMs, rest ? rest.backoffMs * 2 : FIRST_BACKOFF_MS)
      resting.set(topicId, { untilMs: performance.now() + backoffMs, backoffMs })
      problem = error
    }
    const alarm =
      problem === undefined
        ? undefined
        : `${work.consequence} until this is mended: ${messageOf(problem)}`
    await topics.alarm(topicId, work.alarm, alarm)
  }
}
