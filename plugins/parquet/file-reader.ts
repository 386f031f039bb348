// Reads our files by ranges: a footer once, and a row group once for all of its partitions.
import type { ThreadPool } from '../../runtime/threads.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { StoredBlock } from '../../schemas/merge/regroup.ts'
import {
  checkCrc,
  decodePreamble,
  PREAMBLE_BYTES,
  unreadable,
} from '../../schemas/parquet/layout.ts'
import type { FileMetrics } from '../../schemas/parquet/metrics.ts'
import type { Directory, ReplayedGroup } from '../../schemas/rows/replay.ts'
import type { ParquetExtent } from '../offset-map/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import { memoryOf } from './memory.ts'
import type { ReplayOperations, StoredFooter } from './replay-thread.ts'
import { SharedLoads } from './shared-loads.ts'

const FOOTER_CACHE_BYTES = 32 * 1024 * 1024
/** About what the objects around a cached entry's bytes take. */
const ENTRY_BYTES = 256

type Readable = Pick<ObjectStore, 'get'>

export class FileReader {
  readonly #objects: Readable
  readonly #threads: ThreadPool<ReplayOperations>
  readonly #directories = new SharedLoads(FOOTER_CACHE_BYTES, directoryBytes)
  readonly #groups: SharedLoads<ReplayedGroup>

  constructor(objects: Readable, threads: ThreadPool<ReplayOperations>, cacheBytes: number) {
    this.#objects = objects
    this.#threads = threads
    this.#groups = new SharedLoads(cacheBytes, groupBytes)
  }

  replay({ objectKey, rowGroup, partition, rowCount }: ParquetExtent): Promise<Buffer> {
    return naming(objectKey, async () => {
      const { batches, partitions } = await this.#groups.get(`${rowGroup} ${objectKey}`, () =>
        this.#rebuild(objectKey, rowGroup),
      )
      const run = partitions.get(partition)
      if (run)
        return Buffer.from(batches.buffer, batches.byteOffset + run.start, run.end - run.start)
      if (rowCount === 0) return Buffer.alloc(0)
      throw new IcebridgeError('corrupt', `Its row group ${rowGroup} lacks partition ${partition}.`)
    })
  }

  metrics(key: string): Promise<FileMetrics> {
    return naming(key, async () =>
      withBufferBounds(await this.#threads.run('metrics', await readFooter(this.#objects, key))),
    )
  }

  /** A row group as it is stored. Whoever decodes it checks its checksum. */
  async block(key: string, rowGroup: number): Promise<StoredBlock & { manifest: string }> {
    const { manifest, groups } = await this.#directories.get(key, async () =>
      this.#threads.run('directory', await readFooter(this.#objects, key)),
    )
    const group = groups[rowGroup]
    if (!group) throw new IcebridgeError('corrupt', `It has no row group ${rowGroup}.`)
    return { manifest, group, bytes: await this.#objects.get(key, group.place) }
  }

  async #rebuild(key: string, rowGroup: number): Promise<ReplayedGroup> {
    const block = await this.block(key, rowGroup)
    return this.#threads.run('replay', block, memoryOf([block.bytes]))
  }
}

/** A Buffer leaves a thread as a plain Uint8Array. */
export function withBufferBounds(metrics: FileMetrics): FileMetrics {
  const columns = metrics.columns.map((column) => ({
    ...column,
    lowerBound: column.lowerBound && Buffer.from(column.lowerBound),
    upperBound: column.upperBound && Buffer.from(column.upperBound),
  }))
  return { ...metrics, columns }
}

/** Checked here, so that a failure can name the file though a thread decodes several together. */
export async function readFooter(objects: Readable, key: string): Promise<StoredFooter> {
  const preamble = await objects.get(key, { position: 0, sizeBytes: PREAMBLE_BYTES })
  const place = decodePreamble(preamble)
  const bytes = await objects.get(key, place)
  checkCrc('footer', bytes, place.crc)
  return { bytes, place }
}

export async function naming<T>(key: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read()
  } catch (cause) {
    throw unreadable(key, cause)
  }
}

function directoryBytes({ manifest, groups }: Directory): number {
  return groups.reduce((sum, group) => sum + group.footer.length + ENTRY_BYTES, manifest.length)
}

function groupBytes({ batches, partitions }: ReplayedGroup): number {
  return batches.length + (partitions.size + 1) * ENTRY_BYTES
}
