// Makes the files that some batches would become, in memory, for readers that cannot wait for them.
import type { ThreadPool } from '../../runtime/threads.ts'
import type { Mapping } from '../../schemas/columns/mapping.ts'
import { tableColumns } from '../../schemas/rows/kafka-columns.ts'
import type { ParquetExtent } from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'
import type { CopyOperations } from './copy-thread.ts'
import { copyExtents } from './file-copier.ts'
import { FileReader } from './file-reader.ts'
import { encodeUnstored, type WriterParts } from './file-writer.ts'
import type { ReplayOperations } from './replay-thread.ts'
import type { Previewer } from './service.ts'

export interface PreviewParts extends WriterParts {
  readonly replaying: ThreadPool<ReplayOperations>
  readonly copying: ThreadPool<CopyOperations>
}

export function previewer(parts: PreviewParts, topic: Topic): Previewer {
  let mapping: Mapping | undefined
  return async (input) => {
    const encoded = await encodeUnstored(parts, topic, input, mapping)
    mapping = encoded.mapping
    const bytes = Buffer.concat(encoded.file.chunks)
    return {
      bytes,
      rowCount: encoded.file.rowCount,
      columns: tableColumns(mapping.columns),
      copyRows(plan) {
        const extents = encoded.spans.map(
          (span): ParquetExtent => ({ ...span, kind: 'parquet', objectKey: topic.name }),
        )
        return copyExtents(readerOf(bytes, parts.replaying), parts.copying, extents, plan)
      },
    }
  }
}

function readerOf(bytes: Buffer, threads: PreviewParts['replaying']): FileReader {
  return new FileReader(
    {
      async get(_key, { position, sizeBytes } = { position: 0, sizeBytes: bytes.length }) {
        // A copy, since a thread takes the memory over.
        return Buffer.from(new Uint8Array(bytes.subarray(position, position + sizeBytes)).buffer)
      },
    },
    threads,
    1,
  )
}
