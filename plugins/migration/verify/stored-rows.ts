// Reads a copy table's rows from a Parquet file by field id, whoever wrote it. No I/O.
import type { RecordBatch, Vector } from 'apache-arrow'
import { viewsOf } from '../../../schemas/columns/arrow.ts'
import type { Column } from '../../../schemas/columns/types.ts'
import type { ColumnView } from '../../../schemas/columns/view.ts'
import { columnsOf } from '../../../schemas/copy/table-columns.ts'
import { decodeFooter } from '../../../schemas/parquet/footer.ts'
import { type PageCodec, readPages } from '../../../schemas/parquet/pages.ts'
import type { Copying } from './copied-rows.ts'
import type { Digests } from './digests.ts'
import { hashKey, keyReader, type PackedKeys, packKeys } from './key-hashes.ts'
import { rowHasher } from './row-hashes.ts'

export interface PlaceIds {
  readonly partition: number
  readonly offset: number
}

export interface RowReading extends Copying {
  readonly ids: PlaceIds
}

export interface ReadPart {
  readonly footer: Uint8Array
  readonly pages: Uint8Array
  /** The hashes from the row group's earlier parts. */
  readonly earlier?: Uint32Array | undefined
}

/** Leaves out the rows that lack a place: another job wrote them. */
export function digestPart(codec: PageCodec, part: ReadPart, reading: RowReading): Digests {
  const { rows, views, partition, offset } = opened(codec, part, reading)
  const hash = rowHasher(views, reading)
  const partitions = new Int32Array(rows.numRows)
  const offsets = new Float64Array(rows.numRows)
  const hashes = new Uint32Array(rows.numRows)
  let count = 0
  for (let row = 0; row < rows.numRows; row++) {
    if (!partition?.isValid(row) || !offset?.isValid(row)) continue
    partitions[count] = Number(partition.get(row))
    offsets[count] = Number(offset.get(row))
    hashes[count] = (part.earlier?.[count] ?? 0) + hash(row)
    count++
  }
  return {
    partitions: partitions.subarray(0, count),
    offsets: offsets.subarray(0, count),
    hashes: hashes.subarray(0, count),
  }
}

/** A delete file's keys have no places. */
export function keysInPart(codec: PageCodec, part: ReadPart, reading: RowReading): PackedKeys {
  const { rows, views, partition, offset } = opened(codec, part, reading)
  const keyOf = keyReader(views, reading.plan.keyFieldIds ?? [])
  return packKeys(rows.numRows, (row) => {
    const key = hashKey(keyOf(row), reading.salt)
    if (key === undefined) return undefined
    return {
      key,
      partition: Number(partition?.get(row) ?? -1),
      offset: Number(offset?.get(row) ?? -1),
    }
  })
}

interface Opened {
  readonly rows: RecordBatch
  /** In the table's current schema. */
  readonly views: readonly ColumnView[]
  readonly partition: Vector | null
  readonly offset: Vector | null
}

function opened(codec: PageCodec, part: ReadPart, { ids, plan }: RowReading): Opened {
  const footer = decodeFooter(part.footer)
  const rows = readPages(codec, footer, part.pages)
  const names = new Map(footer.schema.slice(1).map(({ fieldId, name }) => [fieldId, name]))
  const columns = columnsOf(plan.schema).map((column) => asStored(column, names))
  const vector = (id: number): Vector | null => rows.getChild(names.get(id) ?? '')
  return {
    rows,
    views: viewsOf(rows, columns),
    partition: vector(ids.partition),
    offset: vector(ids.offset),
  }
}

/** Under the names that the file has for its ids. A field that the file lacks gets one that none has. */
function asStored(column: Column, names: ReadonlyMap<number | undefined, string>): Column {
  const { id, type } = column
  const named = { ...column, name: names.get(id) ?? '\0' }
  const inner = (child: Column): Column => asStored(child, names)
  if (typeof type === 'string') return named
  if (type.kind === 'struct') return { ...named, type: { ...type, fields: type.fields.map(inner) } }
  if (type.kind === 'list') return { ...named, type: { ...type, element: inner(type.element) } }
  return { ...named, type: { ...type, key: inner(type.key), value: inner(type.value) } }
}
