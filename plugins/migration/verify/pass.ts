// One reading of every side: hands what each has to the tallies of the pairs that it is in.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Digests, Range } from './digests.ts'
import { OffsetSet } from './offset-set.ts'
import type { Pair, Side } from './pairs.ts'
import { SharedOffsets } from './shared-offsets.ts'
import { type Hand, type Outcome, Tally } from './tally.ts'

/** For each pair, at 24 bytes each. Beyond 32,768 partitions the least for each one counts. */
const MAX_BUCKETS = 2 ** 19
const BUCKETS_PER_PARTITION = { min: 16, max: 2 ** 16 }
/** A millisecond or two of the event loop. */
const RECORDS_PER_TURN = 32_768
const HANDS: readonly Hand[] = [0, 1]

interface Seat {
  readonly pair: Pair
  readonly hand: Hand
  readonly tallies: ReadonlyMap<number, Tally>
}

export class Pass {
  /** Records so far, of all sides. */
  recordsRead = 0
  readonly #tallies = new Map<Pair, Map<number, Tally>>()
  /** By partition, the offsets that the table has, for a comparison by found rows or by repeats. */
  readonly #found = new Map<number, OffsetSet>()
  readonly #shared = new Map<Pair, SharedOffsets>()

  /** `salt` picks the offsets that are followed where a compacted topic has too many. */
  constructor(pairs: readonly Pair[], maxBuckets = MAX_BUCKETS, salt = 0) {
    const { min, max } = BUCKETS_PER_PARTITION
    for (const pair of pairs) {
      const buckets = Math.min(max, Math.max(min, Math.floor(maxBuckets / pair.ranges.size)))
      const tallies = [...pair.ranges].map(
        ([at, range]) => [at, new Tally(range, buckets)] as const,
      )
      this.#tallies.set(pair, new Map(tallies))
      if (pair.mayLack) this.#shared.set(pair, new SharedOffsets(new Map(tallies), salt))
      if (pair.by !== 'found rows' && pair.by !== 'repeats') continue
      for (const [partition, range] of pair.ranges) this.#found.set(partition, new OffsetSet(range))
    }
  }

  /** By partition, one range that covers all that is asked of a side. */
  wanted(side: Side): Map<number, Range> {
    const wanted = new Map<number, Range>()
    for (const { tallies } of this.#seats(side)) {
      for (const [partition, { range }] of tallies) {
        const { from, to } = wanted.get(partition) ?? range
        wanted.set(partition, { from: Math.min(from, range.from), to: Math.max(to, range.to) })
      }
    }
    return wanted
  }

  async add(side: Side, digests: Digests): Promise<void> {
    for (const { partition, offset } of digests.damaged ?? []) {
      this.unreadable(side, partition, { from: offset, to: offset + 1 })
    }
    for (const seat of this.#seats(side)) {
      if (seat.pair.by === 'live rows') continue
      const isCopied = side === 'log' && ['rows', 'found rows'].includes(seat.pair.by)
      const compared = isCopied ? digests.copies : digests
      if (compared) await this.#tally(seat, side, compared)
    }
    this.recordsRead += digests.offsets.length
  }

  /** Which rows are live, and which should be, is known only once both sides have been read. */
  async addLive(side: Side, places: Digests): Promise<void> {
    for (const seat of this.#seats(side)) {
      if (seat.pair.by === 'live rows') await this.#tally(seat, side, places)
    }
  }

  /** Retention has taken what the side had below this offset. */
  excuse(side: Side, partition: number, below: number): void {
    for (const { tallies } of this.#seats(side)) tallies.get(partition)?.excuse(below)
  }

  unreadable(side: Side, partition: number, range: Range): void {
    for (const { tallies, hand } of this.#seats(side)) {
      tallies.get(partition)?.unreadable(hand, range)
    }
  }

  /**
   * Call once the table has been read. Where the table's start is not on record, as when a mirror
   * began at Kafka's, the sequence begins with the table's first row.
   */
  async addSequence(
    isStartKnown: (partition: number) => boolean,
    signal: AbortSignal,
  ): Promise<void> {
    for (const { pair, tallies, hand } of this.#seats('sequence')) {
      if (pair.by === 'repeats') continue
      for (const [partition, tally] of tallies) {
        if (!isStartKnown(partition)) tally.excuse(tally.lowest(hand === 0 ? 1 : 0))
        const { from, to } = tally.range
        for (let offset = from; offset < to && !signal.aborted; offset++) {
          tally.add(hand, offset, 0)
          if (offset % RECORDS_PER_TURN === 0) await nextTurn()
        }
      }
    }
  }

  /** The least share of its offsets that a pair has compared. */
  get share(): number {
    return Math.min(1, ...[...this.#shared.values()].map(({ share }) => share))
  }

  /** Call once for each pair, when every side has been read. */
  outcomes(pair: Pair): Map<number, Outcome> {
    for (const hand of HANDS) {
      const other = pair.sides[hand === 0 ? 1 : 0]
      if (!pair.mayLack?.includes(other)) this.#shared.get(pair)?.demandPartnersFor(hand)
    }
    const tallies = [...(this.#tallies.get(pair) ?? [])]
    return new Map(tallies.map(([partition, tally]) => [partition, tally.outcome()]))
  }

  async #tally({ pair, hand, tallies }: Seat, side: Side, digests: Digests): Promise<void> {
    const { partitions, offsets } = digests
    const hashes = pair.by === 'offsets' || pair.by === 'repeats' ? undefined : digests.hashes
    const found = pair.by === 'found rows' || pair.by === 'repeats' ? this.#found : undefined
    const shared = this.#shared.get(pair)
    for (let at = 0; at < offsets.length; at++) {
      if (at > 0 && at % RECORDS_PER_TURN === 0) await nextTurn()
      const partition = partitions[at] ?? -1
      const offset = offsets[at] ?? -1
      if (pair.by === 'repeats' && !found?.get(partition)?.has(offset)) {
        tallies.get(partition)?.add(0, offset, 0)
      }
      if (side === 'table') found?.get(partition)?.add(offset)
      else if (found && !found.get(partition)?.has(offset)) continue
      if (shared) shared.add(hand, partition, offset, hashes?.[at] ?? 0)
      else tallies.get(partition)?.add(hand, offset, hashes?.[at] ?? 0)
    }
  }

  #seats(side: Side): Seat[] {
    return [...this.#tallies].flatMap(([pair, tallies]) =>
      HANDS.filter((hand) => pair.sides[hand] === side).map((hand) => ({ pair, hand, tallies })),
    )
  }
}
