// Pairs up two sides' records by offset, where key compaction may have left either with fewer. No I/O.
import { mixWide } from './digests.ts'
import type { Hand, Tally } from './tally.ts'

/** About 50 MB. */
const MAX_OFFSETS = 1_000_000
const PAIRED = -1

/** Passes on to the tallies each offset that both sides have, and each that a side may not lack. */
export class SharedOffsets {
  /** The share of offsets that are followed. It halves whenever there are too many. */
  share = 1
  readonly #tallies: ReadonlyMap<number, Tally>
  readonly #salt: number
  readonly #maxOffsets: number
  /** By partition and offset, twice the hash plus the hand that came first, or `PAIRED`. */
  readonly #seen = new Map<number, Map<number, number>>()
  #size = 0

  constructor(tallies: ReadonlyMap<number, Tally>, salt: number, maxOffsets = MAX_OFFSETS) {
    this.#tallies = tallies
    this.#salt = salt
    this.#maxOffsets = maxOffsets
    for (const partition of tallies.keys()) this.#seen.set(partition, new Map())
  }

  add(hand: Hand, partition: number, offset: number, hash: number): void {
    const tally = this.#tallies.get(partition)
    const seen = this.#seen.get(partition)
    if (!seen || !tally?.covers(offset) || !this.#follows(offset)) return
    const first = seen.get(offset)
    seen.set(offset, first === undefined ? hash * 2 + hand : PAIRED)
    if (first === undefined) {
      if (++this.#size > this.#maxOffsets) this.#halve()
      return
    }
    if (first !== PAIRED) tallyFirst(tally, offset, first)
    tally.add(hand, offset, hash)
  }

  /** Once both sides have been read: what only this hand has is a difference. */
  demandPartnersFor(hand: Hand): void {
    for (const [partition, tally] of this.#tallies) {
      for (const [offset, first] of this.#seen.get(partition) ?? []) {
        if (first !== PAIRED && first % 2 === hand) tallyFirst(tally, offset, first)
      }
    }
  }

  #follows(offset: number): boolean {
    return mixWide(this.#salt, offset) < this.share * 2 ** 32
  }

  #halve(): void {
    this.share /= 2
    for (const seen of this.#seen.values()) {
      for (const offset of seen.keys()) {
        if (!this.#follows(offset) && seen.delete(offset)) this.#size--
      }
    }
  }
}

function tallyFirst(tally: Tally, offset: number, first: number): void {
  tally.add((first % 2) as Hand, offset, Math.floor(first / 2))
}
