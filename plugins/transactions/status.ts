// Adds to a transactional topic's status how much of it `read_committed` consumers cannot see yet.
import { stabilityOf } from '../diskless/service.ts'
import type { OffsetMap } from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'
import { markerTopicOf } from './names.ts'

export async function reportTransactions(
  offsets: OffsetMap,
  topics: readonly Topic[],
): Promise<Map<string, Record<string, unknown>>> {
  const reports = new Map<string, Record<string, unknown>>()
  const transactional = topics.filter(({ marks }) => marks?.transactional)
  const bounds = await offsets.boundsOfAll(transactional.map(({ id }) => id))
  for (const topic of transactional) {
    reports.set(topic.id, {
      marker_topic: markerTopicOf(topic),
      ...stabilityOf(bounds.get(topic.id) ?? []),
    })
  }
  return reports
}
