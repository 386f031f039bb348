// Tells how each transaction in what is left of a partition's WAL ended. No I/O.
//
// A batch or a marker whose receipt was lost has no offset, so times stand in: a producer's
// records are uploaded before the marker that ends them is stamped, and its next transaction
// begins only once that marker is stored.
import { type BatchHeader, readBatchHeader } from '../../schemas/kafka/batch.ts'
import { EMPTIED, type Marker, readVerdict } from '../../schemas/kafka/marker.ts'
import { sequenceOf } from './doubtful.ts'
import { highest } from './evidence.ts'

/** `unmarked` is committed, with no marker behind it in the log. */
export type Fate = 'committed' | 'unmarked' | 'aborted' | 'open'

interface Sighting extends Marker {
  readonly stampedMs: number
  readonly offset?: bigint
}

/** Give it every placed batch in the order of offsets, then the unplaced ones, and then ask. */
export class Verdicts {
  /** After every marker that it has seen. */
  markerCursor = 0n
  longestTransaction = 0n
  readonly #placed = new Map<bigint, Sighting[]>()
  /** By source offset. Several workers may have uploaded one marker, and the first counts. */
  readonly #lost = new Map<bigint, Sighting>()
  readonly #placedSources = new Set<bigint>()
  readonly #openedAt = new Map<bigint, bigint>()
  /** A batch may be refused until an earlier marker is stored, so its last upload counts. */
  readonly #sentMs = new Map<string, number>()
  readonly #knownCursor: bigint
  #end: bigint
  #lastHole = -1n

  /** The WAL began at `start`, and markers below `knownCursor` are known to have been applied. */
  constructor(start: bigint, knownCursor: bigint) {
    this.#end = start
    this.#knownCursor = knownCursor
  }

  seePlaced(batch: Buffer): void {
    const header = readBatchHeader(batch)
    const { producerId, baseOffset: offset } = header
    if (offset < this.#end) return
    this.reach(offset)
    this.#end = header.lastOffset + 1n
    if (!header.isTransactional || producerId < 0n) return
    const openedAt = this.#openedAt.get(producerId) ?? offset
    this.#openedAt.set(producerId, openedAt)
    if (!header.isControl) return
    this.#openedAt.delete(producerId)
    this.longestTransaction = highest(this.longestTransaction, highest(offset - openedAt, 1n))
    const marker = this.#sight(batch, header)
    if (marker.sourceOffset !== undefined) this.#placedSources.add(marker.sourceOffset)
    const markers = this.#placed.get(producerId) ?? []
    this.#placed.set(producerId, markers)
    markers.push({ ...marker, offset })
  }

  /** The log is known to have come this far. */
  reach(offset: bigint): void {
    if (offset > this.#end) this.#lastHole = offset - 1n
  }

  seeUnplaced(batch: Buffer, uploadedMs: number): void {
    const header = readBatchHeader(batch)
    if (!header.isTransactional) return
    this.longestTransaction = highest(this.longestTransaction, 1n)
    if (!header.isControl) {
      this.#sentMs.set(sequenceOf(header), uploadedMs)
      return
    }
    const marker = this.#sight(batch, header)
    const source = marker.sourceOffset
    if (source === undefined || this.#placedSources.has(source) || this.#lost.has(source)) return
    this.#lost.set(source, marker)
  }

  /** The most offsets that markers without a receipt can have been given. */
  get lostCount(): bigint {
    return BigInt(this.#lost.size)
  }

  ofPlaced(header: BatchHeader, uploadedMs: number): Fate {
    const markers = this.#placed.get(header.producerId) ?? []
    const next = firstAfter(markers, header.baseOffset)
    const mayHide = header.baseOffset < this.#lastHole
    const lost = this.#firstLost(header, uploadedMs, markers[next - 1], markers[next], mayHide)
    if (lost) return lost.isCommit ? 'unmarked' : 'aborted'
    const marker = markers[next]
    if (marker === undefined) return 'open'
    return marker.isCommit ? 'committed' : 'aborted'
  }

  /** For a batch that is to be appended, and so comes after any marker of its own. */
  ofUnplaced(header: BatchHeader): Fate {
    const uploadedMs = this.#sentMs.get(sequenceOf(header)) ?? 0
    const markers = this.#placed.get(header.producerId) ?? []
    const isFenced = [...markers, ...this.#lostOf(header)].some(
      (marker) => marker.stampedMs < uploadedMs && marker.producerEpoch > header.producerEpoch,
    )
    if (isFenced) return 'aborted'
    const before = markers.findLast((marker) => marker.stampedMs < uploadedMs)
    const after = markers.find((marker) => marker.stampedMs >= uploadedMs)
    const marker = this.#firstLost(header, uploadedMs, before, after, this.#lastHole >= 0n) ?? after
    if (marker === undefined) return 'open'
    return marker.isCommit ? 'unmarked' : 'aborted'
  }

  /** One that was applied before can only lie in a hole. Otherwise it is a late, skipped copy. */
  #firstLost(
    header: BatchHeader,
    uploadedMs: number,
    before: Sighting | undefined,
    after: Sighting | undefined,
    mayHide: boolean,
  ): Sighting | undefined {
    const fits = ({ sourceOffset = 0n, ...marker }: Sighting): boolean =>
      marker.stampedMs >= uploadedMs &&
      marker.producerEpoch >= header.producerEpoch &&
      sourceOffset > (before?.sourceOffset ?? -1n) &&
      (after === undefined || sourceOffset < (after.sourceOffset ?? 0n)) &&
      (mayHide || sourceOffset >= this.#knownCursor)
    return this.#lostOf(header)
      .filter(fits)
      .sort((left, right) => Number((left.sourceOffset ?? 0n) - (right.sourceOffset ?? 0n)))[0]
  }

  #lostOf({ producerId }: BatchHeader): Sighting[] {
    return [...this.#lost.values()].filter((marker) => marker.producerId === producerId)
  }

  #sight(batch: Buffer, { producerId, producerEpoch, maxTimestamp }: BatchHeader): Sighting {
    const verdict = readVerdict(batch) ?? EMPTIED
    this.markerCursor = highest(this.markerCursor, (verdict.sourceOffset ?? -1n) + 1n)
    return { ...verdict, producerId, producerEpoch, stampedMs: Number(maxTimestamp) }
  }
}

function firstAfter(markers: readonly Sighting[], offset: bigint): number {
  let [low, high] = [0, markers.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((markers[middle]?.offset ?? 0n) > offset) high = middle
    else low = middle + 1
  }
  return low
}
