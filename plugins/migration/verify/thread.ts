// A thread that decodes manifests, row groups and batches for a verification.
import { serve } from '../../../runtime/threads.ts'
import type { RowRun } from '../../../schemas/copy/log-group.ts'
import {
  DATA,
  DELETED,
  decodeManifest,
  EQUALITY_DELETES,
} from '../../../schemas/iceberg/manifest.ts'
import type { ManifestFile } from '../../../schemas/iceberg/manifest-list.ts'
import { initCompression } from '../../../schemas/kafka/compression.ts'
import type { FileEnds } from '../../../schemas/parquet/checksums.ts'
import { checkedFooter, type Place } from '../../../schemas/parquet/layout.ts'
import { directoryOf, type GroupEntry, replayGroup } from '../../../schemas/rows/replay.ts'
import { pageCodec } from '../../parquet/service.ts'
import { type Copying, digestCopies } from './copied-rows.ts'
import { type Digests, digestRuns, type Range, type Run } from './digests.ts'
import { keyPartsOf, partsOf } from './file-parts.ts'
import {
  digestPart,
  keysInPart,
  type PlaceIds,
  type ReadPart,
  type RowReading,
} from './stored-rows.ts'

export interface TableFile {
  readonly url: string
  readonly sizeBytes: number
  readonly rowCount: number
  readonly kind: 'parquet' | 'other data' | 'deletes'
  readonly sequence: bigint
  /** Only for equality deletes in Parquet that reach every partition. */
  readonly equalityIds: readonly number[] | undefined
  /** Over all partitions, if the manifest has them. */
  readonly offsets: Range | undefined
}

/** The rows of a log file that a copy table is compared with. */
export interface CopiedRuns {
  readonly key: string
  readonly runs: readonly RowRun[]
  readonly copying: Copying
}

interface StoredGroup {
  readonly manifest: string
  readonly group: GroupEntry
  readonly bytes: Uint8Array
  readonly salt: number
  /** By partition. All of every partition, if absent. */
  readonly wanted: ReadonlyMap<number, Range> | undefined
  readonly copied: CopiedRuns | undefined
}

const codec = await pageCodec()
await initCompression()

const operations = {
  batches: ({ runs, salt }: { runs: readonly Run[]; salt: number }): Digests =>
    digestRuns(runs, salt),

  directory: ({ bytes, place }: { bytes: Uint8Array; place: Place }) =>
    directoryOf(checkedFooter(bytes, place)),

  records({ manifest, group, bytes, salt, wanted, copied }: StoredGroup): Digests {
    const { batches, partitions } = replayGroup(codec, manifest, group, bytes)
    const runs = [...partitions]
      .filter(([partition]) => wanted?.has(partition) ?? true)
      .map(([partition, { start, end }]) => ({
        partition,
        batches: batches.subarray(start, end),
        wanted: wanted?.get(partition),
      }))
    const digests = digestRuns(runs, salt)
    if (!copied) return digests
    const stored = { key: copied.key, manifest, group, bytes, runs: copied.runs }
    return { ...digests, copies: digestCopies(codec, stored, copied.copying) }
  },

  parts: ({ ends, reading }: { ends: FileEnds; reading: RowReading }) => partsOf(ends, reading),

  rows: ({ part, reading }: { part: ReadPart; reading: RowReading }): Digests =>
    digestPart(codec, part, reading),

  keyParts: ({ ends, reading }: { ends: FileEnds; reading: RowReading }) =>
    keyPartsOf(ends, reading),

  keys: ({ part, reading }: { part: ReadPart; reading: RowReading }) =>
    keysInPart(codec, part, reading),

  files(input: { bytes: Uint8Array; manifest: ManifestFile; ids: PlaceIds }): TableFile[] {
    const entries = decodeManifest(Buffer.from(input.bytes), input.manifest)
    return entries.flatMap(({ status, sequence_number: sequence, data_file: file }) => {
      if (status === DELETED) return []
      const [lowest, highest] = [file.lower_bounds, file.upper_bounds].map((bounds) => {
        const bound = bounds?.find(({ key }) => key === input.ids.offset)?.value
        return bound?.length === 8 ? Number(bound.readBigInt64LE()) : undefined
      })
      const data = file.file_format.toUpperCase() === 'PARQUET' ? 'parquet' : 'other data'
      const isGlobal = data === 'parquet' && Object.keys(file.partition).length === 0
      return {
        sequence: sequence ?? 0n,
        equalityIds:
          (isGlobal && file.content === EQUALITY_DELETES && file.equality_ids) || undefined,
        url: file.file_path,
        sizeBytes: Number(file.file_size_in_bytes),
        rowCount: Number(file.record_count),
        kind: file.content === DATA ? data : 'deletes',
        offsets:
          lowest === undefined || highest === undefined
            ? undefined
            : { from: lowest, to: highest + 1 },
      }
    })
  },
}
export type VerifyOperations = typeof operations

serve(operations)
