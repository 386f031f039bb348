// Decides when waiting writes leave as one object. Uploads overlap, and commits keep their order.
import { sizeOf, type Write } from './writes.ts'

const MAX_FLUSHES_UNDER_WAY = 8
const MAX_WRITES_PER_FLUSH = 10_000
const MIN_BUFFER_BYTES = 64 * 2 ** 20
/** What a waiting write costs beside its bytes. */
const WRITE_OVERHEAD_BYTES = 512

export interface FlushLimits {
  readonly flushMs: number
  readonly flushBytes: number
}

/** Uploads the writes, waits for `turn`, commits them and answers them. It never rejects. */
export type Flush = (writes: readonly Write[], turn: Promise<void>) => Promise<void>

export class FlushQueue {
  readonly #limits: FlushLimits
  readonly #flush: Flush
  readonly #capacityBytes: number
  readonly #waiting: Write[] = []
  readonly #underWay = new Set<readonly Write[]>()
  #waitingBytes = 0
  #heldBytes = 0
  #lastFlush = Promise.resolve()
  #lastFlushMs = Number.NEGATIVE_INFINITY
  #cancelWait: (() => void) | undefined
  #room: { readonly promise: Promise<void>; readonly open: () => void } | undefined

  constructor(limits: FlushLimits, flush: Flush) {
    this.#limits = limits
    this.#flush = flush
    this.#capacityBytes = Math.max(MIN_BUFFER_BYTES, 2 * limits.flushBytes)
  }

  add(write: Write): void {
    const sizeBytes = sizeOf(write)
    this.#waiting.push(write)
    this.#waitingBytes += sizeBytes
    this.#heldBytes += sizeBytes + WRITE_OVERHEAD_BYTES
    this.#schedule()
  }

  /** Every write whose flush has not ended. */
  *pending(): Iterable<Write> {
    for (const writes of this.#underWay) yield* writes
    yield* this.#waiting
  }

  room(): Promise<void> {
    if (this.#heldBytes < this.#capacityBytes) return Promise.resolve()
    if (this.#room === undefined) {
      let open = (): void => undefined
      const promise = new Promise<void>((resolve) => {
        open = resolve
      })
      this.#room = { promise, open }
    }
    return this.#room.promise
  }

  /** Flushes what waits without further delay, and resolves when all of it has its answer. */
  async drain(): Promise<void> {
    while (this.#waiting.length > 0 || this.#underWay.size > 0) {
      if (this.#waiting.length > 0) this.#begin()
      await this.#lastFlush
    }
  }

  #schedule(): void {
    if (this.#waiting.length === 0 || this.#underWay.size >= MAX_FLUSHES_UNDER_WAY) return
    if (this.#isDue()) this.#begin()
    else this.#cancelWait ??= this.#waitForGap()
  }

  /** A mirror sends no more until its copy is stored, so one that is catching up must not wait. */
  #isDue(): boolean {
    const last = this.#waiting.at(-1)
    if (last?.kind === 'copy' && last.isUrgent) return true
    const share = last?.kind === 'copy' ? 0.5 : 1
    return (
      this.#waitingBytes >= share * this.#limits.flushBytes ||
      this.#waiting.length >= MAX_WRITES_PER_FLUSH
    )
  }

  #waitForGap(): () => void {
    const waitMs = this.#lastFlushMs + this.#limits.flushMs - performance.now()
    if (waitMs > 0) {
      const timer = setTimeout(() => this.#begin(), Math.ceil(waitMs))
      return () => clearTimeout(timer)
    }
    // Even an idle worker first takes the other requests that have already arrived.
    const immediate = setImmediate(() => this.#begin())
    return () => clearImmediate(immediate)
  }

  #begin(): void {
    this.#cancelWait?.()
    this.#cancelWait = undefined
    this.#lastFlushMs = performance.now()
    let count = 0
    let sizeBytes = 0
    for (const write of this.#waiting) {
      sizeBytes += sizeOf(write)
      if (++count === MAX_WRITES_PER_FLUSH || sizeBytes >= this.#limits.flushBytes) break
    }
    const writes = this.#waiting.splice(0, count)
    this.#waitingBytes -= sizeBytes
    this.#underWay.add(writes)
    this.#lastFlush = this.#flush(writes, this.#lastFlush).then(() => {
      this.#underWay.delete(writes)
      this.#release(sizeBytes + count * WRITE_OVERHEAD_BYTES)
      this.#schedule()
    })
    this.#schedule()
  }

  #release(sizeBytes: number): void {
    this.#heldBytes -= sizeBytes
    if (this.#heldBytes >= this.#capacityBytes) return
    this.#room?.open()
    this.#room = undefined
  }
}
