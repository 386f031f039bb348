// Where every offset lives, and who still refers to each object.
import { type Lease, service } from '../../runtime/plugin.ts'
import type { Transaction } from '../../runtime/services.ts'
import type { Uncommitted } from '../../schemas/kafka/uncommitted.ts'
import type { RowFaults } from '../../schemas/rows/value-writer.ts'
import type { Topic } from '../topics/service.ts'
import type { Committed, Upload } from './commit-types.ts'
import type {
  Aborts,
  Bounds,
  Change,
  DataFile,
  EpochStart,
  Extent,
  ParquetExtent,
  PartitionKey,
  Position,
  ProducerView,
  RowSpan,
  Seal,
  Stretch,
  WalExtent,
} from './log-types.ts'
import type {
  Backlog,
  Cleaned,
  CleaningProgress,
  CleaningView,
  LogAge,
  LogLimits,
  MergeCandidate,
  Outline,
  RebuiltLog,
  Rescue,
  TableRetention,
  Truncated,
  Truncation,
  Witness,
} from './upkeep-types.ts'

export type { Marker } from '../../schemas/kafka/marker.ts'
export * from './commit-types.ts'
export * from './log-types.ts'
export * from './upkeep-types.ts'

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
   * is forgotten once its marker has left the WAL, which the bounds beside them tell.
   */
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
  /** The same by topic id, in one statement. A topic that has no log is left out. */
  boundsOfAll(topicIds: readonly string[]): Promise<Map<string, Bounds[]>>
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
   * `faults` are added to the topic's totals.
   */
  swap(
    topicId: string,
    replaced: readonly Extent[],
    file: DataFile,
    spans: readonly RowSpan[],
    faults?: RowFaults,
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
  /** The same for every file of the topic, once its table has been dropped. */
  releaseAllFromTable(topicId: string): Promise<void>
  /** By topic id, the bytes of files that have left log and table but await that call. */
  unreleasedBytes(
    topicIds: readonly string[],
    keys: readonly string[],
  ): Promise<Map<string, [amongKeys: number, others: number]>>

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
