// What the migration's commands share when they talk to a worker.

import { setTimeout as delay } from 'node:timers/promises'
import type { WorkerClient } from '../../runtime/cli/remote.ts'
import { confirm } from '../../runtime/cli/terminal.ts'
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import { expand, isPattern, type Listed } from './patterns.ts'
import type { MigratingStatus } from './progress.ts'

export const POLL_MS = 200
/** A migration outlives its worker, so a command waits this long for one to come back. */
const PATIENCE_MS = 60_000

export const topicPath = (name: string): string => `/topics/${encodeURIComponent(name)}`

export async function getPatiently<T>(worker: WorkerClient, path: string): Promise<T> {
  for (const giveUpMs = Date.now() + PATIENCE_MS; ; await delay(POLL_MS)) {
    try {
      return await worker.request<T>('GET', path)
    } catch (error) {
      if (!isKind(error, 'unavailable') || Date.now() > giveUpMs) throw error
    }
  }
}

export function statusOf<T = MigratingStatus>(worker: WorkerClient, name: string): Promise<T> {
  return getPatiently<T>(worker, topicPath(name))
}

/** The topics that a command's arguments stand for: names, or patterns. */
export async function topicsNamed(
  worker: WorkerClient,
  typed: readonly string[],
): Promise<string[]> {
  const given = typed.map((argument) => argument.trim())
  const topics = given.some(isPattern) ? await worker.request<Listed[]>('GET', '/topic-names') : []
  return expand(given, topics)
}

export async function confirmOrStop(question: string, yes: boolean | undefined): Promise<void> {
  if (!(await confirm(question, yes))) throw new IcebridgeError('conflict', 'Nothing was changed.')
}

/** Ctrl-C stops the waiting, and not the `work` ("migration") that is waited for. */
export function leaveOnInterrupt(work: string): void {
  process.once('SIGINT', () => {
    process.stderr.write(`\nThe ${work} goes on. Follow it with "icebridge status".\n`)
    process.exit(1)
  })
}
