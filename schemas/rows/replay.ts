// One row group back to the batches that it was written from.
import { crc32c } from '@node-rs/crc32'
import { appendBytes, GrowingSink } from '../columns/bytes.ts'
import { IcebridgeError } from '../errors.ts'
import { BATCH_HEADER_BYTES, BATCH_PREFIX_BYTES, BatchField, writeCrc } from '../kafka/batch.ts'
import { decodeFooter, encodeFooter, type Footer } from '../parquet/footer.ts'
import { type BlockPlace, checkedBlock, placesOf, propertyOf } from '../parquet/layout.ts'
import { withoutColumns } from '../parquet/null-columns.ts'
import { type PageCodec, readPages } from '../parquet/pages.ts'
import { withRowGroups } from '../parquet/row-groups.ts'
import { type BatchIndex, decodeBatchIndex } from './batch-index.ts'
import { decodeManifest, MANIFEST_PROPERTY } from './replay-manifest.ts'
import { RowReader } from './row-reader.ts'

export interface GroupEntry {
  readonly place: BlockPlace
  /** An encoded footer with only this row group. */
  readonly footer: Uint8Array
}

/** A footer divided by row group, in a form that is cheap to keep and to send to a thread. */
export interface Directory {
  readonly manifest: string
  readonly groups: readonly GroupEntry[]
}

export interface ReplayedGroup {
  /** Uncompressed, in the file's order, in memory of their own. */
  readonly batches: Uint8Array
  readonly partitions: ReadonlyMap<number, { readonly start: number; readonly end: number }>
}

export function directoryOf(footer: Footer): Directory {
  const groups = placesOf(footer).map((place, index) => {
    const alone = withRowGroups(footer, footer.rowGroups.slice(index, index + 1))
    return { place, footer: new Uint8Array(encodeFooter(alone)) }
  })
  return { manifest: propertyOf(footer, MANIFEST_PROPERTY), groups }
}

/** `bytes` are those at the group's place. Throws `corrupt` rather than return other records. */
export function replayGroup(
  codec: PageCodec,
  manifest: string,
  group: GroupEntry,
  bytes: Uint8Array,
): ReplayedGroup {
  const footer = decodeFooter(group.footer)
  const block = checkedBlock(bytes, group.place, footer.rowGroups[0])
  const contents = decodeManifest(manifest)
  const index = decodeBatchIndex(block.index)
  const used = withoutColumns(footer, index.nullColumns)
  const reader = block.rowGroup && new RowReader(readPages(codec, used, block.pages), contents)
  return rebuild(index, reader)
}

function rebuild(index: BatchIndex, reader: RowReader | undefined): ReplayedGroup {
  const sink = new GrowingSink(index.sizeBytes)
  const partitions = new Map<number, { start: number; end: number }>()
  let number = 0
  let row = 0
  let recordsCrc = 0
  for (const { partition, batchCount } of index.runs) {
    const runStart = sink.position
    for (const end = number + batchCount; number < end; number++) {
      const start = sink.position
      const header = index.headers.subarray(
        number * BATCH_HEADER_BYTES,
        (number + 1) * BATCH_HEADER_BYTES,
      )
      appendBytes(sink, header, 0, BATCH_HEADER_BYTES)
      const verbatim = index.verbatim.get(number)
      if (verbatim) appendBytes(sink, verbatim, 0, verbatim.length)
      else reader?.writeRecords(sink, header, row)
      row += header.readInt32BE(BatchField.recordCount)

      const batch = sink.buffer.subarray(start, sink.position)
      recordsCrc = crc32c(batch.subarray(BATCH_HEADER_BYTES), recordsCrc)
      batch.writeInt32BE(batch.length - BATCH_PREFIX_BYTES, BatchField.length)
      writeCrc(batch)
    }
    partitions.set(partition, { start: runStart, end: sink.position })
  }
  if (recordsCrc !== index.recordsCrc || sink.position !== index.sizeBytes) {
    throw new IcebridgeError('corrupt', 'Its rows do not give back the records that were stored.')
  }
  return { batches: sink.bytes(), partitions }
}
