// What compaction, retention, truncation and recovery exchange with the map.
import type { Lease } from '../../runtime/plugin.ts'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import type { Topic } from '../topics/service.ts'
import type {
  Bounds,
  DataFile,
  EpochStart,
  ParquetExtent,
  RowSpan,
  Seal,
  Stretch,
  WalExtent,
} from './log-types.ts'

export interface Backlog {
  readonly topicId: string
  readonly walBytes: number
  readonly oldestCommitMs: number
  /** Of the extents that end before every open transaction of their partitions. */
  readonly stableBytes: number
  readonly oldestStableMs: number | undefined
}

export interface MergeCandidate {
  readonly key: string
  /** Among all the files of the log. Neighbours differ by one. */
  readonly place: number
  readonly sizeBytes: number
  readonly logBytes: number
  readonly extentCount: number
  /** The range of the times from which retention would have counted its parts' ages. */
  readonly earliestMs: number
  readonly latestMs: number
  /** False once it lies below the log's start, and is kept for the table alone. */
  readonly isInLog: boolean
}

/** Below `ends`, by partition number, every tombstone has been its key's only record since then. */
export interface Horizon {
  readonly cleanedMs: number
  readonly ends: readonly number[]
}

/** What the last whole pass of key compaction has left. */
export interface CleaningProgress {
  /** By partition number, the offset below which no key has two records. */
  readonly cleanedTo: readonly number[]
  readonly cleanedMs: number
  /** It stopped early, with its map full. */
  readonly isCut: boolean
  /** Oldest first. */
  readonly horizons: readonly Horizon[]
}

export interface CleanableFile
  extends Pick<MergeCandidate, 'key' | 'logBytes' | 'earliestMs' | 'latestMs' | 'isInLog'> {
  readonly rowCount: number
  /** About how many of its log bytes lie at or after `cleanedTo`. Zero if no row does. */
  readonly dirtyBytes: number
  readonly hasLeftTable: boolean
}

export interface CleaningView {
  /** Absent if no pass has ever begun. */
  readonly progress: CleaningProgress | undefined
  /** All that have extents, in the order of the log. */
  readonly files: readonly CleanableFile[]
}

export interface Cleaned {
  readonly topicId: string
  /** All the extents of one file. */
  readonly replaced: readonly ParquetExtent[]
  /** Absent if no row is left. */
  readonly successor: { readonly file: DataFile; readonly spans: readonly RowSpan[] } | undefined
}

export interface Truncation {
  readonly topic: Pick<Topic, 'id' | 'epoch'>
  readonly lease: Lease
  /** The latest offsets and epochs that may stay. */
  readonly ends: readonly Seal[]
  /** By partition number, the offset below which nothing could be copied again. */
  readonly floors: readonly bigint[]
  /** Whether Parquet files may go too, from the log and from the table. */
  readonly takesFiles: boolean
}
/** Unless it is `done`, nothing has changed. */
export type Truncated = 'done' | 'in-files' | 'below-floor'

/** Enough about a topic's log to tell whether retention has work there. */
export interface LogAge {
  readonly topicId: string
  /** The greatest age among the extents at the partitions' starts. Absent for an empty log. */
  readonly ageMs: number | undefined
  /** Changes whenever the log grows. */
  readonly growthMark: string
  /** Whether records below the log's start are still in the WAL. */
  readonly hasTrimmedWal: boolean
}

/** What a partition may keep. An absent limit is no limit. */
export interface LogLimits {
  readonly ageMs?: number | undefined
  /** However old its timestamps, an extent is not too old this soon after its commit. */
  readonly minStayMs?: number | undefined
  readonly sizeBytes?: number | undefined
}

export interface TableRetention {
  readonly topicId: string
  readonly ageMs: number
}

/** A WAL object that is in the store, with copies of one topic's extents. */
export interface Rescue {
  readonly topicId: string
  readonly key: string
  readonly sizeBytes: number
  readonly copies: readonly { readonly extent: WalExtent; readonly position: number }[]
  /** Extents that cannot be read. They stay where they are, and are not offered again. */
  readonly unreadable: readonly WalExtent[]
}

/** What a partition's extents do not say about it. */
export interface Outline extends Pick<Bounds, 'logStart' | 'highWatermark' | 'compactedTo'> {
  readonly epochs: readonly EpochStart[]
  /** When the last of what has left the WAL was committed, or 0 if that is not known. */
  readonly compactedMs: number
  readonly markerCursor: bigint
  /** The most offsets that a transaction has spanned. Above 0 once there has been a marker. */
  readonly longestTransaction: bigint
}

/** Hears what this worker does to the map, so that it can be rebuilt from an older backup. */
export interface Witness {
  /** An upload's outcome is certain. One that was not committed has no growth. */
  settled(key: string, growth: readonly Stretch[]): void
  /** A topic's files or its log's start have changed. */
  changed(topicId: string): void
  /** No object is offered for deletion until this has resolved. */
  beforeDeleting(): Promise<void>
}

export interface FoundFile {
  readonly file: DataFile
  /** None if it is not part of the log. */
  readonly spans: readonly RowSpan[]
  readonly storedMs: number
  /** Whether the table has it now, has yet to get it, has it in old snapshots, or has let it go. */
  readonly standing: 'current' | 'pending' | 'held' | 'expired'
}

export interface RebuiltPartition extends Omit<Outline, 'compactedTo' | 'compactedMs'> {
  /** By producer id, where its open transaction begins. The extents hold no aborted record. */
  readonly openedAt: ReadonlyMap<bigint, bigint>
  /** In order, in objects that the map does not know yet. */
  readonly extents: readonly WalExtent[]
  /** Each idempotent producer's last batches, in order, with their offsets. */
  readonly producedBatches: readonly BatchHeader[]
}

export interface RebuiltLog {
  readonly topicId: string
  /** The last change that the table has. */
  readonly tableSequence: bigint
  /** In the order of the log. */
  readonly files: readonly FoundFile[]
  readonly partitions: readonly RebuiltPartition[]
}
