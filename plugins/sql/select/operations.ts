// Runs in the sandbox: decodes manifests and footers, which would stall the worker.
import { createHash } from 'node:crypto'
import type { PartitionValue } from '../../../schemas/copy/plan.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { avroName } from '../../../schemas/iceberg/avro-schema.ts'
import { stringifyJson } from '../../../schemas/iceberg/json.ts'
import {
  DATA,
  DELETED,
  decodeManifest,
  type ManifestEntry,
} from '../../../schemas/iceberg/manifest.ts'
import type { ManifestFile } from '../../../schemas/iceberg/manifest-list.ts'
import type { PartitionSpec } from '../../../schemas/iceberg/metadata.ts'
import { type Condition, mayMatch } from '../../../schemas/iceberg/pruning.ts'
import { type FileEnds, openFile } from '../../../schemas/parquet/checksums.ts'
import { encodeFooter, MAGIC } from '../../../schemas/parquet/footer.ts'
import { packChunks } from '../../../schemas/parquet/packing.ts'
import { type NameMapping, narrowed } from './stored-columns.ts'
import type { TableFile } from './table-sql.ts'

interface Listing {
  readonly bytes: Uint8Array
  readonly manifest: ManifestFile
  readonly spec: PartitionSpec
  /** A data file is kept if it may meet all the conditions of one of them. */
  readonly filters: readonly (readonly Condition[])[]
}

interface Narrowing {
  readonly ends: FileEnds
  readonly wantedIds: readonly number[]
  readonly mapping: NameMapping | undefined
}

export const operations = {
  list({ bytes, manifest, spec, filters }: Listing) {
    const live = decodeManifest(Buffer.from(bytes), manifest).filter(
      ({ status }) => status !== DELETED,
    )
    const kept = live.filter(
      ({ data_file: file }) =>
        file.content !== DATA || filters.some((conditions) => mayMatch(file, conditions)),
    )
    return { files: kept.map((entry) => fileOf(entry, spec)), skipped: live.length - kept.length }
  },

  /** The magic, the `ranges` and the `footer`, back to back, make a file of the wanted columns. */
  narrow({ ends, wantedIds, mapping }: Narrowing) {
    const file = openFile(ends)
    const { footer, fieldIds } = narrowed(file.footer, wantedIds, mapping)
    const { ranges, footer: packed } = packChunks(footer, MAGIC.length)
    const layout = createHash('sha256').update(JSON.stringify(footer.schema)).digest('base64')
    const sums = file.sumsOf(footer)
    return { ranges, sums, footer: new Uint8Array(encodeFooter(packed)), fieldIds, layout }
  },
}
export type SelectOperations = typeof operations
export type NarrowFile = ReturnType<SelectOperations['narrow']>

function fileOf(entry: ManifestEntry, spec: PartitionSpec): TableFile {
  const { data_file: file } = entry
  if (file.file_format.toUpperCase() !== 'PARQUET') {
    throw new IcebridgeError(
      'invalid',
      `${file.file_path} is in the format ${file.file_format}, and SQL reads only Parquet. Rewrite the table's files, or query it with another engine.`,
    )
  }
  const values = spec.fields.map(({ name }): PartitionValue => {
    const value = file.partition[name] ?? file.partition[avroName(name)] ?? null
    return value instanceof Uint8Array ? Buffer.from(value) : value
  })
  const constants = spec.fields.flatMap((field, index) =>
    field.transform === 'identity' ? [[field['source-id'], values[index] ?? null] as const] : [],
  )
  const isPartitioned = spec.fields.some(({ transform }) => transform !== 'void')
  return {
    url: file.file_path,
    content: file.content,
    sizeBytes: Number(file.file_size_in_bytes),
    rowCount: Number(file.record_count),
    sequence: entry.sequence_number ?? 0n,
    partition: isPartitioned ? stringifyJson([spec['spec-id'], ...values]) : '',
    constants: new Map(constants),
    // PyIceberg stores them as longs.
    equalityIds: file.equality_ids?.map(Number) ?? [],
  }
}
