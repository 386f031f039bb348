// Answers "what lies at this offset?" from each partition's cached tail, or else from the database.
import { LRUCache } from 'lru-cache'
import { nameOf, type OffsetMap, type Position, type Stretch } from '../offset-map/service.ts'

const MAX_EXTENTS_PER_LOOKUP = 64
const MAX_POSITIONS_PER_LOOKUP = 1024
const MAX_CACHED_EXTENTS = 50_000
/** Hints may be lost, so no tail is trusted for longer. */
export const MAX_TAIL_AGE_MS = 1000

interface Tail {
  /** Ends at the high watermark. */
  readonly stretch: Stretch
  /** When the statement that read it was about to begin. */
  readonly asOfMs: number
}

interface Round {
  readonly slots: Map<string, number>
  readonly positions: Position[]
  readonly answers: Promise<(Stretch | undefined)[]>
}

export class Locator {
  readonly #offsets: OffsetMap
  readonly #tails = new LRUCache<string, Tail>({
    maxSize: MAX_CACHED_EXTENTS,
    sizeCalculation: (tail) => tail.stretch.extents.length + 1,
  })
  readonly #movedMs = new Map<string, number>()
  #pruneAtMs = 0
  #round: Round | undefined

  constructor(offsets: OffsetMap) {
    this.#offsets = offsets
  }

  /** A position outside the cached bounds always goes to the database, so it is truly outside. */
  async locate(position: Position): Promise<Stretch | undefined> {
    const stretch = this.recentTail(position)
    const { offset } = position
    const covers = stretch && offset >= stretch.from && offset <= stretch.to
    return covers && offset >= stretch.bounds.logStart ? stretch : this.lookUp(position)
  }

  recentTail(position: Position): Stretch | undefined {
    const tail = this.#tails.get(nameOf(position))
    if (tail === undefined || performance.now() - tail.asOfMs > MAX_TAIL_AGE_MS) return undefined
    return tail.asOfMs > (this.#movedMs.get(position.topicId) ?? -1) ? tail.stretch : undefined
  }

  /** From a statement that begins after this call, shared with all who ask before it does. */
  async lookUp(position: Position): Promise<Stretch | undefined> {
    if (this.#round === undefined || this.#round.positions.length >= MAX_POSITIONS_PER_LOOKUP) {
      this.#round = this.#beginRound()
    }
    const { slots, positions, answers } = this.#round
    const name = `${nameOf(position)}@${position.offset}`
    const slot = slots.get(name) ?? positions.push(position) - 1
    slots.set(name, slot)
    return (await answers)[slot]
  }

  /** Someone else has changed the topic. */
  distrust(topicId: string): void {
    const nowMs = performance.now()
    this.#movedMs.set(topicId, nowMs)
    if (nowMs < this.#pruneAtMs) return
    this.#pruneAtMs = nowMs + MAX_TAIL_AGE_MS
    // The tails that an older move spoiled have expired anyway.
    for (const [id, movedMs] of this.#movedMs) {
      if (nowMs - movedMs > MAX_TAIL_AGE_MS) this.#movedMs.delete(id)
    }
  }

  /** Adds what a commit by this worker, begun at `asOfMs`, has appended. */
  extend(growth: Stretch, asOfMs: number): void {
    const before = this.#tails.get(nameOf(growth))?.stretch
    // A mirror that was truncated may come to the same offset again, but in a later epoch.
    if (before?.to !== growth.from || before.bounds.leaderEpoch !== growth.bounds.leaderEpoch) {
      this.#keep(growth, asOfMs)
      return
    }
    const { topicId, partition, bounds, to } = growth
    const extents = before.extents.concat(growth.extents)
    // A compacted extent may point to an object that is about to go.
    const firstInWal = extents.findIndex(({ endOffset }) => endOffset > bounds.compactedTo)
    const compacted = firstInWal < 0 ? extents.length : firstInWal
    const dropped = extents.splice(0, Math.max(compacted, extents.length - MAX_EXTENTS_PER_LOOKUP))
    const from = dropped.at(-1)?.endOffset ?? before.from
    this.#keep({ topicId, partition, bounds, from, to, extents }, asOfMs)
  }

  #beginRound(): Round {
    const positions: Position[] = []
    const answer = async (): Promise<(Stretch | undefined)[]> => {
      await new Promise(setImmediate)
      if (this.#round?.positions === positions) this.#round = undefined
      const asOfMs = performance.now()
      const stretches = await this.#offsets.locate(positions, MAX_EXTENTS_PER_LOOKUP)
      for (const stretch of stretches) {
        if (stretch && stretch.to === stretch.bounds.highWatermark) this.#keep(stretch, asOfMs)
      }
      return stretches
    }
    return { slots: new Map(), positions, answers: answer() }
  }

  /** Answers may arrive out of order, and a tail never goes back. */
  #keep(stretch: Stretch, asOfMs: number): void {
    const name = nameOf(stretch)
    const known = this.#tails.get(name)?.stretch
    if (known && (known.to > stretch.to || known.bounds.logStart > stretch.bounds.logStart)) return
    this.#tails.set(name, { stretch, asOfMs })
  }
}
