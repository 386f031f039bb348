// Which offsets of a range have been seen, in one bit each.
import type { Range } from './digests.ts'

export class OffsetSet {
  readonly #range: Range
  readonly #bits: Uint8Array

  constructor(range: Range) {
    this.#range = range
    this.#bits = new Uint8Array(Math.ceil((range.to - range.from) / 8))
  }

  add(offset: number): void {
    const { from, to } = this.#range
    if (offset < from || offset >= to) return
    const at = offset - from
    this.#bits[at >> 3] = (this.#bits[at >> 3] ?? 0) | (1 << (at & 7))
  }

  has(offset: number): boolean {
    const { from, to } = this.#range
    if (offset < from || offset >= to) return false
    const at = offset - from
    return ((this.#bits[at >> 3] ?? 0) & (1 << (at & 7))) !== 0
  }
}
