// The diskless log: the write and fetch engine. Outcomes carry Kafka's error codes.
import { type Lease, service } from '../../runtime/plugin.ts'
import type {
  AbortedTransaction,
  Bounds,
  Marker,
  OffsetMap,
  PartitionKey,
  Permit,
  Position,
  Upload,
  WalExtent,
} from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'

export type { Marker, Permit, ProducerView } from '../offset-map/service.ts'

/** Absent for `read_uncommitted`. */
export type Isolation = 'committed' | undefined

export interface Append {
  /** As the caller saw it: the commit answers NOT_ENOUGH_REPLICAS if its epoch has moved. */
  readonly topic: Topic
  readonly partition: number
  /** As the client sent them, not yet validated. */
  readonly records: Buffer | null
  /** The Produce request's version, since zstd needs 7. */
  readonly produceVersion?: number
  /** Needed by a batch that opens a transaction in the partition. */
  readonly permit?: Permit | undefined
}

export interface Appended {
  readonly errorCode: number
  readonly errorMessage?: string
  /** The records at fault, as a Produce response lists them. */
  readonly recordErrors?: readonly { batchIndex: number; batchIndexErrorMessage: string }[]
  /** With INVALID_TXN_STATE: the batch would open a transaction, and has no permit that holds. */
  readonly needsPermit?: true
  /** -1 with an error. */
  readonly baseOffset: bigint
  readonly logAppendTimeMs: bigint
  readonly logStart: bigint
}

/** Batches from Kafka, to be kept at their own offsets. */
export interface Copy {
  readonly topic: Topic
  readonly partition: number
  /** The high watermark that they follow: `conflict` if the log is elsewhere. */
  readonly from: bigint
  /** Whole batches whose CRCs were checked. May be empty, to pass a gap. */
  readonly batches: Buffer
  /** The new high watermark: at least the last batch's end. */
  readonly to: bigint
}

/** Sound batches for one partition, in order. */
export interface BatchRun {
  readonly topic: Topic
  readonly partition: number
  readonly batches: readonly Buffer[]
}

export interface MarkerRun {
  readonly topic: Topic
  readonly partition: number
  /** In order, leaving out none since a value of the marker cursor that the caller has read. */
  readonly markers: readonly Marker[]
}

export interface ReadPosition extends Position {
  readonly isolation?: Isolation
}

export interface Read extends ReadPosition {
  readonly maxBytes: number
}

export interface Fetched {
  readonly errorCode: number
  /** Names the damaged object, if one is the cause of the error. */
  readonly damage?: string | undefined
  readonly highWatermark: bigint
  readonly lastStable: bigint
  readonly logStart: bigint
  /** What the consumer has to drop from `records`. Empty unless it reads committed. */
  readonly aborted: readonly Pick<AbortedTransaction, 'producerId' | 'firstOffset'>[]
  /** A gapless prefix of the log, in whole batches. A lone control batch stands for a gap. */
  readonly records: readonly Buffer[]
}

export interface Found {
  readonly errorCode: number
  readonly offset: bigint
  readonly timestamp: bigint
  readonly leaderEpoch: number
}

/** One connection's writes. They commit in call order, and none overtakes one that failed. */
export interface Writer {
  /** Takes its place in the queue before it returns, and never rejects. */
  append(appends: readonly Append[]): Promise<Appended[]>
}

export interface Log extends Pick<OffsetMap, 'markerCursors' | 'producers' | 'openEpochs'> {
  /** The least gap between two uploads, unless `flushBytes` are waiting. */
  readonly flushMs: number
  readonly flushBytes: number
  writer(): Writer
  /** Resolves when the worker's write buffer has room: wait for it before reading a socket on. */
  room(): Promise<void>
  /**
   * All or nothing, through the same WAL, folding the batch headers into producer state.
   * `fenced` if the lease or a topic's route epoch has moved.
   */
  copy(copies: readonly Copy[], lease: Lease): Promise<void>
  /**
   * Gives the next offsets to batches that need no admission, in an upload of their own, so that
   * `within` can record them in the same transaction or refuse them all. It gets a placement for
   * each batch, in order.
   */
  appendAlone(runs: readonly BatchRun[], within: Upload['within']): Promise<void>
  /** Through the ordinary flush. Safe to repeat. If it rejects, some may not have been stored. */
  appendMarkers(runs: readonly MarkerRun[]): Promise<void>

  /** Does not wait. The first partition with data gets a whole batch, whatever the limits. */
  fetch(reads: readonly Read[], maxBytes: number): Promise<Fetched[]>
  /** Resolves when one of these has data beyond `offset`, at the timeout, or on abort. */
  waitForData(reads: readonly ReadPosition[], timeoutMs: number, signal: AbortSignal): Promise<void>
  /** `timestamp` is a time, or one of ListOffsets' negative constants. */
  listOffset(key: PartitionKey, timestamp: bigint, isolation?: Isolation): Promise<Found>
  /** The answer to OffsetForLeaderEpoch. */
  endOfEpoch(key: PartitionKey, leaderEpoch: number): Promise<Found>
  /** DeleteRecords: -1 means the high watermark. `offset` in the answer is the new start. */
  deleteRecords(key: PartitionKey, offset: bigint): Promise<Found>
  bounds(topicId: string): Promise<Bounds[]>

  /** For compaction: each extent's batches with offsets and epochs in place, CRCs checked. */
  readExtents(extents: readonly WalExtent[]): Promise<Buffer[]>
}
export const Log = service<Log>('log')

/** For a topic's status: how much of it `read_committed` consumers cannot see yet. */
export function stabilityOf(bounds: readonly Bounds[]): Record<string, unknown> {
  return {
    last_stable_offsets: bounds.map(({ lastStable }) => lastStable),
    unstable_offsets: bounds.reduce((sum, one) => sum + one.highWatermark - one.lastStable, 0n),
  }
}
