// Many commits to the real catalog and store, with a simulated clock and data files that are only names.
import { Committer } from '../../../plugins/iceberg/committer.ts'
import { EmbeddedCatalog } from '../../../plugins/iceberg/embedded-catalog.ts'
import { TableFiles } from '../../../plugins/iceberg/files.ts'
import type { Change, DataFile } from '../../../plugins/offset-map/service.ts'
import type { ObjectStore } from '../../../plugins/storage/service.ts'
import type { Topic } from '../../../plugins/topics/service.ts'
import { Cluster, Database } from '../../../runtime/services.ts'
import { decodeManifestList } from '../../../schemas/iceberg/manifest-list.ts'
import { currentSnapshot } from '../../../schemas/iceberg/metadata.ts'
import type { Rig } from './rig.ts'

const COMMIT_INTERVAL_MS = 30_000
const MERGE_EVERY = 20
const MERGED_FILES = 10

/** What one stretch of commits cost, with its upkeep, and what the table was like after it. */
export interface Stretch {
  readonly requestsPerCommit: number
  readonly bytesPerCommit: number
  readonly msPerCommit: number
  readonly snapshots: number
  readonly manifests: number
  readonly metadataFiles: number
}

export class LongRun {
  /** The files that the table should have, oldest first. */
  readonly live: DataFile[] = []
  readonly released = new Set<string>()
  readonly #rig: Rig
  readonly #topic: Topic
  #committer: Committer | undefined
  #change: Change = { sequence: 0n, added: [], removed: [], sourceOffsets: new Map() }
  #nowMs = Date.UTC(2025, 0, 1)
  #work = { requests: 0, bytes: 0 }

  constructor(rig: Rig, topic: Topic) {
    this.#rig = rig
    this.#topic = topic
  }

  /** Each commit adds a file, and every twentieth merges the ten before it. */
  async commit(count: number): Promise<Stretch> {
    this.#committer ??= await this.#newCommitter()
    this.#work = { requests: 0, bytes: 0 }
    const startMs = performance.now()
    for (let done = 0; done < count; done++) {
      this.#nowMs += COMMIT_INTERVAL_MS
      this.#change = this.#nextChange()
      await this.#committer.step(this.#topic)
    }
    const msPerCommit = (performance.now() - startMs) / count
    const metadata = await this.#rig.metadata(this.#topic)
    const files = new TableFiles(this.#rig.services.storage.objects)
    const list = await files.read(currentSnapshot(metadata)?.['manifest-list'] ?? '')
    return {
      requestsPerCommit: this.#work.requests / count,
      bytesPerCommit: this.#work.bytes / count,
      msPerCommit,
      snapshots: metadata.snapshots.length,
      manifests: decodeManifestList(list).length,
      metadataFiles: (await this.#rig.metadataFiles(this.#topic)).length,
    }
  }

  #nextChange(): Change {
    const sequence = this.#change.sequence + 1n
    const removed = Number(sequence) % MERGE_EVERY === 0 ? this.live.splice(-MERGED_FILES) : []
    const file = {
      key: `tables/${this.#topic.id}/data/${sequence}.parquet`,
      sizeBytes: 1000,
      footerBytes: 100,
      rowCount: Math.max(removed.length, 1),
      columnsVersion: 0,
      maxTimestamp: BigInt(this.#nowMs),
    }
    this.live.push(file)
    return { sequence, added: [file], removed, sourceOffsets: new Map([[0, sequence]]) }
  }

  async #newCommitter(): Promise<Committer> {
    const { services, worker } = this.#rig
    const objects = this.#counted(services.storage.objects)
    const { baseColumns } = services.parquet
    const simulated = {
      ...services,
      storage: { ...services.storage, objects },
      catalog: new EmbeddedCatalog(
        worker.get(Database),
        worker.get(Cluster),
        new TableFiles(objects),
      ),
      offsets: {
        changes: async (_: string, after: bigint) =>
          after < this.#change.sequence ? [this.#change] : [],
        applied: async () => undefined,
        releaseFromTable: async (_: string, keys: readonly string[]) => {
          for (const key of keys) this.released.add(key)
        },
      },
      parquet: {
        baseColumns,
        columns: (topicId: string) => services.parquet.columns(topicId),
        metrics: async () => ({ columns: [], splitOffsets: [4n] }),
      },
    }
    return new Committer(simulated, await this.#rig.lease(), () => this.#nowMs)
  }

  #counted(store: ObjectStore): ObjectStore {
    const count = <T>(result: T, bytes = 0): T => {
      this.#work.requests++
      this.#work.bytes += bytes
      return result
    }
    return {
      put: (key, chunks) => count(store.put(key, chunks), Buffer.concat(chunks).length),
      get: (key, range) => store.get(key, range).then((bytes) => count(bytes, bytes.length)),
      list: (prefix) => count(store.list(prefix)),
      delete: (keys) => count(store.delete(keys)),
      url: (key) => store.url(key),
      keyOf: (url) => store.keyOf(url),
    }
  }
}
