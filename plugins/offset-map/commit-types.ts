// What a commit takes, and what it answers.
import type { Lease } from '../../runtime/plugin.ts'
import type { Transaction } from '../../runtime/services.ts'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import type { Marker, Verdict } from '../../schemas/kafka/marker.ts'
import type { PartitionKey, Stretch } from './log-types.ts'

/** A coordinator's word that a producer may open a transaction in a partition. */
export interface Permit {
  /** As it was before the coordinator was asked. A later marker of the producer voids the permit. */
  readonly markerCursor: bigint
  /** Whether the transaction follows Kafka's second protocol, in which each has its own epoch. */
  readonly isV2: boolean
}

/** Bytes in a WAL object, for a topic as its writer saw it. */
interface Staged extends PartitionKey {
  readonly routeEpoch: number
  readonly position: number
}

export interface ProducedBatch extends Staged {
  readonly header: BatchHeader
  /** An earlier batch of this producer that failed here, and that it has yet to send again. */
  readonly failedSequence?: number | undefined
  readonly permit?: Permit | undefined
  /** What the batch says, if it is a marker. */
  readonly marker?: Marker | undefined
}

/** Batches that take the high watermark from `from` to `to`. */
export interface MirroredRun extends Staged {
  readonly from: bigint
  readonly to: bigint
  readonly headers: readonly BatchHeader[]
  /** By offset, what its markers say. */
  readonly verdicts?: ReadonlyMap<bigint, Verdict> | undefined
}

/** Kept or refused as a whole. */
export interface MirroredGroup {
  readonly lease: Lease
  readonly runs: readonly MirroredRun[]
}

/** A WAL object that is in the store. Each partition's batches are listed in their order. */
export interface Upload {
  readonly key: string
  readonly sizeBytes: number
  /** When the upload began. */
  readonly createdMs: number
  readonly produced: readonly ProducedBatch[]
  readonly mirrored: readonly MirroredGroup[]
  /** More work for the commit's transaction. If it throws `conflict`, nothing is committed. */
  readonly within?: (transaction: Transaction, committed: Committed) => Promise<void>
}

/** A duplicate gets the offset and timestamp of the original, and a skipped marker gets -1. */
export type Placement =
  | { readonly baseOffset: bigint; readonly maxTimestamp: bigint; readonly logStart: bigint }
  | { readonly errorCode: number; readonly errorMessage: string; readonly needsPermit?: true }

export interface Committed {
  readonly placements: readonly Placement[]
  /** For each mirrored group, why it was refused. */
  readonly refusals: readonly (Error | undefined)[]
  /** What each partition gained. */
  readonly growth: readonly Stretch[]
}
