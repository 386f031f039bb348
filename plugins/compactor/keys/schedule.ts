// Publishes a job for each compacted topic that is due for a pass.
import type { Scope } from '../../../runtime/plugin.ts'
import { repeat } from '../../../runtime/waiting.ts'
import type { Topic } from '../../topics/service.ts'
import type { Compaction } from '../needs.ts'
import { roundMsOf } from '../retention.ts'
import { CLEANING_ALARM, nextPass } from './clean.ts'

/** It is the topic's merge job, so that the two never work on its files at once. */
export function scheduleCleaning(scope: Scope, services: Compaction): void {
  const { topics, mergeQueue, config } = services
  // Also a topic that is no longer compacted loses its alarm, at one statement for each change.
  const cleared = new WeakSet<Topic>()
  repeat(scope, 'scheduling key compaction', roundMsOf(config), async (signal) => {
    for (const topic of topics.all()) {
      if (await nextPass(services, topic, Date.now())) {
        cleared.delete(topic)
        await mergeQueue.publish(`merge-${topic.id}`, { topicId: topic.id }, signal)
      } else if (!cleared.has(topic)) {
        await topics.alarm(topic.id, CLEANING_ALARM, undefined)
        cleared.add(topic)
      }
    }
  })
}
