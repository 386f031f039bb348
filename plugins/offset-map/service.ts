// Where every offset lives, and who still refers to each object.
import { type Lease, service } from '../../runtime/plugin.ts'
import type { Transaction } from '../../runtime/services.ts'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import type { Marker, Verdict } from '../../schemas/kafka/marker.ts'
import type { Uncommitted } from '../../schemas/kafka/uncommitted.ts'
import type { ByteRange } from '../storage/service.ts'
import type { Topic } from '../topics/service.ts'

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

export interface Seal {
  readonly partition: number
  readonly endOffset: bigint
  readonly leaderEpoch: number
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

export type { Marker }

/** A coordinator's word that a producer may open a transaction in a partition. */
export interface Permit {
  /** As it was before the coordinator was asked. A later marker of the producer voids the permit. */
  readonly markerCursor: bigint
  /** Whether the transaction follows Kafka's second protocol, in which each has its own epoch. */
  readonly isV2: boolean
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

/** All that a partition holds from offset `from` up to `to`, read at one instant with its bounds. */
export interface Stretch extends PartitionKey {
  readonly bounds: Bounds
  readonly from: bigint
  readonly to: bigint
  readonly extents: readonly Extent[]
}

export interface Committed {
  readonly placements: readonly Placement[]
  /** For each mirrored group, why it was refused. */
  readonly refusals: readonly (Error | undefined)[]
  /** What each partition gained. */
  readonly growth: readonly Stretch[]
}

export interface Position extends PartitionKey {
  readonly offset: bigint
}

export interface EpochStart {
  readonly leaderEpoch: number
  readonly startOffset: bigint
}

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

/** A commit refuses an older upload, so a sweep that waits this long fails no produce. */
export const MAX_UPLOAD_AGE_MS = 600_000

export interface OffsetMap {
  /**
   * Checks routes and sequences and assigns offsets, in one transaction, which is repeated while
   * its outcome is unknown. Only if that lasts 30 seconds can a failure hide a commit.
   */
  commit(upload: Upload): Promise<Committed>
  /** Up to `maxExtents` from each position on, or `undefined` for an unknown partition. */
  locate(positions: readonly Position[], maxExtents: number): Promise<(Stretch | undefined)[]>
  /** The first extent that ends after the position and has a record at `timestamp` or later. */
  locateTime(from: Position, timestamp: bigint): Promise<Extent | undefined>
  /** Of the extents that end after the position, the one at `rank` by greatest timestamp, then offset. */
  locateLatest(from: Position, rank: number): Promise<Extent | undefined>
  /** Where each mirrored or sealed leader epoch began, in rising order. */
  epochs(key: PartitionKey): Promise<EpochStart[]>
  /**
   * The aborted transactions that overlap the offsets from `from` up to `to`, by first offset. One
   * is forgotten once its marker has left the WAL.
   */
  abortedIn(key: PartitionKey, from: bigint, to: bigint): Promise<AbortedTransaction[]>
  /** As `abortedIn`, with the bounds that tell what may have been forgotten. */
  aborts(key: PartitionKey, from: bigint, to: bigint): Promise<Aborts | undefined>
  /** By partition number, the source offset of the next marker. */
  markerCursors(topicId: string, transaction?: Transaction): Promise<bigint[]>
  /** Up to 10,000, those with an open transaction first. */
  producers(key: PartitionKey): Promise<ProducerView[]>
  /** The epoch of the producer's open transaction in each of the partitions. */
  openEpochs(producerId: bigint, keys: readonly PartitionKey[]): Promise<(number | undefined)[]>
  /** A hint that a topic's bounds moved, other than by this worker's `commit`. It may be lost. */
  onMoved(listener: (topicId: string) => void): () => void

  /** Adds the partitions that are missing: empty, at offset 0 and leader epoch 0. */
  addPartitions(transaction: Transaction, topicId: string, partitions: number): Promise<void>
  /** By partition number, from the database. */
  bounds(topicId: string): Promise<Bounds[]>
  /** Raises the log's start. An empty log's high watermark follows it only if `skip` is set. */
  trim(key: PartitionKey, logStart: bigint, skip?: boolean): Promise<Bounds>
  /** Takes back the end of a mirrored log, with its epochs and producer state. */
  truncate(truncation: Truncation): Promise<Truncated>
  /** Ends a mirror: `conflict` unless each partition's high watermark is the seal's end offset. */
  seal(transaction: Transaction, topicId: string, seals: readonly Seal[]): Promise<void>

  backlog(): Promise<Backlog[]>
  /**
   * The oldest WAL extents: a prefix of each partition, sorted by partition and offset. Unless
   * `takesUndecided`, it stops before the extent in which an open transaction begins.
   */
  walExtents(topicId: string, maxBytes: number, takesUndecided?: boolean): Promise<WalExtent[]>
  /**
   * By partition, the aborted and the open transactions that overlap these extents. Only an open one
   * lacks its marker's offset. Nothing if an extent has left the WAL, and some may be forgotten.
   */
  uncommittedIn(
    topicId: string,
    extents: readonly WalExtent[],
  ): Promise<Map<number, Uncommitted[]> | undefined>
  /**
   * In one transaction, replaces extents by a file's rows and appends to the change log.
   * False, with nothing changed, if another job got there first. Safe to repeat.
   */
  swap(
    topicId: string,
    replaced: readonly Extent[],
    file: DataFile,
    spans: readonly RowSpan[],
  ): Promise<boolean>

  /** The smaller files that the table has, in the order of the log. */
  mergeCandidates(topicId: string, belowBytes: number): Promise<MergeCandidate[]>
  /** In no order. None once the file has left the log. */
  fileExtents(key: string): Promise<ParquetExtent[]>
  /** By topic id, a number that rises whenever the topic's files change. */
  lastSequences(): Promise<Map<string, bigint>>

  cleaningView(topicId: string): Promise<CleaningView>
  /** Returns the id of a new pass. From now on, a truncation into files takes the whole log. */
  beginCleaning(topicId: string): Promise<string>
  /** As `swap`, for a file that has lost rows. */
  swapCleaned(cleaned: Cleaned): Promise<boolean>
  /** Changes nothing if another pass has begun since, or if the log has been taken back. */
  finishCleaning(topicId: string, pass: string, progress: CleaningProgress): Promise<void>

  changes(topicId: string, after: bigint, limit: number): Promise<Change[]>
  /** The topics whose change log has entries that `applied` has not yet removed. */
  topicsWithChanges(): Promise<string[]>
  /** The table has every change up to `sequence`. */
  applied(topicId: string, sequence: bigint, lease: Lease): Promise<void>
  /**
   * For a table that may lack what applied changes brought: appends a change that names the ends of
   * the log's files. No file is dropped until that is applied. Safe to repeat.
   */
  holdLog(topicId: string): Promise<void>
  /** The table refers to a file from its change until this call. */
  releaseFromTable(topicId: string, keys: readonly string[]): Promise<void>
  /** The bytes of files that have left log and table but await that call: among `keys`, and not. */
  unreleasedBytes(topicId: string, keys: readonly string[]): Promise<[number, number]>

  /** For every topic that has a log, in one statement. */
  logAges(): Promise<LogAge[]>
  /** Raises each partition's start past whole extents, unless the topic's epoch has moved. */
  trimToLimits(topic: Pick<Topic, 'id' | 'epoch'>, limits: LogLimits): Promise<void>
  tablesWithExpiredFiles(retentions: readonly TableRetention[]): Promise<string[]>
  /** Appends changes that remove the files whose every record is older. */
  expireFromTable(retention: TableRetention): Promise<void>
  /** The topics for which `dropUnneededFiles` may find something. */
  topicsToReview(): Promise<string[]>
  /** Drops the extents of the files that lie below the log's start and are out of the table. */
  dropUnneededFiles(topicId: string): Promise<void>
  /** Only for a topic with no table: drops the WAL extents below the log's start. */
  discardTrimmedWal(topicId: string): Promise<void>
  /** Drops WAL extents, the oldest of their partitions. False, with nothing changed, if one is gone. */
  discardWal(topicId: string, extents: readonly WalExtent[]): Promise<boolean>
  /**
   * Only for a deleted topic: lets go of its files, and of its partitions once no WAL is left. With
   * `awaitsTable`, not while its table has a change to apply.
   */
  dropLog(topicId: string, awaitsTable?: boolean): Promise<void>
  /** Only with no table: drops the whole log, WAL included. `conflict` if the epoch has moved. */
  eraseLog(topic: Pick<Topic, 'id' | 'epoch'>): Promise<void>

  /**
   * The oldest WAL extents that `relocate` has not dealt with. With `heldSinceMs`, only those that
   * wait for an open transaction, and were committed by then.
   */
  unrescuedExtents(topicId: string, maxBytes: number, heldSinceMs?: number): Promise<WalExtent[]>
  /** Points extents at their copies. False, with nothing changed, if one of them is gone. */
  relocate(rescue: Rescue): Promise<boolean>

  /** Objects that neither a log nor a table has referred to for `graceMs`. */
  collectable(graceMs: number, limit: number): Promise<string[]>
  /** These objects could not be deleted: they wait for another grace period, behind the rest. */
  postpone(keys: readonly string[]): Promise<void>
  /** These objects are gone from the store. */
  forget(keys: readonly string[]): Promise<void>
  /** Of these uploads, the ones never committed. From now on a commit refuses them. */
  abandon(keys: readonly string[]): Promise<string[]>

  witnessBy(witness: Witness): void
  /** By topic id and partition number: of one topic, or of all. */
  outlines(topicId?: string): Promise<Map<string, Outline[]>>
  /** By topic id, the keys of the log's files, for the topics that are compacted or once were. */
  cleanableFiles(topics: readonly Topic[]): Promise<Map<string, string[]>>
  /** In no order, and without a limit. */
  allWalExtents(topicId: string): Promise<WalExtent[]>
  /** Of these objects, the ones that were committed or abandoned. */
  knownObjects(keys: readonly string[]): Promise<string[]>
  /** Replaces a topic's whole log in one transaction. Only while no worker runs. */
  rebuild(log: RebuiltLog): Promise<void>
}
export const OffsetMap = service<OffsetMap>('offset-map')
