// Names a marker topic after its topic's id, so that a later topic of the same name gets its own.
import type { Topic } from '../topics/service.ts'

const PREFIX = '__icebridge_markers_'

export function markerTopicOf(topic: Pick<Topic, 'id'>): string {
  return PREFIX + topic.id
}

export function topicIdIn(name: string): string | undefined {
  return name.startsWith(PREFIX) ? name.slice(PREFIX.length) : undefined
}
