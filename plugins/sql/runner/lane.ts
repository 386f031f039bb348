// One input partition: how far it has been read and processed, its clock, and whether it is idle.
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { OutputMark, PartitionMark } from './checkpoint.ts'
import type { Rows, Sample } from './release.ts'
import { type Clock, NO_CLOCK, observe, settle } from './watermarks.ts'

const MAX_SAMPLES = 1000
const NO_ROWS: Rows = { offsets: new BigInt64Array(), timesMs: new Float64Array() }

/** What one read said of a partition. Times are on a clock that never jumps. */
export interface Sighting {
  readonly next: bigint
  readonly end: bigint
  /** Beyond `end` while a transaction is open. */
  readonly highWatermark?: bigint | undefined
  readonly askedMs: number
  readonly answeredMs: number
}

type Timing = Pick<Relation, 'latenessMs' | 'idleMs' | 'timestamp'>

export class Lane {
  readonly partition: number
  /** The next offset to read. */
  next: bigint | undefined
  isIdle: boolean
  /** Decoded, but not yet processed. */
  held = NO_ROWS
  /** Each new end that lies beyond what has been processed. */
  samples: Sample[] = []
  /** Everything that was written before this moment has been read. */
  readUpToMs = -Infinity
  readonly #timing: Timing
  #clock: Clock
  #end: bigint | undefined
  #grewMs = -Infinity
  #isReachable = false
  /** The oldest high watermark that has not been read up to. An open transaction leaves one. */
  #unread: Sample | undefined
  /** The oldest word from upstream that has not been caught up with. */
  #awaited: OutputMark | undefined

  constructor(partition: number, timing: Timing, mark?: PartitionMark) {
    this.partition = partition
    this.#timing = timing
    this.#clock = mark ? { clockMs: mark.clockMs, suspectMs: mark.suspectMs } : NO_CLOCK
    this.next = mark?.offset ? BigInt(mark.offset) : undefined
    this.isIdle = mark?.isIdle ?? false
    // A silence that was already long enough goes on over a restart.
    if (this.isIdle) this.#end = this.next
  }

  get clockMs(): number | null {
    return this.#clock.clockMs
  }

  /** The first offset that has not been processed. */
  get offset(): bigint | undefined {
    return this.held.offsets[0] ?? this.next
  }

  get hasBacklog(): boolean {
    return this.#isReachable && (this.next ?? 0n) < (this.#end ?? 0n)
  }

  get mark(): PartitionMark {
    return { offset: this.offset?.toString() ?? null, ...this.#clock, isIdle: this.isIdle }
  }

  /** Without a sighting, the partition was asked and did not answer. */
  saw(sighting: Sighting | undefined): void {
    this.#isReachable = sighting !== undefined
    if (sighting === undefined) return
    const { next, end, highWatermark = end, askedMs, answeredMs } = sighting
    if (end !== this.#end) {
      this.#grewMs = answeredMs
      this.samples.splice(MAX_SAMPLES - 1)
      this.samples.push({ atMs: answeredMs, end })
    }
    this.next = next
    this.#end = end
    // Transactions may overlap for ever, so an earlier high watermark counts too.
    for (const sample of [this.#unread, { atMs: askedMs, end: highWatermark }]) {
      if (sample === undefined || sample.end > highWatermark) continue
      this.#unread = next < sample.end ? sample : undefined
      if (this.#unread) break
      this.readUpToMs = sample.atMs
    }
  }

  hold({ offsets, timesMs }: Rows): void {
    const before = this.held
    const length = before.offsets.length + offsets.length
    this.held = { offsets: new BigInt64Array(length), timesMs: new Float64Array(length) }
    this.held.offsets.set(before.offsets)
    this.held.offsets.set(offsets, before.offsets.length)
    this.held.timesMs.set(before.timesMs)
    this.held.timesMs.set(timesMs, before.offsets.length)
  }

  /** The first `count` held rows are being processed. */
  consume(count: number, wallClockMs: number, upstream?: OutputMark): void {
    const { offsets, timesMs } = this.held
    if (!upstream?.isMixed || this.#timing.timestamp !== undefined) {
      const consumed = timesMs.subarray(0, count)
      this.#clock = observe(this.#clock, consumed, this.#timing.latenessMs, wallClockMs)
    }
    this.held =
      count === offsets.length
        ? NO_ROWS
        : { offsets: offsets.subarray(count), timesMs: timesMs.subarray(count) }
    this.samples = this.samples.filter(({ end }) => end > (this.offset ?? 0n))
  }

  /** For a topic that producers write. */
  judgeSilence(wallClockMs: number): void {
    const isDone = this.#isReachable && !this.#unread && this.held.offsets.length === 0
    const silentMs = this.readUpToMs - this.#grewMs
    this.isIdle = isDone && silentMs >= this.#timing.idleMs
    if (this.isIdle) this.#clock = settle(this.#clock, wallClockMs)
  }

  /** For a query's output, whose silence means nothing. `upstream` is no older than the last read. */
  follow(upstream: OutputMark | undefined, wallClockMs: number): void {
    const hasReached = (mark: OutputMark): boolean => (this.offset ?? -1n) >= BigInt(mark.end)
    const isCaughtUp = upstream !== undefined && hasReached(upstream)
    this.isIdle = isCaughtUp && upstream.isIdle
    if (this.#timing.timestamp !== undefined) {
      // Its event time is a column, of which the upstream's clock says nothing.
      if (this.isIdle) this.#clock = settle(this.#clock, wallClockMs)
    } else if (isCaughtUp) {
      this.#clock = { clockMs: upstream.clockMs, suspectMs: null }
      this.#awaited = undefined
    } else if (this.#awaited === undefined || hasReached(this.#awaited)) {
      const clockMs = this.#awaited?.clockMs ?? -Infinity
      if (clockMs > (this.clockMs ?? -Infinity)) this.#clock = { clockMs, suspectMs: null }
      this.#awaited = upstream
    }
  }
}
