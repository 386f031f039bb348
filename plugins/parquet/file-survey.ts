// Works out what a file holds from the file alone: its footer, and the index behind each row group.
import { IcebridgeError } from '../../schemas/errors.ts'
import {
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  BatchField,
  type BatchHeader,
  NO_TIMESTAMP,
  readBatchHeader,
} from '../../schemas/kafka/batch.ts'
import { checkCrc, checkedFooter, placesOf, propertyOf } from '../../schemas/parquet/layout.ts'
import { type BatchIndex, decodeBatchIndex } from '../../schemas/rows/batch-index.ts'
import { decodeManifest, MANIFEST_PROPERTY } from '../../schemas/rows/replay-manifest.ts'
import type { RowSpan } from '../offset-map/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import { readFooter } from './file-reader.ts'
import type { SurveyedFile } from './service.ts'

type See = (partition: number, header: BatchHeader) => void

export async function survey(objects: ObjectStore, key: string, see: See): Promise<SurveyedFile> {
  const { bytes, place } = await readFooter(objects, key)
  const footer = checkedFooter(bytes, place)
  const { columnsVersion, valueColumns } = decodeManifest(propertyOf(footer, MANIFEST_PROPERTY))
  const spans: RowSpan[] = []
  for (const [rowGroup, block] of placesOf(footer).entries()) {
    const pageBytes = footer.rowGroups[rowGroup]?.sizeBytes ?? 0
    const range = { position: block.position + pageBytes, sizeBytes: block.sizeBytes - pageBytes }
    const index = await objects.get(key, range)
    checkCrc('batch index', index, block.indexCrc)
    spans.push(...spansOf(decodeBatchIndex(index), rowGroup, block.sizeBytes, see))
  }
  const { rowCount } = footer
  if (spans.reduce((sum, span) => sum + span.rowCount, 0) !== rowCount) {
    throw new IcebridgeError('corrupt', 'Its indexes do not account for its rows.')
  }
  const maxTimestamp = spans.reduce(
    (max, span) => (span.maxTimestamp > max ? span.maxTimestamp : max),
    NO_TIMESTAMP,
  )
  const sizes = { sizeBytes: place.position + place.sizeBytes, footerBytes: place.sizeBytes }
  return { file: { key, ...sizes, rowCount, columnsVersion, maxTimestamp }, spans, valueColumns }
}

/** The batches' first sizes are not stored. The block's is less, so retention errs on keeping. */
function spansOf(index: BatchIndex, rowGroup: number, blockBytes: number, see: See): RowSpan[] {
  const spans: Omit<RowSpan, 'logBytes'>[] = []
  let position = 0
  let row = 0
  for (const { partition, batchCount } of index.runs) {
    const firstRow = row
    let firstOffset: bigint | undefined
    let endOffset = 0n
    let maxTimestamp = NO_TIMESTAMP
    for (let count = 0; count < batchCount; count++, position += BATCH_HEADER_BYTES) {
      // The index leaves the length out, and a header without one does not parse.
      const length = BATCH_HEADER_BYTES - BATCH_PREFIX_BYTES
      index.headers.writeInt32BE(length, position + BatchField.length)
      const header = readBatchHeader(index.headers, position)
      see(partition, header)
      firstOffset ??= header.baseOffset
      endOffset = header.lastOffset + 1n
      if (header.maxTimestamp > maxTimestamp) maxTimestamp = header.maxTimestamp
      row += header.recordCount
    }
    const offsets = { firstOffset: firstOffset ?? endOffset, endOffset }
    spans.push({
      partition,
      ...offsets,
      maxTimestamp,
      rowGroup,
      firstRow,
      rowCount: row - firstRow,
    })
  }
  const bytesPerRow = Math.min(blockBytes, index.sizeBytes) / Math.max(row, 1)
  return spans.map((span) => ({ ...span, logBytes: Math.ceil(span.rowCount * bytesPerRow) }))
}
