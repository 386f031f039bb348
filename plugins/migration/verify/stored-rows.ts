// Reads a copy table's rows from a Parquet file by field id, whoever wrote it. No I/O.
import { viewsOf } from '../../../schemas/columns/arrow.ts'
import type { Column } from '../../../schemas/columns/types.ts'
import { columnsOf } from '../../../schemas/copy/table-columns.ts'
import {
  type Chunk,
  decodeFooter,
  encodeFooter,
  type Footer,
  type RowGroup,
} from '../../../schemas/parquet/footer.ts'
import { withoutColumns } from '../../../schemas/parquet/null-columns.ts'
import { type PageCodec, readPages } from '../../../schemas/parquet/pages.ts'
import { mapChunks, withRowGroups } from '../../../schemas/parquet/row-groups.ts'
import { nodesOf } from '../../../schemas/parquet/schema.ts'
import type { ByteRange } from '../../storage/service.ts'
import type { Copying } from './copied-rows.ts'
import type { Digests } from './digests.ts'
import { rowHasher } from './row-hashes.ts'

/** Uncompressed. Engines write far larger row groups. One column alone may go past it. */
const MAX_PART_BYTES = 32 * 2 ** 20

export interface PlaceIds {
  readonly partition: number
  readonly offset: number
}

export interface RowReading extends Copying {
  readonly ids: PlaceIds
}

/** Some columns of a row group, with the rows' places. `footer` describes `ranges`, back to back. */
export interface Part {
  readonly ranges: readonly ByteRange[]
  readonly footer: Uint8Array
}

/** The parts of each row group. None for a file from before the table had the places. */
export function partsOf(fileEnd: Uint8Array, { ids, plan, skippedIds }: RowReading): Part[][] {
  const whole = decodeFooter(fileEnd)
  const columns = nodesOf(whole.schema).flatMap(({ path, element: { fieldId = -1, name } }) =>
    path.length === 1 ? { fieldId, name } : [],
  )
  const others = columns.filter(({ fieldId }) => ![ids.partition, ids.offset].includes(fieldId))
  if (columns.length - others.length < 2) return []
  const current = new Set(plan.schema.fields.map(({ id }) => id))
  const compared = others.flatMap(({ fieldId, name }) =>
    current.has(fieldId) && !skippedIds.has(fieldId) ? name : [],
  )
  return whole.rowGroups
    .filter(({ rowCount }) => rowCount > 0)
    .map((group) =>
      divided(group, compared).map((names) => {
        const rest = others.flatMap(({ name }) => (names.has(name) ? [] : name))
        return packed(withoutColumns(withRowGroups(whole, [group]), rest))
      }),
    )
}

function divided({ columns }: RowGroup, names: readonly string[]): Set<string>[] {
  const sizes = new Map<string, number>()
  for (const { chunk } of columns) {
    const [name = ''] = chunk.path
    sizes.set(name, (sizes.get(name) ?? 0) + chunk.uncompressedBytes)
  }
  const parts = [new Set<string>()]
  let partBytes = 0
  for (const name of names) {
    const sizeBytes = sizes.get(name) ?? 0
    if (partBytes > 0 && partBytes + sizeBytes > MAX_PART_BYTES) {
      parts.push(new Set())
      partBytes = 0
    }
    parts.at(-1)?.add(name)
    partBytes += sizeBytes
  }
  return parts
}

/** For a footer of one row group. */
function packed(footer: Footer): Part {
  const ranges: { position: number; sizeBytes: number }[] = []
  let sizeBytes = 0
  const group = mapChunks(footer.rowGroups[0] as RowGroup, (chunk): Chunk => {
    const position = chunk.dictionaryPosition || chunk.dataPosition
    // It starts at 1, since a dictionary at 0 means that there is none.
    const shift = sizeBytes - position + 1
    const last = ranges.at(-1)
    if (last && last.position + last.sizeBytes === position) last.sizeBytes += chunk.sizeBytes
    else ranges.push({ position, sizeBytes: chunk.sizeBytes })
    sizeBytes += chunk.sizeBytes
    const dictionaryPosition = chunk.dictionaryPosition ? position + shift : undefined
    return { ...chunk, dataPosition: chunk.dataPosition + shift, dictionaryPosition }
  })
  const alone = withRowGroups(footer, [{ ...group, position: 1, sizeBytes }])
  return { ranges, footer: new Uint8Array(encodeFooter(alone)) }
}

export interface ReadPart {
  readonly footer: Uint8Array
  readonly pages: Uint8Array
  /** The hashes from the row group's earlier parts. */
  readonly earlier: Uint32Array | undefined
}

/** Leaves out the rows that lack a place: another job wrote them. */
export function digestPart(codec: PageCodec, part: ReadPart, reading: RowReading): Digests {
  const { ids, plan, skippedIds } = reading
  const footer = decodeFooter(part.footer)
  const rows = readPages(codec, footer, part.pages)
  const names = new Map(footer.schema.slice(1).map(({ fieldId, name }) => [fieldId, name]))
  const columns = columnsOf(plan.schema).map((column) => asStored(column, names))
  const views = viewsOf(rows, columns)
  const [partition, offset] = [ids.partition, ids.offset].map((id) =>
    rows.getChild(names.get(id) ?? ''),
  )
  const hash = rowHasher(views, { salt: reading.salt, skippedIds })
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
