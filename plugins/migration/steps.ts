// Decides a migration's next step from durable state alone, so that any worker can resume it.
import { isQuiescing, type Topic } from '../topics/service.ts'
import type { Entry } from './journal.ts'

export type Step =
  'wait' | 'hold' | 'quiesce' | 'release' | 'seal' | 'abort' | 'lift' | 'open' | 'done'

/** The alarm that says what a cutover has long been waiting for. */
export const CUTOVER_WAITING = 'cutover-waiting'

/** Cutovers that may run into their deadline before the migration gives up. */
const MAX_ATTEMPTS = 3

export function nextStep(topic: Topic, entry: Entry, remainingMs: number): Step {
  if (topic.deleted || topic.phase === 'classic' || topic.writes === 'log') return 'done'
  if (topic.reads === 'log') return 'open'
  if (isQuiescing(topic)) return remainingMs > 0 ? 'quiesce' : 'release'
  if (topic.writes === 'kafka') {
    return entry.target === 'diskless' && entry.error === null ? 'hold' : 'wait'
  }
  if (entry.abortReason !== null) return 'lift'
  return remainingMs > 0 ? 'seal' : 'abort'
}

/** The entry's changes once an aborted cutover has let produces go on. */
export function afterAbort(entry: Entry): Partial<Entry> {
  const failedAttempts = entry.failedAttempts + 1
  const error =
    failedAttempts < MAX_ATTEMPTS
      ? null
      : `The cutover gave up after ${failedAttempts} attempts, and the topic stays on Kafka. ` +
        `${entry.abortReason} Mend that or raise cutover.timeout.ms, then migrate again.`
  return { abortReason: null, failedAttempts, error }
}
