// Reads a topic's layout in Kafka, and patiently, as it reaches the brokers one by one.
import { pause, unlessAborted } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import type { Classic } from '../classic/service.ts'
import type { UpstreamTopic } from '../gateway/service.ts'
import type { Topic } from '../topics/service.ts'

const FIRST_RETRY_MS = 5
const MAX_RETRY_MS = 200

/** Repeats an attempt for as long as it throws `unavailable`, or until the signal aborts. */
export async function insist<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  let obstacle: unknown
  for (let delayMs = FIRST_RETRY_MS; ; delayMs = Math.min(MAX_RETRY_MS, delayMs * 1.3)) {
    try {
      return await unlessAborted(attempt(), signal, 'A request to Kafka')
    } catch (error) {
      if (!isKind(error, 'unavailable')) throw error
      // An attempt that the signal cut short says less than the one before it.
      if (!signal.aborted || obstacle === undefined) obstacle = error
      await pause(delayMs, signal)
      if (signal.aborted) throw obstacle
    }
  }
}

export async function layoutOf(classic: Classic, topic: Topic): Promise<UpstreamTopic> {
  const [layout] = await classic.describeTopics([topic.name])
  if (layout?.id === topic.id) return layout
  throw new IcebridgeError('unavailable', `Kafka no longer lists ${topic.name}.`)
}

/** For a name that a user gave, which may be no topic's. */
export async function layoutNamed(classic: Classic, name: string): Promise<UpstreamTopic> {
  const [layout] = await classic.describeTopics([name])
  if (layout) return layout
  throw new IcebridgeError('missing', `Kafka has no topic named ${name}.`)
}
