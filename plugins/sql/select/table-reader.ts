// Reads one snapshot of a table, and the log beyond it, into a sandbox.
import { DATA, EQUALITY_DELETES } from '../../../schemas/iceberg/manifest.ts'
import {
  currentSchema,
  currentSnapshot,
  type Snapshot,
  type TableMetadata,
} from '../../../schemas/iceberg/metadata.ts'
import type { Condition } from '../../../schemas/iceberg/pruning.ts'
import type { Field, Schema } from '../../../schemas/iceberg/schema.ts'
import { qualified, type TableSource } from '../../iceberg/service.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import type { Needs } from '../needs.ts'
import { comparisonsOf } from './comparisons.ts'
import { conditionsOf } from './constants.ts'
import { type Fetcher, PARALLEL_READS, rangeOf } from './fetcher.ts'
import { listFiles } from './listing.ts'
import type { Reference } from './references.ts'
import {
  DELETED_PATH_ID,
  DELETED_ROW_ID,
  type LocalFile,
  pathTo,
  type TableFile,
  tableSql,
} from './table-sql.ts'
import { tailCommits } from './tail-files.ts'
import type { Table } from './targets.ts'

const NAME_MAPPING = 'schema.name-mapping.default'

export interface Scan {
  readonly table: string
  /** Data files of the snapshot. */
  readonly files_read: number
  readonly files_skipped: number
  /** From the log, beyond the snapshot. */
  readonly tail_records: number
}

export interface Statement {
  readonly needs: Needs
  readonly sandbox: Sandbox
  readonly signal: AbortSignal
  readonly fetcher: Fetcher
}

export interface TableRequest {
  readonly table: Table
  /** By default, the table as it is now. */
  readonly snapshot: Snapshot | undefined
  readonly references: readonly Reference[]
  readonly isUsed: (field: Field) => boolean
  /** Whether the query sees the column as it is stored. */
  readonly isComparable: (field: Field) => boolean
}

export interface ReadTable {
  readonly sql: string
  readonly schema: Schema
  readonly scan: Scan
  readonly notes: readonly string[]
}

export async function readTable(statement: Statement, request: TableRequest): Promise<ReadTable> {
  const { needs, sandbox, fetcher, signal } = statement
  const { table, isUsed } = request
  const source = request.snapshot ? undefined : table.source
  const files: LocalFile[] = []
  const notes = new Set<string>()
  let { metadata } = table
  let tailRecords = 0
  if (source && !source.offsets) {
    notes.add("Another writer has changed its history, so the topic's latest records are left out.")
  }
  // The log comes first, since its objects are the shorter-lived, and it may bring new columns.
  for await (const commit of source ? tailCommits(needs, source, metadata, signal) : []) {
    metadata = commit.metadata
    tailRecords += commit.recordCount
    for (const shortfall of commit.shortfalls) notes.add(shortfall)
    const wantedIdsOf = wanting(commit.files, schemasOf(metadata), isUsed)
    for (const { bytes, ...file } of commit.files) {
      const wanted = { wantedIds: wantedIdsOf(file), mapping: undefined }
      files.push(await fetcher.fetch(file, async (range) => rangeOf(bytes, range), wanted))
    }
  }
  const whole = metadata ?? (await unborn(needs, source as TableSource))
  const schemas = schemasOf(whole, request.snapshot)
  const schema = schemas.at(-1) as Schema
  const comparable = schema.fields.filter(request.isComparable)
  const filters: Condition[][] = []
  for (const reference of request.references) {
    filters.push(await conditionsOf(sandbox, comparisonsOf(reference, comparable)))
  }
  const snapshot = request.snapshot ?? currentSnapshot(whole)
  const { listed, skipped } = await listFiles(needs.copyTables, sandbox, whole, snapshot, filters)
  const wantedIdsOf = wanting([...listed, ...files], schemas, isUsed)
  const mapping = JSON.parse(whole.properties[NAME_MAPPING] ?? 'null') ?? undefined
  for (let start = 0; start < listed.length; start += PARALLEL_READS) {
    const fetches = listed.slice(start, start + PARALLEL_READS).map((file) =>
      fetcher.fetch(file, (range) => needs.copyTables.readFile(whole, file.url, range), {
        wantedIds: wantedIdsOf(file),
        mapping,
      }),
    )
    files.push(...(await Promise.all(fetches)))
  }
  const name = qualified(table.name)
  const read = listed.filter(({ content }) => content === DATA).length
  return {
    sql: tableSql({ files, schemas, isUsed }),
    schema,
    scan: { table: name, files_read: read, files_skipped: skipped, tail_records: tailRecords },
    notes: [...notes].map((note) => `${name} is not current. ${note}`),
  }
}

async function unborn(needs: Needs, source: TableSource): Promise<TableMetadata> {
  const { columns } = await needs.parquet.columns(source.topic.id)
  return needs.tableSources.grown(source, undefined, columns)
}

function schemasOf(metadata: TableMetadata, snapshot?: Snapshot): Schema[] {
  const own = metadata.schemas.find((each) => each['schema-id'] === snapshot?.['schema-id'])
  return [...metadata.schemas, own ?? currentSchema(metadata)]
}

/** The columns to fetch of each file. A data file needs the keys of all delete files. */
function wanting(
  files: readonly TableFile[],
  schemas: readonly Schema[],
  isUsed: TableRequest['isUsed'],
): (file: TableFile) => number[] {
  const columnsOf = (keyIds: Iterable<number>): number[] =>
    [...keyIds].map((id) => pathTo(id, schemas)[0].id)
  const used = (schemas.at(-1) as Schema).fields.filter(isUsed).map(({ id }) => id)
  const ofData = [...used, ...columnsOf(new Set(files.flatMap(({ equalityIds }) => equalityIds)))]
  return ({ content, equalityIds }) => {
    if (content === DATA) return ofData
    return content === EQUALITY_DELETES ? columnsOf(equalityIds) : [DELETED_PATH_ID, DELETED_ROW_ID]
  }
}
