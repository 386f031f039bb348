// Reads an extent's batches from memory, from a WAL object or from Parquet.
import { LRUCache } from 'lru-cache'
import type { Extent, ParquetExtent, WalExtent } from '../offset-map/service.ts'
import type { Parquet } from '../parquet/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import { ChunkedBytes } from './chunked-bytes.ts'
import { LoadedObject, loadCovering, loadWhole } from './loaded-object.ts'

const MAX_PARALLEL_GETS = 8
const MAX_READS_AHEAD = 4
const RECENT_ROW_GROUPS = 6
const USUAL_ROW_GROUP_BYTES = 4 * 2 ** 20

/** What has to be loaded to read an extent: a WAL object or a row group, which others share. */
export function sourceOf(extent: Extent): { readonly key: string; readonly sizeBytes: number } {
  if (extent.kind === 'wal') return { key: extent.objectKey, sizeBytes: extent.objectBytes }
  const sizeBytes = Math.max(extent.logBytes, USUAL_ROW_GROUP_BYTES)
  return { key: `${extent.objectKey}#${extent.rowGroup}`, sizeBytes }
}

export class ExtentReader {
  readonly #wal: Pick<ObjectStore, 'get'>
  readonly #parquet: Pick<Parquet, 'replay'>
  readonly #objects: LRUCache<string, LoadedObject>
  /** `Parquet` caches row groups itself. These are the ones that it most likely has. */
  readonly #recentRowGroups = new LRUCache<string, true>({ max: RECENT_ROW_GROUPS })
  #readsAhead = 0

  constructor(wal: Pick<ObjectStore, 'get'>, parquet: Pick<Parquet, 'replay'>, cacheBytes: number) {
    this.#wal = wal
    this.#parquet = parquet
    this.#objects = new LRUCache({
      maxSize: cacheBytes,
      sizeCalculation: (object) => object.bytes.heldBytes(),
      fetchMethod: (key) => loadWhole(wal, key),
      // Readers still get an object whose place in the cache was taken during its GET.
      ignoreFetchAbort: true,
    })
  }

  /** Keeps an object that this worker has just written. */
  remember(key: string, chunks: readonly Buffer[]): void {
    this.#objects.set(key, new LoadedObject(new ChunkedBytes(chunks)))
  }

  isCached(extent: Extent): boolean {
    const cache = extent.kind === 'wal' ? this.#objects : this.#recentRowGroups
    return cache.has(sourceOf(extent).key)
  }

  /** Whole batches with their offsets in place. The memory may be shared. */
  async read(extent: Extent): Promise<Buffer> {
    if (extent.kind === 'parquet') return this.#replay(extent)
    const object = await this.#objects.forceFetch(extent.objectKey)
    try {
      return object.batchesOf(extent)
    } catch (error) {
      // The store may give better bytes next time.
      this.#objects.delete(extent.objectKey)
      throw error
    }
  }

  /** A failure is left for the read that needs the extent. */
  readAhead(extent: ParquetExtent): void {
    if (this.#readsAhead >= MAX_READS_AHEAD || this.isCached(extent)) return
    this.#readsAhead++
    void this.#replay(extent)
      .catch(() => undefined)
      .finally(() => this.#readsAhead--)
  }

  /** Reads only a range of each object that is not in memory, and leaves the cache alone. */
  async readAll(extents: readonly WalExtent[]): Promise<Buffer[]> {
    const byObject = new Map<string, Map<number, WalExtent>>()
    for (const [index, extent] of extents.entries()) {
      const wanted = byObject.get(extent.objectKey) ?? new Map<number, WalExtent>()
      byObject.set(extent.objectKey, wanted.set(index, extent))
    }
    const results = new Array<Buffer>(extents.length)
    const remaining = byObject.entries()
    const work = async (): Promise<void> => {
      for (const [key, wanted] of remaining) {
        const object =
          this.#objects.get(key) ?? (await loadCovering(this.#wal, key, [...wanted.values()]))
        for (const [index, extent] of wanted) {
          results[index] = object.batchesOf(extent)
        }
      }
    }
    try {
      await Promise.all(Array.from({ length: MAX_PARALLEL_GETS }, work))
    } finally {
      // After a failure this stops the other readers.
      byObject.clear()
    }
    return results
  }

  #replay(extent: ParquetExtent): Promise<Buffer> {
    this.#recentRowGroups.set(sourceOf(extent).key, true)
    return this.#parquet.replay(extent)
  }
}
