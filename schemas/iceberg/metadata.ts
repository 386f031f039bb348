// A table's metadata file in format version 2, under the specification's own names.
import { gunzipSync } from 'node:zlib'
import { IcebridgeError, messageOf } from '../errors.ts'
import { parseJson, stringifyJson } from './json.ts'
import { highestFieldId, type Schema } from './schema.ts'

export const MAIN_BRANCH = 'main'
const MAX_METADATA_BYTES = 256 * 2 ** 20

export type Properties = Readonly<Record<string, string>>

export interface PartitionSpec {
  readonly 'spec-id': number
  readonly fields: readonly {
    readonly name: string
    readonly transform: string
    readonly 'source-id': number
    readonly 'field-id': number
  }[]
}

export interface SortOrder {
  readonly 'order-id': number
  readonly fields: readonly {
    readonly transform: string
    readonly 'source-id': number
    readonly direction: 'asc' | 'desc'
    readonly 'null-order': 'nulls-first' | 'nulls-last'
  }[]
}

export type Operation = 'append' | 'replace' | 'overwrite' | 'delete'
export type Summary = Properties & { readonly operation: Operation }

export interface Snapshot {
  readonly 'sequence-number': bigint
  readonly 'snapshot-id': bigint
  readonly 'parent-snapshot-id'?: bigint
  readonly 'timestamp-ms': number
  readonly summary: Summary
  readonly 'manifest-list': string
  readonly 'schema-id'?: number
}

export interface SnapshotRef {
  readonly 'snapshot-id': bigint
  readonly type: 'branch' | 'tag'
  readonly 'max-ref-age-ms'?: number | bigint
  readonly 'max-snapshot-age-ms'?: number | bigint
  readonly 'min-snapshots-to-keep'?: number
}

/** Engines write these, and only engines read them. */
export interface StatisticsFile {
  readonly 'snapshot-id': bigint
  readonly 'statistics-path': string
}

export interface TableMetadata {
  readonly 'format-version': 2
  readonly 'table-uuid': string
  readonly location: string
  readonly 'last-sequence-number': bigint
  readonly 'last-updated-ms': number
  readonly 'last-column-id': number
  readonly 'current-schema-id': number
  readonly schemas: readonly Schema[]
  readonly 'default-spec-id': number
  readonly 'partition-specs': readonly PartitionSpec[]
  readonly 'last-partition-id': number
  readonly 'default-sort-order-id': number
  readonly 'sort-orders': readonly SortOrder[]
  readonly properties: Properties
  /** -1 when there is none. */
  readonly 'current-snapshot-id': bigint
  readonly refs: Readonly<Record<string, SnapshotRef>>
  readonly snapshots: readonly Snapshot[]
  readonly statistics?: readonly StatisticsFile[]
  readonly 'partition-statistics'?: readonly StatisticsFile[]
  readonly 'snapshot-log': readonly {
    readonly 'timestamp-ms': number
    readonly 'snapshot-id': bigint
  }[]
  readonly 'metadata-log': readonly {
    readonly 'timestamp-ms': number
    readonly 'metadata-file': string
  }[]
}

export interface NewTable {
  readonly location: string
  /** Whether a catalog that has a place of its own for tables may choose that instead. */
  readonly mayLieElsewhere?: boolean
  readonly schema: Schema
  readonly properties: Properties
}

/** An empty, unpartitioned and unsorted table that keeps the schema's field ids. */
export function newMetadata(table: NewTable, uuid: string, nowMs: number): TableMetadata {
  return {
    'format-version': 2,
    'table-uuid': uuid,
    location: table.location,
    'last-sequence-number': 0n,
    'last-updated-ms': nowMs,
    'last-column-id': highestFieldId(table.schema),
    'current-schema-id': 0,
    schemas: [{ ...table.schema, 'schema-id': 0 }],
    'default-spec-id': 0,
    'partition-specs': [{ 'spec-id': 0, fields: [] }],
    // Partition fields are numbered from 1000.
    'last-partition-id': 999,
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    properties: table.properties,
    'current-snapshot-id': -1n,
    refs: {},
    snapshots: [],
    'snapshot-log': [],
    'metadata-log': [],
  }
}

/** Takes parsed JSON, fills in what a writer may leave out, and keeps fields it does not know. */
export function metadataFrom(json: unknown): TableMetadata {
  const given = (json ?? {}) as TableMetadata
  if (given['format-version'] !== 2) {
    const remedy =
      given['format-version'] === 1
        ? "Upgrade it: ALTER TABLE … SET TBLPROPERTIES ('format-version' = '2')."
        : 'Copy its rows into a table of version 2, and use that.'
    const message = `The table has format version ${given['format-version']}; only 2 is supported. ${remedy}`
    throw new IcebridgeError('invalid', message)
  }
  const current = given['current-snapshot-id'] ?? -1n
  const main: SnapshotRef = { 'snapshot-id': current, type: 'branch' }
  return {
    ...given,
    properties: given.properties ?? {},
    'current-snapshot-id': current,
    refs: { ...(current === -1n ? {} : { [MAIN_BRANCH]: main }), ...given.refs },
    // Those from before an upgrade from version 1 have no sequence number.
    snapshots: (given.snapshots ?? []).map((snapshot) => ({
      ...snapshot,
      'sequence-number': snapshot['sequence-number'] ?? 0n,
    })),
    'snapshot-log': given['snapshot-log'] ?? [],
    'metadata-log': given['metadata-log'] ?? [],
  }
}

export function decodeMetadata(bytes: Buffer): TableMetadata {
  try {
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b
    const plain = isGzip ? gunzipSync(bytes, { maxOutputLength: MAX_METADATA_BYTES }) : bytes
    return metadataFrom(parseJson(plain.toString()))
  } catch (cause) {
    if (cause instanceof IcebridgeError) throw cause
    const message = `A table's metadata file is damaged: ${messageOf(cause)}.`
    throw new IcebridgeError('corrupt', message, { cause })
  }
}

export function encodeMetadata(metadata: TableMetadata): Buffer {
  return Buffer.from(stringifyJson(metadata))
}

export function currentSchema(metadata: TableMetadata): Schema {
  const id = metadata['current-schema-id']
  const schema = metadata.schemas.find((candidate) => candidate['schema-id'] === id)
  if (schema === undefined) throw new IcebridgeError('corrupt', `The table has no schema ${id}.`)
  return schema
}

export function snapshotById(metadata: TableMetadata, id: bigint): Snapshot | undefined {
  return metadata.snapshots.findLast((snapshot) => snapshot['snapshot-id'] === id)
}

export function currentSnapshot(metadata: TableMetadata): Snapshot | undefined {
  return snapshotById(metadata, metadata['current-snapshot-id'])
}

/** Users name refs, and may name one `constructor`. */
export function refByName(metadata: TableMetadata, name: string): SnapshotRef | undefined {
  return Object.hasOwn(metadata.refs, name) ? metadata.refs[name] : undefined
}
