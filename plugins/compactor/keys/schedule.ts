// Publishes a job for each compacted topic that is due for a pass.
import type { Scope } from '../../../runtime/plugin.ts'
import { repeat } from '../../../runtime/waiting.ts'
import { isCompacted } from '../../topics/service.ts'
import type { Compaction } from '../needs.ts'
import { roundMsOf } from '../retention.ts'
import { CLEANING_ALARM, nextPass } from './clean.ts'

/** It is the topic's merge job, so that the two never work on its files at once. */
export function scheduleCleaning(scope: Scope, services: Compaction): void {
  const { topics, mergeQueue, config } = services
  repeat(scope, 'scheduling key compaction', roundMsOf(config), async (signal) => {
    for (const topic of topics.all().filter(isCompacted)) {
      if (await nextPass(services, topic, Date.now())) {
        await mergeQueue.publish(`merge-${topic.id}`, { topicId: topic.id }, signal)
      } else {
        await topics.alarm(topic.id, CLEANING_ALARM, undefined)
      }
    }
  })
}
