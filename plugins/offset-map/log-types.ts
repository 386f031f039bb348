// A log as the map describes it: its bounds, extents, files and changes.
import type { ByteRange } from '../storage/service.ts'

export interface PartitionKey {
  readonly topicId: string
  readonly partition: number
}

/** A partition as a key of a `Map`. */
export function nameOf({ topicId, partition }: PartitionKey): string {
  return `${topicId}/${partition}`
}

export interface Bounds {
  readonly logStart: bigint
  readonly highWatermark: bigint
  /** Where the oldest open transaction begins, else the high watermark. Never below `logStart`. */
  readonly lastStable: bigint
  /** Where the oldest open transaction begins, even below `logStart`. Records before it are decided. */
  readonly firstOpen?: bigint | undefined
  /** No transaction was aborted at a later offset. Absent if none ever was. */
  readonly lastAbort?: bigint | undefined
  /** What new batches are stamped with: frozen at the seal. */
  readonly leaderEpoch: number
  /** No offset below this is in a WAL object any more. */
  readonly compactedTo: bigint
}

/** A range of offsets in which gaps are legal. `endOffset` is exclusive. */
export interface Span {
  readonly partition: number
  readonly firstOffset: bigint
  readonly endOffset: bigint
  readonly maxTimestamp: bigint
  /** The size as Kafka batches, which `retention.bytes` counts. */
  readonly logBytes: number
}

/** Whole batches, back to back. `placeBatches` gives them their offsets. */
export interface WalExtent extends Span {
  readonly kind: 'wal'
  readonly objectKey: string
  readonly objectBytes: number
  readonly range: ByteRange
  /** Absent for mirrored batches, which already carry their offsets and epochs. */
  readonly leaderEpoch: number | undefined
}

/** Whole batches, as consecutive rows of one row group. */
export interface RowSpan extends Span {
  readonly rowGroup: number
  readonly firstRow: number
  readonly rowCount: number
}
export interface ParquetExtent extends RowSpan {
  readonly kind: 'parquet'
  readonly objectKey: string
}
export type Extent = WalExtent | ParquetExtent

export interface DataFile {
  readonly key: string
  readonly sizeBytes: number
  readonly footerBytes: number
  readonly rowCount: number
  /** The version of the topic's columns that it was written with. */
  readonly columnsVersion: number
  readonly maxTimestamp: bigint
}

/** One entry of a topic's ordered change log, which its table follows. */
export interface Change {
  readonly sequence: bigint
  readonly added: readonly DataFile[]
  readonly removed: readonly DataFile[]
  /** For each partition that moved on, the offset below which the table is then complete. */
  readonly sourceOffsets: ReadonlyMap<number, bigint>
}

export interface Seal {
  readonly partition: number
  readonly endOffset: bigint
  readonly leaderEpoch: number
}

/** Its records are the producer's transactional ones between the two offsets. */
export interface AbortedTransaction {
  readonly producerId: bigint
  readonly firstOffset: bigint
  readonly markerOffset: bigint
}

/** Read at one instant. */
export interface Aborts {
  readonly bounds: Bounds
  readonly aborted: AbortedTransaction[]
}

/** A producer in one partition, as DescribeProducers shows it. What is unknown is -1. */
export interface ProducerView {
  readonly producerId: bigint
  readonly producerEpoch: number
  readonly lastSequence: number
  readonly lastTimestamp: bigint
  readonly coordinatorEpoch: number
  /** The first offset of its open transaction. */
  readonly openedAt: bigint | undefined
}

/** All that a partition holds from offset `from` up to `to`, read at one instant with its bounds. */
export interface Stretch extends PartitionKey {
  readonly bounds: Bounds
  readonly from: bigint
  readonly to: bigint
  readonly extents: readonly Extent[]
}

export interface Position extends PartitionKey {
  readonly offset: bigint
}

export interface EpochStart {
  readonly leaderEpoch: number
  readonly startOffset: bigint
}
