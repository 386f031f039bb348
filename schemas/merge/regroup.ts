// Deals the rows of small row groups into full ones, sorted by partition.
import { toRecordBatch, viewsOf } from '../columns/arrow.ts'
import type { Column } from '../columns/types.ts'
import { BATCH_HEADER_BYTES, BatchField } from '../kafka/batch.ts'
import { decodeFooter, encodeFooter, type Footer } from '../parquet/footer.ts'
import { type Block, checkedBlock, measure } from '../parquet/layout.ts'
import { withoutColumns } from '../parquet/null-columns.ts'
import { type PageCodec, readPages } from '../parquet/pages.ts'
import { withRowGroups } from '../parquet/row-groups.ts'
import { decodeBatchIndex } from '../rows/batch-index.ts'
import { GroupWriter, type WrittenSpan } from '../rows/group-writer.ts'
import { batchesOf, type PartitionInput } from '../rows/input.ts'
import { tableColumns } from '../rows/kafka-columns.ts'
import { type GroupEntry, replayGroup } from '../rows/replay.ts'
import { decodeManifest } from '../rows/replay-manifest.ts'
import { type Origin, RowCopier } from './row-copier.ts'

/** A cell takes about 8 bytes, and a group's columns may be four times the size of its records. */
const WEIGHT_PER_CELL = 2

export interface StoredBlock {
  readonly group: GroupEntry
  readonly bytes: Uint8Array
}

/** A block, with what its file says about it. */
export interface SourceBlock extends StoredBlock {
  readonly manifest: string
  readonly keepsOriginals: boolean
}

export interface Regrouping {
  /** The new file's. */
  readonly manifest: string
  /** Consecutive in the log. */
  readonly blocks: readonly SourceBlock[]
  readonly maxGroupBytes: number
}

export interface Regrouped {
  readonly blocks: StoredBlock[]
  readonly spans: WrittenSpan[]
}

/** One partition's batches in one source block. */
interface Run extends PartitionInput, Omit<Origin, 'isPlain'> {
  isPlain(batch: number): boolean
}

/** How much of a row group's room a block takes. Throws `corrupt` if it fails its checksum. */
export function weigh({ group, bytes }: StoredBlock): number {
  const { rowGroup, index } = checkedBlock(
    bytes,
    group.place,
    decodeFooter(group.footer).rowGroups[0],
  )
  const cells = rowGroup?.columns.reduce((sum, { chunk }) => sum + chunk.valueCount, 0) ?? 0
  return Math.max(decodeBatchIndex(index).sizeBytes, cells * WEIGHT_PER_CELL)
}

/** Every block is replayed against its records' CRC: the old ones first, and then the new ones. */
export function regroup(codec: PageCodec, request: Regrouping): Regrouped {
  const { valueColumns } = decodeManifest(request.manifest)
  const runs = request.blocks.flatMap((block) => runsOf(codec, block, tableColumns(valueColumns)))
  const rows = new RowCopier(valueColumns)
  const groups = new GroupWriter(rows, codec, request.maxGroupBytes)
  // The sort is stable, so each partition's runs stay in the order of their offsets.
  for (const run of runs.sort((left, right) => left.partition - right.partition)) {
    const { views, keepsOriginals } = run
    let { firstRow } = run
    let number = 0
    for (const batch of batchesOf([run])) {
      rows.origin = { views, keepsOriginals, firstRow, isPlain: run.isPlain(number++) }
      groups.add(batch)
      firstRow += batch.cursor.header.recordCount
    }
  }
  return closeChecked(codec, request.manifest, groups)
}

/** Ends the last row group, and replays them all. */
export function closeChecked(codec: PageCodec, manifest: string, groups: GroupWriter): Regrouped {
  const template = groups.closeGroup()
  const blocks = groups.blocks.map((block) => stored(template, block))
  for (const { group, bytes } of blocks) replayGroup(codec, manifest, group, bytes)
  return { blocks, spans: groups.spans }
}

export function runsOf(codec: PageCodec, source: SourceBlock, columns: readonly Column[]): Run[] {
  const { manifest, group, bytes, keepsOriginals } = source
  const footer = decodeFooter(group.footer)
  const block = checkedBlock(bytes, group.place, footer.rowGroups[0])
  const { runs, headers, verbatim, nullColumns } = decodeBatchIndex(block.index)
  const rows = block.rowGroup && readPages(codec, withoutColumns(footer, nullColumns), block.pages)
  const replayed = replayGroup(
    rows ? { ...codec, read: () => rows } : codec,
    manifest,
    group,
    bytes,
  )
  const views = viewsOf(rows ?? toRecordBatch([], 0), columns)
  let number = 0
  let row = 0
  return runs.map(({ partition, batchCount }) => {
    const [firstBatch, firstRow] = [number, row]
    for (; number < firstBatch + batchCount; number++) {
      row += headers.readInt32BE(number * BATCH_HEADER_BYTES + BatchField.recordCount)
    }
    const place = replayed.partitions.get(partition)
    const batches = replayed.batches.subarray(place?.start, place?.end)
    const isPlain = (batch: number): boolean => !verbatim.has(firstBatch + batch)
    return { partition, batches, views, firstRow, keepsOriginals, isPlain }
  })
}

function stored(template: Footer, block: Block): StoredBlock {
  const { rowGroup, pages, index } = block
  const bytes = Buffer.concat([pages, index])
  const place = { position: 0, ...measure(block) }
  const footer = new Uint8Array(encodeFooter(withRowGroups(template, rowGroup ? [rowGroup] : [])))
  return { group: { place, footer }, bytes }
}
