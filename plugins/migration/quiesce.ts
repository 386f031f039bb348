// Lets a topic's transactions finish before its cutover holds produces.
import { IcebridgeError } from '../../schemas/errors.ts'
import { isQuiescing, type Topic } from '../topics/service.ts'
import { insist, layoutOf } from './kafka-view.ts'
import type { Migrations } from './needs.ts'
import { checkQuiet } from './transactions.ts'

/**
 * One topic quiesces at a time: two transactions that each have one of two such topics, and are
 * held at the other, would keep both cutovers waiting until their deadlines.
 */
export function untilItsTurn({ topics }: Migrations, signal: AbortSignal): Promise<void> {
  return insist(signal, async () => {
    await topics.refresh()
    const other = topics.all().find((topic) => isQuiescing(topic) && !topic.deleted)
    if (other === undefined) return
    throw new IcebridgeError('unavailable', `The cutover of ${other.name} goes first.`)
  })
}

/** `gave-way` if another topic began to quiesce at the same moment, and goes first. */
export async function untilQuiet(
  { classic, topics }: Migrations,
  topic: Topic,
  signal: AbortSignal,
): Promise<'quiet' | 'gave-way'> {
  const goesFirst = (other: Topic): boolean =>
    isQuiescing(other) && !other.deleted && other.id < topic.id
  await topics.acknowledged(topic, signal)
  return insist(signal, async () => {
    if (topics.all().some(goesFirst)) return 'gave-way'
    await checkQuiet(classic, await layoutOf(classic, topic))
    return 'quiet'
  })
}
