// Joins an upload's chunks in memory that earlier uploads have finished with.

/** A smaller body is collected while it is young, which is cheap. */
const MIN_REUSED_BYTES = 2 ** 20
const MAX_REUSED_BYTES = 16 * 2 ** 20
const MAX_SPARES = 4

export interface UploadBody {
  readonly bytes: Buffer
  /** Call once, and only if no request can still be reading `bytes`. */
  recycle(): void
}

/** V8 answers every few dozen MB of buffers that outlive a request with a full collection. */
export class UploadBuffers {
  /** Weak, so that an idle worker holds none. */
  readonly #spares: WeakRef<Buffer>[] = []

  join(chunks: readonly Uint8Array[]): UploadBody {
    const sizeBytes = chunks.reduce((sum, chunk) => sum + chunk.length, 0)
    if (chunks.length === 1 || sizeBytes < MIN_REUSED_BYTES || sizeBytes > MAX_REUSED_BYTES) {
      return { bytes: joined(chunks), recycle: () => undefined }
    }
    const memory = this.#take(sizeBytes)
    let filled = 0
    for (const chunk of chunks) {
      memory.set(chunk, filled)
      filled += chunk.length
    }
    return { bytes: memory.subarray(0, sizeBytes), recycle: () => this.#keep(memory) }
  }

  #take(sizeBytes: number): Buffer {
    while (this.#spares.length > 0) {
      const spare = this.#spares.pop()?.deref()
      if (spare !== undefined && spare.length >= sizeBytes) return spare
    }
    return Buffer.allocUnsafeSlow(Math.ceil(sizeBytes / MIN_REUSED_BYTES) * MIN_REUSED_BYTES)
  }

  #keep(memory: Buffer): void {
    if (this.#spares.length < MAX_SPARES) this.#spares.push(new WeakRef(memory))
  }
}

/** A single chunk, such as a whole merged file, is not copied. */
function joined(chunks: readonly Uint8Array[]): Buffer {
  const [only] = chunks
  if (only === undefined || chunks.length > 1) return Buffer.concat(chunks)
  return Buffer.from(only.buffer, only.byteOffset, only.length)
}
