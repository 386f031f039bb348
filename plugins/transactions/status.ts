// Adds to a transactional topic's status how much of it `read_committed` consumers cannot see yet.
import { type Log, stabilityOf } from '../diskless/service.ts'
import type { Topic } from '../topics/service.ts'
import { markerTopicOf } from './names.ts'

export async function reportTransactions(
  log: Log,
  topics: readonly Topic[],
): Promise<Map<string, Record<string, unknown>>> {
  const reports = new Map<string, Record<string, unknown>>()
  for (const topic of topics.filter(({ marks }) => marks?.transactional)) {
    const bounds = await log.bounds(topic.id)
    reports.set(topic.id, {
      marker_topic: markerTopicOf(topic),
      ...stabilityOf(bounds),
    })
  }
  return reports
}
