// What the admin handlers work with, and how each of them begins and ends a change.
import { deadline } from '../../../runtime/waiting.ts'
import type { Topic } from '../../topics/service.ts'
import type { Needs } from '../broker/needs.ts'
import type { AdminConfig } from './settings.ts'

/** A worker that has died counts as live for a while, and clients wait 30 s at the most. */
const SPREAD_MS = 5000

export interface Admin extends Pick<Needs, 'scope' | 'database' | 'topics' | 'offsets'> {
  readonly config: AdminConfig
  brokerIds(): Promise<number[]>
  /** One change at a time on this worker, each on a fresh copy of the topics. */
  inTurn<T>(change: () => Promise<T>): Promise<T>
}

/** The changes hold even if some worker is slow to say that it knows. */
export async function untilKnown(
  { topics, scope }: Admin,
  changed: readonly Topic[],
  limitMs = SPREAD_MS,
): Promise<void> {
  // Workers read changes in order, so one that knows the last knows them all.
  const last = changed.at(-1)
  if (last === undefined) return
  await topics.acknowledged(last, deadline(limitMs, scope.signal)).catch(() => undefined)
}
