// What a topic's settings and phase allow key compaction to do. No I/O.
import { isCompacted, kafkaSetting, type Topic } from '../../topics/service.ts'
import { mayTrim } from '../retention-policy.ts'

export interface KeyPolicy {
  readonly minDirtyRatio: number
  readonly minLagMs: number
  readonly maxLagMs: number
  readonly tombstoneMs: number
}

/** Nothing unless the log may be cleaned now. A way back to Kafka needs every offset's record. */
export function keyPolicyOf(topic: Topic): KeyPolicy | undefined {
  if (topic.deleted || !isCompacted(topic)) return undefined
  if (!mayTrim(topic) && topic.phase !== 'mirroring') return undefined
  return {
    minDirtyRatio: numberOf(topic, 'min.cleanable.dirty.ratio', 0.5),
    minLagMs: minLagMsOf(topic),
    maxLagMs: numberOf(topic, 'max.compaction.lag.ms', Number.POSITIVE_INFINITY),
    tombstoneMs: numberOf(topic, 'delete.retention.ms', 86_400_000),
  }
}

export function minLagMsOf(topic: Topic): number {
  return isCompacted(topic) ? numberOf(topic, 'min.compaction.lag.ms', 0) : 0
}

/** Kafka has checked the value. `fallback` is its default. */
function numberOf(topic: Topic, key: string, fallback: number): number {
  const value = Number.parseFloat(kafkaSetting(topic, key) ?? '')
  return value >= 0 ? value : fallback
}
