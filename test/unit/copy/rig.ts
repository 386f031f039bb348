// Writes records to log files and copies them in this thread, and reads the result back as objects.
import { wasmPages } from '../../../plugins/parquet/wasm.ts'
import { viewsOf } from '../../../schemas/columns/arrow.ts'
import type { ColumnView } from '../../../schemas/columns/view.ts'
import { cellReader } from '../../../schemas/copy/cells.ts'
import { copyRows } from '../../../schemas/copy/copy-rows.ts'
import { pruned } from '../../../schemas/copy/keys.ts'
import {
  bindPartitioning,
  bindSorting,
  parsePartitioning,
  parseSorting,
} from '../../../schemas/copy/layout.ts'
import type { StoredGroup } from '../../../schemas/copy/log-group.ts'
import type { Copied, CopiedFile, CopyPlan } from '../../../schemas/copy/plan.ts'
import { columnsOf, singleFields } from '../../../schemas/copy/table-columns.ts'
import type { Field, FieldType, Schema } from '../../../schemas/iceberg/schema.ts'
import { encodeRecords, type NewRecord } from '../../../schemas/kafka/records.ts'
import { decodeFooter } from '../../../schemas/parquet/footer.ts'
import { directoryOf } from '../../../schemas/rows/replay.ts'
import { writeInMemory } from '../parquet/in-memory.ts'

/** A type's name, a struct, `[element]` or `[key, value]`. A name that ends in `!` is required. */
export type Sketch = string | readonly Sketch[] | { readonly [name: string]: Sketch }
export type Row = Record<string, unknown>

/** Its ids start at 5000, so that none is the log's. */
export function schemaFrom(sketch: Readonly<Record<string, Sketch>>): Schema {
  let lastId = 4999
  const fieldsOf = (struct: object): Field[] =>
    Object.entries(struct).map(([name, type]) => ({
      id: ++lastId,
      name: name.replace(/!$/, ''),
      required: name.endsWith('!'),
      type: typeOf(type),
    }))
  const typeOf = (type: Sketch): FieldType => {
    if (typeof type === 'string') return type
    if (!Array.isArray(type)) return { type: 'struct', fields: fieldsOf(type) }
    const [first, value] = type.map(typeOf) as [FieldType, FieldType?]
    if (!value) {
      return { type: 'list', 'element-id': ++lastId, element: first, 'element-required': false }
    }
    const ids = { 'key-id': ++lastId, 'value-id': ++lastId }
    return { type: 'map', ...ids, key: first, value, 'value-required': false }
  }
  return { type: 'struct', 'schema-id': 0, fields: fieldsOf(sketch) }
}

export interface Table extends Partial<CopyPlan> {
  readonly columns: Readonly<Record<string, Sketch>>
  readonly partitionBy?: string
  readonly sortBy?: string
  readonly upsertBy?: readonly string[]
}

export function planFor({ columns, partitionBy, sortBy, upsertBy, ...rest }: Table): CopyPlan {
  const schema = schemaFrom(columns)
  const keys = singleFields(columnsOf(schema)).filter(({ path }) => upsertBy?.includes(path))
  return {
    schema,
    spec: bindPartitioning(parsePartitioning(partitionBy ?? ''), schema),
    sortOrder: bindSorting(parseSorting(sortBy ?? ''), schema),
    sources: {},
    from: new Map(),
    skipsMisfits: false,
    keyFieldIds: keys.map(({ column }) => column.id),
    ...rest,
  }
}

/** An object becomes JSON. */
export function message(
  value: object | string | null,
  key: Buffer | string | null = null,
  timestamp = 1_700_000_000_000n,
): NewRecord {
  const bytes = (of: object | string | null): Buffer | null => {
    if (of === null || Buffer.isBuffer(of)) return of
    return Buffer.from(typeof of === 'string' ? of : JSON.stringify(of))
  }
  return { timestamp, key: bytes(key), value: bytes(value) }
}

/** Names a schema that no registry has. */
export const DEAD_LETTER = Buffer.of(0, 0, 0, 0, 99, 1)

/** The row groups of one log file, whose columns come from these records alone. */
export function logFile(
  records: readonly NewRecord[],
  { partition = 0, baseOffset = 0n, schemas = {} } = {},
): StoredGroup[] {
  const batches = encodeRecords(records, { baseOffset })
  const { bytes, spans } = writeInMemory([{ partition, batches }], schemas)
  const { manifest, groups } = directoryOf(decodeFooter(bytes))
  return groups.map((group, index) => ({
    key: 'log.parquet',
    manifest,
    group,
    bytes: bytes.subarray(group.place.position, group.place.position + group.place.sizeBytes),
    runs: spans.filter(({ rowGroup }) => rowGroup === index),
  }))
}

export interface Outcome extends Copied {
  readonly rows: Row[]
  readonly deletes: Row[]
}

export function copy(table: Table, ...files: readonly StoredGroup[][]): Outcome {
  const plan = planFor(table)
  const copied = copyRows(wasmPages, files.flat(), plan)
  const read = (content: CopiedFile['content']): Row[] =>
    copied.files.filter((file) => file.content === content).flatMap((file) => rowsIn(file, plan))
  return { ...copied, rows: read('data'), deletes: read('equality-deletes') }
}

function rowsIn({ bytes, content }: CopiedFile, plan: CopyPlan): Row[] {
  const all = columnsOf(plan.schema)
  const columns = content === 'data' ? all : pruned(all, plan.keyFieldIds ?? [])
  const views = viewsOf(wasmPages.read(Buffer.concat(bytes.chunks), bytes.rowCount), columns)
  return Array.from({ length: bytes.rowCount }, (_, index) => structAt(views, index))
}

function structAt(views: readonly ColumnView[], index: number): Row {
  return Object.fromEntries(views.map((view) => [view.column.name, valueAt(view, index)]))
}

function valueAt(view: ColumnView, index: number): unknown {
  const { type } = view.column
  if (!view.has(index)) return null
  if (typeof type === 'string') return cellReader(view)(index)
  if (type.kind === 'struct') return structAt(view.children, index)
  const entries = Array.from({ length: view.end(index) - view.start(index) }, (_, at) =>
    view.children.map((child) => valueAt(child, view.start(index) + at)),
  )
  return type.kind === 'map' ? entries : entries.map(([element]) => element)
}
