// What the rest of the monitor may ask about consumer groups, and about Kafka's own logs.
import { service } from '../../../runtime/plugin.ts'
import type { GroupLag } from '../views.ts'

/** The end is the high watermark, and exclusive. */
export interface Ends {
  readonly start: bigint
  readonly end: bigint
}

/** A topic as Kafka itself has it, which for a diskless one is the shell. */
export interface KafkaLog {
  readonly id: string
  /** By partition number. Absent where the leader did not answer. */
  readonly partitions: readonly (Ends | undefined)[]
  /** On the leaders' disks, or null if one of them does not say. */
  readonly sizeBytes: number | null
  readonly replicas: number | undefined
}

export interface Findings<T> {
  /** By topic name. */
  readonly topics: ReadonlyMap<string, T>
  /** What could not be found out, each as a cause and a remedy. */
  readonly problems: readonly string[]
}

/** Neither rejects. */
export interface Lags {
  /** Every topic in Kafka but the internal ones. None on a standalone worker. */
  ends(): Promise<Findings<KafkaLog>>
  /** The groups of one topic or of all, the furthest behind first. A topic with none is absent. */
  lags(topic?: string): Promise<Findings<readonly GroupLag[]>>
}
export const Lags = service<Lags>('monitor-lags')
