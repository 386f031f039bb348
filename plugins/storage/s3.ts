// Objects under a prefix of an S3 bucket.
import { addAbortSignal, Readable } from 'node:stream'
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises'
import {
  DeleteObjectCommand,
  DeleteObjectsCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3'
import { crc32c } from '@node-rs/crc32'
import { IcebridgeError, isKind, messageOf } from '../../schemas/errors.ts'
import { checkedKey, keyUnder } from './keys.ts'
import { createS3Client, type S3Options } from './s3-client.ts'
import type { ByteRange, Credentials, ObjectStore, StoredObject } from './service.ts'
import { UploadBuffers } from './upload-buffers.ts'

const RETRY_DELAYS_MS = [50, 400]
const KEYS_PER_DELETE = 1000

export class S3Store implements ObjectStore {
  readonly #client: S3Client
  readonly #bucket: string
  readonly #prefix: string
  readonly #options: S3Options
  readonly #buffers = new UploadBuffers()
  #takesCrc = true
  #takesBulkDelete = true

  /** `prefix` is empty or ends in `/`. */
  constructor(bucket: string, prefix: string, options: S3Options) {
    this.#client = createS3Client(options)
    this.#bucket = bucket
    this.#prefix = prefix
    this.#options = options
  }

  async put(key: string, chunks: readonly Uint8Array[]): Promise<void> {
    const body = this.#buffers.join(chunks)
    const object = { ...this.#address(key), Body: body.bytes }
    let requests = 0
    const send = (command: PutObjectCommand, abortSignal: AbortSignal): Promise<unknown> => {
      requests++
      return this.#client.send(command, { abortSignal })
    }
    await this.#attempt('write', key, async (abortSignal) => {
      if (this.#takesCrc) {
        const checked = new PutObjectCommand({ ...object, ChecksumCRC32C: crcOf(object.Body) })
        try {
          return await send(checked, abortSignal)
        } catch (error) {
          if (!isUnsupported(error)) throw error
        }
      }
      const stored = await send(new PutObjectCommand(object), abortSignal)
      this.#takesCrc = false
      return stored
    })
    // A request that failed may still be sending its body.
    if (requests === 1) body.recycle()
  }

  async get(key: string, range?: ByteRange): Promise<Buffer> {
    if (range?.sizeBytes === 0) return Buffer.allocUnsafeSlow(0)
    const Range = range && `bytes=${range.position}-${range.position + range.sizeBytes - 1}`
    const request = { ...this.#address(key), Range }
    const bytes = await this.#attempt('read', key, async (abortSignal) => {
      const reply = await this.#client.send(new GetObjectCommand(request), { abortSignal })
      if (!(reply.Body instanceof Readable)) throw new Error('the reply has no body')
      return readBody(addAbortSignal(abortSignal, reply.Body), reply.ContentLength ?? 0)
    })
    if (range && bytes.length !== range.sizeBytes) throw this.#cutShort(key)
    return bytes
  }

  async *list(prefix: string): AsyncIterable<StoredObject> {
    const request = { Bucket: this.#bucket, Prefix: this.#prefix + prefix }
    let ContinuationToken: string | undefined
    do {
      const page = await this.#attempt('list', prefix, (abortSignal) =>
        this.#client.send(new ListObjectsV2Command({ ...request, ContinuationToken }), {
          abortSignal,
        }),
      )
      for (const { Key = '', Size = 0, LastModified = new Date() } of page.Contents ?? []) {
        const key = this.keyOf(`s3://${this.#bucket}/${Key}`)
        if (key !== undefined) yield { key, sizeBytes: Size, modifiedMs: LastModified.getTime() }
      }
      ContinuationToken = page.NextContinuationToken
    } while (ContinuationToken)
  }

  async delete(keys: readonly string[]): Promise<Map<string, string>> {
    const failures = new Map<string, string>()
    for (let start = 0; start < keys.length; start += KEYS_PER_DELETE) {
      const page = keys.slice(start, start + KEYS_PER_DELETE)
      if (this.#takesBulkDelete) await this.#deleteTogether(page, failures)
      if (!this.#takesBulkDelete) await this.#deleteOneByOne(page, failures)
    }
    return failures
  }

  url(key: string): string {
    return `s3://${this.#bucket}/${this.#prefix}${key}`
  }

  keyOf(url: string): string | undefined {
    return keyUnder(this.url(''), url)
  }

  withCredentials(credentials: Credentials): ObjectStore {
    const options = { ...this.#options, credentials, sibling: this.#client }
    return new S3Store(this.#bucket, this.#prefix, options)
  }

  close(): void {
    this.#client.destroy()
  }

  async #deleteTogether(keys: readonly string[], failures: Map<string, string>): Promise<void> {
    const Objects = keys.map((key) => ({ Key: this.#address(key).Key }))
    const request = { Bucket: this.#bucket, Delete: { Objects, Quiet: true } }
    await this.#attempt('delete from', '', async (abortSignal) => {
      try {
        const reply = await this.#client.send(new DeleteObjectsCommand(request), { abortSignal })
        for (const { Key = '', Code, Message } of reply.Errors ?? []) {
          if (Code !== 'NoSuchKey') failures.set(Key.slice(this.#prefix.length), `${Message}`)
        }
      } catch (error) {
        if (!isUnsupported(error)) throw error
        this.#takesBulkDelete = false
      }
    })
  }

  async #deleteOneByOne(keys: readonly string[], failures: Map<string, string>): Promise<void> {
    for (const key of keys) {
      try {
        await this.#attempt('delete', key, (abortSignal) =>
          this.#client.send(new DeleteObjectCommand(this.#address(key)), { abortSignal }),
        )
      } catch (error) {
        if (!isKind(error, 'missing')) failures.set(key, messageOf(error))
      }
    }
  }

  #address(key: string): { Bucket: string; Key: string } {
    const checked = this.#options.takesAnyKey ? key : checkedKey(key)
    return { Bucket: this.#bucket, Key: this.#prefix + checked }
  }

  #cutShort(key: string): IcebridgeError {
    return new IcebridgeError('corrupt', `${this.url(key)} is cut short.`)
  }

  async #attempt<T>(
    action: string,
    key: string,
    request: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      const deadline = AbortSignal.timeout(this.#options.timeoutMs)
      try {
        return await request(deadline)
      } catch (cause) {
        if (cause instanceof S3ServiceException && cause.name === 'NoSuchKey') {
          throw new IcebridgeError('missing', `${this.url(key)} does not exist.`, { cause })
        }
        const status = statusOf(cause)
        if (status === 416) throw this.#cutShort(key)
        const delayMs = [401, 403, 404].includes(status) ? undefined : RETRY_DELAYS_MS[attempt]
        if (delayMs === undefined) {
          const why = deadline.aborted
            ? `no answer in ${this.#options.timeoutMs} ms`
            : messageOf(cause)
          const message = `Cannot ${action} ${this.url(key)}: ${why}`
          throw new IcebridgeError('unavailable', message, { cause })
        }
        await delay(delayMs)
      }
    }
  }
}

function crcOf(bytes: Buffer): string {
  const crc = Buffer.alloc(4)
  crc.writeUInt32BE(crc32c(bytes))
  return crc.toString('base64')
}

function statusOf(error: unknown): number {
  return error instanceof S3ServiceException ? (error.$metadata.httpStatusCode ?? 0) : 0
}

function isUnsupported(error: unknown): boolean {
  if (!(error instanceof S3ServiceException)) return false
  return statusOf(error) === 501 || ['InvalidArgument', 'InvalidRequest'].includes(error.name)
}

async function readBody(body: Readable, sizeBytes: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafeSlow(sizeBytes)
  let filled = 0
  for await (const chunk of body as AsyncIterable<Buffer>) {
    if (filled < sizeBytes) chunk.copy(bytes, filled)
    filled += chunk.length
    // Left alone, Node reads 2 MiB of each socket in one turn, and every producer waits for that.
    if (filled < sizeBytes) await nextTurn()
  }
  if (filled !== sizeBytes) throw new Error(`the reply has ${filled} of ${sizeBytes} bytes`)
  return bytes
}
