// How long a topic's way back stays open, and what is due as that time runs out. No I/O.
import { integer, parseSettings } from '../../../runtime/settings.ts'
import type { Topic } from '../../topics/service.ts'
import type { Entry } from '../journal.ts'

const DAY_MS = 86_400_000

export const topicSettings = {
  'rollback.window.ms': integer(
    'How long after its cutover a topic can be rolled back. Then it is finalized, with an alarm a day before.',
    7 * DAY_MS,
    { min: 0, max: 3650 * DAY_MS },
  ),
}

function windowEndMs(topic: Topic, { heldAtMs }: Entry): number {
  return (heldAtMs ?? 0) + parseSettings(topicSettings, topic.settings)['rollback.window.ms']
}

export function rollbackUntil(topic: Topic, entry: Entry): string | null {
  const isOpen = topic.marks?.wayBack === 'open' && entry.noWayBack === null
  return isOpen && topic.phase === 'diskless'
    ? new Date(windowEndMs(topic, entry)).toISOString()
    : null
}

export type Duty = 'none' | 'warn' | 'stop-sparing' | 'finalize' | 'free-disks'

/** A rollback that has begun outlasts the window. */
export function dutyOf(topic: Topic, entry: Entry, nowMs: number): Duty {
  const wayBack = topic.marks?.wayBack
  if (wayBack === undefined || topic.phase !== 'diskless' || topic.deleted) return 'none'
  if (wayBack === 'finalizing') return 'free-disks'
  const leftMs = windowEndMs(topic, entry) - nowMs
  if (leftMs <= 0) return 'finalize'
  if (wayBack === 'lost') return 'none'
  if (entry.noWayBack !== null) return 'stop-sparing'
  return leftMs <= DAY_MS ? 'warn' : 'none'
}
