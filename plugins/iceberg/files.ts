// A table's metadata files in the object store, by the addresses that Iceberg gives them.
import { IcebridgeError } from '../../schemas/errors.ts'
import type { ObjectStore } from '../storage/service.ts'

export class TableFiles {
  readonly #objects: ObjectStore

  constructor(objects: ObjectStore) {
    this.#objects = objects
  }

  async read(url: string): Promise<Buffer> {
    return this.#objects.get(this.#key(url))
  }

  async write(url: string, bytes: Buffer): Promise<void> {
    await this.#objects.put(this.#key(url), [bytes])
  }

  /** Never fails: a file that stays behind costs a few kilobytes, and nothing refers to it. */
  async discard(urls: readonly string[]): Promise<void> {
    const keys = urls.flatMap((url) => this.#objects.keyOf(url) ?? [])
    if (keys.length > 0) await this.#objects.delete(keys).catch(() => undefined)
  }

  #key(url: string): string {
    const key = this.#objects.keyOf(url)
    if (key !== undefined) return key
    throw new IcebridgeError(
      'conflict',
      `${url} is outside storage.url. Iceberg's addresses are absolute, so the store must stay where it was.`,
    )
  }
}

export function tableFolder(topicId: string): string {
  return `tables/${topicId}`
}

export function metadataPrefix(topicId: string): string {
  return `${tableFolder(topicId)}/metadata/`
}

/** Goes by the file's name, since a catalog may spell the store's address in its own way. */
export function metadataKey(topicId: string, url: string): string {
  return metadataPrefix(topicId) + url.slice(url.lastIndexOf('/') + 1)
}

/** What a file's name begins with: a metadata file's version, or a snapshot's sequence number. */
export function numberOf(path: string): bigint | undefined {
  const digits = /\/(\d+)-[\da-f]{8}-[^/]*$/.exec(path)?.[1]
  return digits === undefined ? undefined : BigInt(digits)
}
