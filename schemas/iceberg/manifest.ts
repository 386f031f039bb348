// A manifest: data files with their metrics, and when each entered or left the table.
import { AvroFormat } from './avro-file.ts'
import { avroRecord } from './avro-schema.ts'
import { manifestEntryFields } from './manifest-fields.ts'
import type { ManifestFile, SnapshotIds } from './manifest-list.ts'
import type { PartitionSpec } from './metadata.ts'
import { type Partition, partitionFields, summarizePartitions } from './partitions.ts'
import type { Schema } from './schema.ts'

export const EXISTING = 0
const ADDED = 1
export const DELETED = 2
export type Status = typeof EXISTING | typeof ADDED | typeof DELETED

/** The `content` of data files and their manifests, as opposed to delete files. */
export const DATA = 0
/** The `content` of a manifest of delete files. */
const DELETES = 1
/** The `content` of the two kinds of delete file. */
export const POSITION_DELETES = 1
export const EQUALITY_DELETES = 2

export type ByFieldId<V> = readonly { readonly key: number; readonly value: V }[]

export interface ContentFile {
  readonly content: number
  readonly file_path: string
  readonly file_format: string
  readonly partition: Partition
  readonly record_count: bigint
  readonly file_size_in_bytes: bigint
  readonly column_sizes?: ByFieldId<bigint> | null
  readonly value_counts?: ByFieldId<bigint> | null
  readonly null_value_counts?: ByFieldId<bigint> | null
  readonly nan_value_counts?: ByFieldId<bigint> | null
  readonly lower_bounds?: ByFieldId<Buffer> | null
  readonly upper_bounds?: ByFieldId<Buffer> | null
  readonly split_offsets?: readonly bigint[] | null
  readonly equality_ids?: readonly number[] | null
  readonly sort_order_id?: number | null
}

/** A null is inherited from the manifest's line in the list. */
export interface ManifestEntry {
  readonly status: Status
  readonly snapshot_id: bigint | null
  readonly sequence_number: bigint | null
  readonly file_sequence_number: bigint | null
  readonly data_file: ContentFile
}

const UNPARTITIONED: PartitionSpec = { 'spec-id': 0, fields: [] }
const FORMAT = new AvroFormat<ManifestEntry>(avroRecord('manifest_entry', manifestEntryFields([])))

/** Returns a manifest of data files or one of delete files, and its line for the manifest list. */
export function encodeManifest(
  path: string,
  ids: SnapshotIds,
  schema: Schema,
  entries: readonly ManifestEntry[],
  spec = UNPARTITIONED,
): { bytes: Buffer; manifest: ManifestFile } {
  const partition = partitionFields(spec, schema)
  const fields = manifestEntryFields(partition)
  const content = entries.every((entry) => entry.data_file.content === DATA) ? DATA : DELETES
  const header = {
    schema: JSON.stringify(schema),
    'schema-id': String(schema['schema-id']),
    'partition-spec': JSON.stringify(spec.fields),
    'partition-spec-id': String(spec['spec-id']),
    'format-version': '2',
    content: content === DATA ? 'data' : 'deletes',
    'iceberg.schema': JSON.stringify({ type: 'struct', 'schema-id': 0, fields }),
  }
  const format =
    partition.length === 0 ? FORMAT : new AvroFormat(avroRecord('manifest_entry', fields))
  const bytes = format.encode({ header, records: entries })
  const having = (status: Status): ContentFile[] =>
    entries.filter((entry) => entry.status === status).map((entry) => entry.data_file)
  const [added, existing, deleted] = [having(ADDED), having(EXISTING), having(DELETED)]
  const sequence = ids['sequence-number']
  const manifest: ManifestFile = {
    manifest_path: path,
    manifest_length: BigInt(bytes.length),
    partition_spec_id: spec['spec-id'],
    content,
    sequence_number: sequence,
    min_sequence_number: oldestLiveSequence(entries, sequence),
    added_snapshot_id: ids['snapshot-id'],
    added_files_count: added.length,
    existing_files_count: existing.length,
    deleted_files_count: deleted.length,
    added_rows_count: countRows(added),
    existing_rows_count: countRows(existing),
    deleted_rows_count: countRows(deleted),
    partitions: summarizePartitions(
      partition,
      entries.map((entry) => entry.data_file.partition),
    ),
  }
  return { bytes, manifest }
}

function oldestLiveSequence(entries: readonly ManifestEntry[], inherited: bigint): bigint {
  let oldest = inherited
  for (const { status, sequence_number: sequence } of entries) {
    if (status !== DELETED && sequence !== null && sequence < oldest) oldest = sequence
  }
  return oldest
}

/** The entries have what they inherit filled in, so that they can move to another manifest. */
export function decodeManifest(bytes: Buffer, manifest: ManifestFile): ManifestEntry[] {
  return FORMAT.decode(bytes).records.map((entry) => ({
    status: entry.status,
    snapshot_id: entry.snapshot_id ?? manifest.added_snapshot_id,
    sequence_number: entry.sequence_number ?? manifest.sequence_number,
    file_sequence_number: entry.file_sequence_number ?? manifest.sequence_number,
    // Format version 1 has no `content`.
    data_file: { ...entry.data_file, content: entry.data_file.content ?? DATA },
  }))
}

export function addedEntry(file: ContentFile, snapshotId: bigint): ManifestEntry {
  return {
    status: ADDED,
    snapshot_id: snapshotId,
    sequence_number: null,
    file_sequence_number: null,
    data_file: file,
  }
}

/** An earlier manifest's entries as a new snapshot restates them, with `removedPaths` deleted. */
export function carryOver(
  entries: readonly ManifestEntry[],
  removedPaths: ReadonlySet<string>,
  snapshotId: bigint,
): ManifestEntry[] {
  return entries
    .filter((entry) => entry.status !== DELETED)
    .map((entry) =>
      removedPaths.has(entry.data_file.file_path)
        ? { ...entry, status: DELETED, snapshot_id: snapshotId }
        : { ...entry, status: EXISTING },
    )
}

export function countRows(files: readonly ContentFile[]): bigint {
  return files.reduce((sum, file) => sum + file.record_count, 0n)
}
