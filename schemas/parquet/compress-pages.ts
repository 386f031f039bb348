// Compresses a row group's pages with our own zstd, which is over twice as fast as parquet-wasm's.
import { loadedZstd } from '../kafka/compression/zstd.ts'
import { VarintReader, VarintWriter } from './bytes.ts'
import type { RowGroup } from './footer.ts'
import { pageHeader } from './page-header.ts'
import { mapChunks, startOf } from './row-groups.ts'

const ZSTD_CODEC = 6
/** Columns are regular enough that higher levels cost twice the time and save next to nothing. */
const ZSTD_LEVEL = 1

/** `group` is stored uncompressed in `file`. The result describes `pages` at the same position. */
export function compressPages(
  file: Uint8Array,
  group: RowGroup,
): { rowGroup: RowGroup; pages: Uint8Array } {
  const source = new VarintReader(file)
  const sink = new VarintWriter()
  const position = (): number => group.position + sink.sizeBytes
  let totalBytes = 0
  const compressed = mapChunks(group, (chunk) => {
    const start = position()
    let dataPosition = start
    let uncompressedBytes = 0
    source.position = startOf(chunk)
    for (const end = source.position + chunk.sizeBytes; source.position < end; ) {
      const pageStart = position()
      const header = pageHeader.read(source, pageHeader.type)
      const body = loadedZstd().compress(source.bytes(header.sizeBytes), ZSTD_LEVEL)
      pageHeader.write(sink, { ...header, sizeBytes: body.length })
      uncompressedBytes += position() - pageStart + header.uncompressedBytes
      sink.bytes(body)
      if (header.dictionary) dataPosition = position()
    }
    totalBytes += uncompressedBytes
    return {
      ...chunk,
      codec: ZSTD_CODEC,
      uncompressedBytes,
      sizeBytes: position() - start,
      dataPosition,
      dictionaryPosition: chunk.dictionaryPosition && start,
    }
  })
  const rowGroup = { ...compressed, uncompressedBytes: totalBytes, sizeBytes: sink.sizeBytes }
  // Copied, since the pages are kept until the file is complete and the sink has room to spare.
  return { rowGroup, pages: new Uint8Array(sink.finish()) }
}
