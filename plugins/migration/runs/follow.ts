// Follows migrations from a terminal, until each has ended.

import { setTimeout as delay } from 'node:timers/promises'
import type { WorkerClient } from '../../../runtime/cli/remote.ts'
import { progressBar } from '../../../runtime/cli/terminal.ts'
import { migratedMessage } from '../../../schemas/endings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Target } from '../journal.ts'
import { type MigratingStatus, progressOf } from '../progress.ts'
import { getPatiently, POLL_MS, statusOf } from '../remote.ts'
import { hasEnded, isUnderWay, type RunStatus } from './run.ts'

const RUN_POLL_MS = 500

export type Say = (line: string) => void

export async function followTopic(
  worker: WorkerClient,
  name: string,
  target: Target,
): Promise<{ status: MigratingStatus; message: string }> {
  const bar = progressBar()
  try {
    for (let atStart: MigratingStatus | undefined; ; await delay(POLL_MS)) {
      const status = await statusOf(worker, name)
      if (status.lag !== undefined) atStart ??= status
      const progress = progressOf(status, target, atStart)
      if (progress.state === 'running') bar.update(progress.message, progress.fraction)
      else if (progress.state === 'done') return { status, message: progress.message }
      else throw new IcebridgeError('conflict', progress.message)
    }
  } finally {
    bar.done()
  }
}

/** Says each topic's outcome as it comes, and returns the names of those that were migrated. */
export async function followRun(worker: WorkerClient, run: RunStatus, say: Say): Promise<string[]> {
  const bar = progressBar()
  const told = new Set<string>()
  const migrated: string[] = []
  try {
    for (
      let { topics } = run;
      ;
      { topics } = await getPatiently<RunStatus>(worker, `/runs/${run.id}`)
    ) {
      for (const { name, error } of topics.filter(
        (each) => hasEnded(each) && !told.has(each.name),
      )) {
        const message = error ?? migratedMessage(await statusOf(worker, name))
        bar.done()
        told.add(name)
        if (error === null) {
          migrated.push(name)
          say(message)
        } else process.stderr.write(`${name} failed. ${message}\n`)
      }
      if (topics.every(hasEnded)) return migrated
      bar.update(summaryOf(topics), told.size / topics.length)
      await delay(RUN_POLL_MS)
    }
  } finally {
    bar.done()
  }
}

function summaryOf(topics: RunStatus['topics']): string {
  const begun = topics
    .filter(isUnderWay)
    .map(({ name, state }) => (state === 'waiting' ? `${name} (waiting)` : name))
  const ended = `${topics.filter(hasEnded).length} of ${topics.length} topics ended`
  return begun.length === 0 ? ended : `${ended}; under way: ${begun.join(', ')}`
}
