// Holds a transaction back from a topic that is on its way into the log or out of it.
import { isQuiescing, type Topic } from '../topics/service.ts'
import type { Guard, TopicRef } from './router.ts'

/** Whether the request may go on to a topic whose cutover is waiting for transactions to end. */
export type MayGoOn = (topic: string) => Promise<boolean>

/** Wraps the guard of the client's rights, which must have the last word. */
export function holdingTransaction(
  refs: readonly TopicRef[],
  mayGoOn: MayGoOn,
  guard: Guard,
): Guard {
  return async (place) => {
    const welcome = new Set<string>()
    for (const topic of new Set(refs.map((ref) => place(ref).topic))) {
      if (topic === undefined || !isQuiescing(topic)) continue
      if (await mayGoOn(topic.name).catch(() => false)) welcome.add(topic.id)
    }
    // A rollback cannot replay a transaction's records, so they wait for Kafka to have the topic.
    const isHeld = (topic: Topic): boolean =>
      topic.phase === 'rollback'
        ? topic.writes === 'log'
        : isQuiescing(topic) && !welcome.has(topic.id)
    return guard((ref) => {
      const found = place(ref)
      return found.topic && isHeld(found.topic) ? { to: 'held', name: found.topic.name } : found
    })
  }
}
