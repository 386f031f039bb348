// The seam through which connectors read and write records, wherever a topic is stored.
import type { NewRecord } from '../../schemas/kafka/records.ts'
import type { SinkRecord } from '../api/index.ts'
import { service } from '../plugin.ts'

export interface TopicPartition {
  readonly topic: string
  readonly partition: number
}

export interface ReadPosition extends TopicPartition {
  /** The next offset to read. If absent, wherever the partition begins. */
  readonly offset: bigint | undefined
}

export interface Reading {
  /** Committed records only, each partition's in order. */
  readonly records: readonly SinkRecord[]
  /** Of the partitions that moved. They also pass gaps, markers and aborted records. */
  readonly positions: readonly (TopicPartition & { readonly offset: bigint })[]
}

export interface RecordReader {
  /** Waits briefly if there is nothing. An offset that its partition does not have is `invalid`. */
  read(signal: AbortSignal): Promise<Reading>
  close(): void
}

export interface PartitionBatches extends TopicPartition {
  readonly topicId: string
  /** Where this reading began. The first batch may hold earlier records, which do not count. */
  readonly offset: bigint
  /** Whole and committed, with their CRCs checked. Markers and aborted batches are left out. */
  readonly batches: readonly Buffer[]
  /** The offset to read next. It also passes gaps, markers and aborted records. */
  readonly next: bigint
  /** The last stable offset. The partition has been read to its end if `next` is no less. */
  readonly end: bigint
  /** Beyond `end` while a transaction is open. */
  readonly highWatermark?: bigint | undefined
}

export interface Round {
  /** Partitions to leave alone this time. */
  readonly skips?: (partition: TopicPartition) => boolean
  /** Whether to wait briefly for records. Unset, only if the last round had none. */
  readonly waits?: boolean
}

/** Decodes nothing, so that a large read costs the event loop little. */
export interface BatchReader {
  /** Every partition that answered, also with no batches. One that is in trouble is left out. */
  read(signal: AbortSignal, round?: Round): Promise<PartitionBatches[]>
  /** Has the next read of a partition begin at this offset. Call it between reads. */
  rewind(position: TopicPartition & { readonly offset: bigint }): void
  close(): void
}

export interface OutgoingRecord extends Omit<NewRecord, 'offset'> {
  readonly topic: string
  readonly partition?: number | undefined
}

export interface RecordWriter {
  /** Resolves when all are acknowledged. A lost answer may repeat some. One call at a time. */
  write(records: readonly OutgoingRecord[], signal: AbortSignal): Promise<void>
  close(): void
}

/** Readers and writers follow a topic through its cutover. A long outage is `unavailable`. */
export interface Records {
  /** The partition counts of these topics, or of all but Kafka's own. Missing ones are left out. */
  partitionCounts(names?: readonly string[]): Promise<Map<string, number>>
  reader(positions: readonly ReadPosition[]): RecordReader
  batchReader(positions: readonly ReadPosition[]): BatchReader
  writer(): RecordWriter
}
export const Records = service<Records>('records')
