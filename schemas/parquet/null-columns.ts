// Top-level columns that are null in every row of a row group, written and read at no cost per row.
import { VarintWriter } from './bytes.ts'
import type { Chunk, Footer, RowGroup } from './footer.ts'
import { pageHeader } from './page-header.ts'
import { startOf } from './row-groups.ts'
import { type Leaf, leavesOf, nodesOf } from './schema.ts'
import { encode, i32, struct } from './thrift.ts'

const UNCOMPRESSED = 0
const DATA_PAGE = 0
const PLAIN = 0
const RLE = 3

interface Stored {
  readonly rowGroup: RowGroup
  readonly pages: Uint8Array
}

/** The last three are encodings. */
interface DataHeader {
  readonly count: number
  readonly values: number
  readonly nulls: number
  readonly repeats: number
}

const dataHeader = struct<DataHeader>({
  count: [1, i32],
  values: [2, i32],
  nulls: [3, i32],
  repeats: [4, i32],
})

/** Completes a row group that was written without these optional columns of `template`. */
export function withNullColumns(
  template: Footer,
  names: readonly string[],
  { rowGroup, pages }: Stored,
): Stored {
  const isNull = among(names)
  const written = rowGroup.columns.values()
  const sink = new VarintWriter()
  const columns = leavesOf(template.schema).map((leaf) => {
    const position = rowGroup.position + sink.sizeBytes
    const chunk = isNull(leaf) ? undefined : written.next().value?.chunk
    if (!chunk) return { fileOffset: 0, chunk: writeNulls(sink, leaf, rowGroup.rowCount, position) }
    const start = startOf(chunk)
    const at = start - rowGroup.position
    sink.bytes(pages.subarray(at, at + chunk.sizeBytes))
    const dataPosition = chunk.dataPosition - start + position
    const dictionaryPosition = chunk.dictionaryPosition && position
    return { fileOffset: 0, chunk: { ...chunk, dataPosition, dictionaryPosition } }
  })
  const { sizeBytes } = sink
  const uncompressedBytes = rowGroup.uncompressedBytes + sizeBytes - rowGroup.sizeBytes
  return { rowGroup: { ...rowGroup, columns, uncompressedBytes, sizeBytes }, pages: sink.finish() }
}

/** Describes the same pages as if they lacked these columns, so that a reader passes over them. */
export function withoutColumns(footer: Footer, names: readonly string[]): Footer {
  if (names.length === 0) return footer
  const isLeftOut = among(names)
  const kept = nodesOf(footer.schema).filter((node) => !isLeftOut(node))
  const childCount = kept.filter(({ path }) => path.length === 1).length
  const root = footer.schema.slice(0, 1).map((element) => ({ ...element, childCount }))
  const rowGroups = footer.rowGroups.map((group) => ({
    ...group,
    columns: group.columns.filter(({ chunk }) => !isLeftOut(chunk)),
  }))
  const schema = [...root, ...kept.map(({ element }) => element)]
  return { ...footer, schema, rowGroups, columnOrders: undefined }
}

function among(names: readonly string[]): (column: Pick<Leaf, 'path'>) => boolean {
  const set = new Set<string | undefined>(names)
  return ({ path }) => set.has(path[0])
}

/** One page, in which each kind of level is a single run of zeros. */
function writeNulls(sink: VarintWriter, leaf: Leaf, rowCount: number, position: number): Chunk {
  const run = new VarintWriter()
  run.unsigned(rowCount * 2)
  run.byte(0)
  const levels = [Uint8Array.of(run.sizeBytes, 0, 0, 0), run.finish()]
  const body = Buffer.concat(leaf.repeated ? [...levels, ...levels] : levels)
  const start = sink.sizeBytes
  pageHeader.write(sink, {
    type: DATA_PAGE,
    uncompressedBytes: body.length,
    sizeBytes: body.length,
    data: encode(dataHeader, { count: rowCount, values: PLAIN, nulls: RLE, repeats: RLE }),
  })
  sink.bytes(body)
  return {
    type: leaf.element.type ?? 0,
    encodings: [PLAIN, RLE],
    path: leaf.path,
    codec: UNCOMPRESSED,
    valueCount: rowCount,
    uncompressedBytes: sink.sizeBytes - start,
    sizeBytes: sink.sizeBytes - start,
    dataPosition: position,
    statistics: { nullCount: rowCount },
  }
}
