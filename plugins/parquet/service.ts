// Batches to a Parquet file, and a row group back to batches. The work happens in threads.
import { service } from '../../runtime/plugin.ts'
import type { Column } from '../../schemas/columns/types.ts'
import type { Copied, CopyPlan } from '../../schemas/copy/plan.ts'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import type { KeyMap, Sieve } from '../../schemas/keys/survivors.ts'
import type { FileMetrics } from '../../schemas/parquet/metrics.ts'
import type { PageCodec } from '../../schemas/parquet/pages.ts'
import type { RowFaults } from '../../schemas/rows/value-writer.ts'
import type { DataFile, ParquetExtent, RowSpan } from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'

/** For threads that read files themselves. Loaded on demand, as it brings Arrow with it. */
export async function pageCodec(): Promise<PageCodec> {
  return (await import('./wasm.ts')).wasmPages
}

export interface PartitionBatches {
  readonly partition: number
  /** Whole batches with their offsets in place. The memory may be taken over. */
  readonly batches: Buffer
}

export type { ColumnMetrics, FileMetrics } from '../../schemas/parquet/metrics.ts'

export interface WrittenFile {
  readonly file: DataFile
  readonly spans: RowSpan[]
  /** Only from `write`: a merge's rows have been counted before. */
  readonly faults?: RowFaults
}

/** The spans leave out the offsets of markers, which a file does not keep. */
export interface SurveyedFile extends WrittenFile {
  readonly valueColumns: readonly Column[]
}

/** A file to be merged, with all of its extents. */
export interface MergedFile {
  readonly key: string
  readonly extents: readonly ParquetExtent[]
}

/** One pass of key compaction: it maps the dirty files, and then cleans all. One call at a time. */
export interface KeyCleaner {
  /** Takes the files in the order of the log. False once the map is full. */
  map(file: MergedFile): Promise<boolean>
  mapped(): Omit<KeyMap, 'memory'>
  /** Writes and uploads what is left of the file, if that is some of its rows but not all. */
  clean(file: MergedFile): Promise<WrittenFile | 'unchanged' | 'emptied'>
}

export interface KeyPass extends Pick<Sieve, 'expiredTo'> {
  /** By partition number, where the dirty part begins. */
  readonly cleanedTo: readonly number[]
  readonly maxKeys: number
  readonly maxMapBytes: number
}

/** A file that exists only in memory. */
export interface Preview {
  readonly bytes: Buffer
  readonly rowCount: number
  readonly columns: readonly Column[]
  /** As `Parquet.copyRows`, for all of its rows. */
  copyRows(plan: CopyPlan): Promise<Copied>
}

/** One call at a time. Each file has the columns of those before it, under the same field ids. */
export type Previewer = (input: readonly PartitionBatches[]) => Promise<Preview>

export interface Parquet {
  /**
   * Writes and uploads one file from input sorted by partition and offset. `unavailable` while a
   * writer schema cannot be fetched; a record that is certainly bad becomes a dead letter.
   * The spans cover every batch, markers too, so a span or the whole file may have no rows.
   */
  write(topic: Topic, input: readonly PartitionBatches[]): Promise<WrittenFile>
  /** The columns that the topic would have after `write`. Stores nothing. */
  previewColumns(topic: Topic, input: readonly PartitionBatches[]): Promise<readonly Column[]>
  /** As `write`, but stores nothing. The ids of new columns mean nothing to anyone else. */
  previewer(topic: Topic): Previewer
  /** The first inputs, and at least one, that fit in `maxBytes` decompressed. Takes the memory. */
  fitting(input: readonly PartitionBatches[], maxBytes: number): Promise<PartitionBatches[]>
  /**
   * The extent's batches, uncompressed, from a ranged read of its row group; none where it held
   * only markers. `corrupt` on a bad CRC. The memory is shared: neither change nor transfer it.
   */
  replay(extent: ParquetExtent): Promise<Buffer>
  /**
   * Writes and uploads one file with the rows of these, which are neighbours in the log, oldest
   * first. Every cell stays as it is, and no registry is asked. `corrupt` on a bad CRC.
   */
  merge(topicId: string, files: readonly MergedFile[]): Promise<WrittenFile>
  /** Every cell that is left stays as it is, and no registry is asked. `corrupt` on a bad CRC. */
  keyCleaner(topicId: string, pass: KeyPass): KeyCleaner
  /**
   * The extents' rows, in any order, as the files of one commit to a copy table. Nothing is uploaded,
   * and no registry is asked. `corrupt` on a bad CRC, `invalid` for a plan that Iceberg forbids.
   * Their row groups are all in memory as stored, so keep to about 32 MiB of `logBytes`. Rows past
   * 128 MiB uncompressed, or past 1,000 of the table's partitions, come back as deferred misfits.
   */
  copyRows(topicId: string, extents: readonly ParquetExtent[], plan: CopyPlan): Promise<Copied>
  /** What a file holds, without the database. `see` gets the header of each of its batches. */
  survey(key: string, see: (partition: number, header: BatchHeader) => void): Promise<SurveyedFile>
  /** Makes a file's columns the topic's newest, unless the database has newer ones. */
  restoreColumns(topicId: string, surveyed: SurveyedFile): Promise<void>
  /** From the file's footer. */
  metrics(file: DataFile): Promise<FileMetrics>
  /** The `_kafka_*` columns alone, numbered as a catalog numbers a new table's. */
  readonly baseColumns: readonly Column[]
  /** The topic's newest columns with their field ids. They only ever grow. */
  columns(topicId: string): Promise<{ version: number; columns: readonly Column[] }>
}
export const Parquet = service<Parquet>('parquet')
