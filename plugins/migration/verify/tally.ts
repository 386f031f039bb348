// Counts and checksums of one partition's range on two sides, in a fixed number of buckets. No I/O.
import { mixWide, type Range } from './digests.ts'

export type Hand = 0 | 1
type Both<T> = readonly [T, T]

export interface Difference extends Range {
  readonly counts: Both<number>
  /** The side that could not be read at `from`. */
  readonly unreadable?: Hand
}

export interface Outcome extends Range {
  readonly counts: Both<number>
  readonly checksums: Both<number>
  /** The first. Tally its range again until that is one offset. */
  readonly difference: Difference | undefined
}

/** Checksums are sums, so records may come in any order, and each side in its own time. */
export class Tally {
  readonly #range: Range
  readonly #width: number
  readonly #counts: Both<Float64Array>
  readonly #sums: Both<Uint32Array>
  readonly #lowest = [Infinity, Infinity]
  #firstBucket = 0
  #unreadable: { offset: number; hand: Hand } | undefined

  constructor(range: Range, maxBuckets: number) {
    const span = range.to - range.from
    this.#range = range
    this.#width = Math.max(1, Math.ceil(span / maxBuckets))
    const buckets = Math.ceil(span / this.#width)
    this.#counts = [new Float64Array(buckets), new Float64Array(buckets)]
    this.#sums = [new Uint32Array(buckets), new Uint32Array(buckets)]
  }

  /** What is still compared. */
  get range(): Range {
    return { from: this.#startOf(this.#firstBucket), to: this.#range.to }
  }

  covers(offset: number): boolean {
    return offset >= this.#range.from && offset < this.#range.to
  }

  add(hand: Hand, offset: number, hash: number): void {
    if (!this.covers(offset)) return
    const bucket = Math.floor((offset - this.#range.from) / this.#width)
    const counts = this.#counts[hand]
    const sums = this.#sums[hand]
    counts[bucket] = (counts[bucket] ?? 0) + 1
    sums[bucket] = (sums[bucket] ?? 0) + mixWide(hash, offset)
    if (offset < (this.#lowest[hand] ?? 0)) this.#lowest[hand] = offset
  }

  /** The lowest offset added on that side, or infinity. */
  lowest(hand: Hand): number {
    return this.#lowest[hand] ?? Infinity
  }

  /** A side need not have what lies below. The bucket that the offset cuts is left out whole. */
  excuse(below: number): void {
    const bucket = Math.ceil((below - this.#range.from) / this.#width)
    this.#firstBucket = Math.max(this.#firstBucket, bucket)
  }

  unreadable(hand: Hand, { from, to }: Range): void {
    const offset = Math.max(from, this.#range.from)
    const isFirst = offset < Math.min(to, this.#range.to, this.#unreadable?.offset ?? Infinity)
    if (isFirst) this.#unreadable = { offset, hand }
  }

  outcome(): Outcome {
    const total = (values: Float64Array | Uint32Array, modulus = Infinity): number => {
      let sum = 0
      for (const value of values.subarray(this.#firstBucket)) sum = (sum + value) % modulus
      return sum
    }
    return {
      ...this.range,
      counts: [total(this.#counts[0]), total(this.#counts[1])],
      checksums: [total(this.#sums[0], 2 ** 32), total(this.#sums[1], 2 ** 32)],
      difference: this.#firstDifference(),
    }
  }

  #firstDifference(): Difference | undefined {
    const { offset = Infinity, hand } = this.#unreadable ?? {}
    const [left, right] = this.#counts
    for (let bucket = this.#firstBucket; bucket < left.length; bucket++) {
      const from = this.#startOf(bucket)
      if (from >= offset) break
      if (left[bucket] === right[bucket] && this.#sums[0][bucket] === this.#sums[1][bucket])
        continue
      const counts = [left[bucket] ?? 0, right[bucket] ?? 0] as const
      return { from, to: this.#startOf(bucket + 1), counts }
    }
    if (hand === undefined) return undefined
    return { from: offset, to: offset + 1, counts: [0, 0], unreadable: hand }
  }

  #startOf(bucket: number): number {
    return Math.min(this.#range.from + bucket * this.#width, this.#range.to)
  }
}
