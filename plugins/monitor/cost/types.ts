// What the rest of the monitor may ask about traffic and its price.
import { service } from '../../../runtime/plugin.ts'
import type { TopicStatus } from '../../topics/service.ts'
import type { CostView } from '../views.ts'

export interface Traffic {
  readonly producedBytes: number
  readonly fetchedBytes: number
}

/** One replica's size, as far as Kafka tells. */
export interface KafkaSize {
  readonly sizeBytes: number | null
  readonly replicas?: number | null | undefined
}

/** Every map is by topic name. */
export interface Costs {
  /** The running totals of all workers. A topic's start again after a day without traffic. */
  usage(): Promise<Map<string, Traffic>>
  bills(
    statuses: readonly TopicStatus[],
    kafka: ReadonlyMap<string, KafkaSize>,
  ): Promise<Map<string, CostView>>
}
export const Costs = service<Costs>('monitor-costs')
