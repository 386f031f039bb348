// Files outside `storage.url`, by their addresses: an Iceberg table lies where its catalog says.
import { IcebridgeError } from '../../schemas/errors.ts'
import { DirectoryStore } from './directory.ts'
import type { ByteRange, Credentials, ObjectStore, StoredObject } from './service.ts'

/** Hadoop writes `file:/path`. As in Iceberg's own readers, nothing is percent-decoded. */
const LOCAL = /^(?:file:(?:\/\/)?)?\/(?!\/)(.*)$/is
const S3 = /^s3[an]?:\/\/([\w.-]+)\/(.*)$/is

export type OpenBucket = (bucket: string) => Promise<ObjectStore>

/** A store whose keys are whole addresses. */
export class AnywhereStore implements ObjectStore {
  readonly #disk: ObjectStore
  readonly #openBucket: OpenBucket
  readonly #buckets = new Map<string, Promise<ObjectStore>>()

  constructor(openBucket: OpenBucket, disk: ObjectStore = DirectoryStore.wholeDisk()) {
    this.#openBucket = openBucket
    this.#disk = disk
  }

  async put(url: string, chunks: readonly Uint8Array[]): Promise<void> {
    const { store, key } = await this.#resolve(url)
    return store.put(key, chunks)
  }

  async get(url: string, range?: ByteRange): Promise<Buffer> {
    const { store, key } = await this.#resolve(url)
    return store.get(key, range)
  }

  async *list(prefix: string): AsyncIterable<StoredObject> {
    const { store, key } = await this.#resolve(prefix)
    for await (const found of store.list(key)) {
      yield { ...found, key: prefix + found.key.slice(key.length) }
    }
  }

  async delete(urls: readonly string[]): Promise<Map<string, string>> {
    const failures = new Map<string, string>()
    for (const url of urls) {
      const { store, key } = await this.#resolve(url)
      for (const reason of (await store.delete([key])).values()) failures.set(url, reason)
    }
    return failures
  }

  url(key: string): string {
    return key
  }

  keyOf(url: string): string {
    return url
  }

  withCredentials(credentials: Credentials): ObjectStore {
    return new AnywhereStore(async (name) => {
      const bucket = await this.#bucket(name)
      return bucket.withCredentials?.(credentials) ?? bucket
    }, this.#disk)
  }

  async #resolve(url: string): Promise<{ store: ObjectStore; key: string }> {
    const path = LOCAL.exec(url)?.[1]
    if (path !== undefined) return { store: this.#disk, key: path }
    const [, bucket, key = ''] = S3.exec(url) ?? []
    if (bucket !== undefined) return { store: await this.#bucket(bucket), key }
    throw new IcebridgeError(
      'invalid',
      `${url} cannot be reached: a table must lie in a folder (file:) or on S3 (s3://, s3a://).`,
    )
  }

  #bucket(name: string): Promise<ObjectStore> {
    const bucket = this.#buckets.get(name) ?? this.#openBucket(name)
    this.#buckets.set(name, bucket)
    return bucket
  }
}
