// Finds the timestamp of the first record at an offset, within a budget, and remembers it.
import { LRUCache } from 'lru-cache'
import { readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import { RecordCursor } from '../../../schemas/kafka/record-cursor.ts'
import { nameOf, type Position } from '../../offset-map/service.ts'
import type { Oldest } from './arithmetic.ts'

const MAX_REMEMBERED = 50_000
/** After a truncation, an offset may hold another record. */
const REMEMBER_MS = 3_600_000
const MAX_WAVES = 8
const SEARCH_MS = 1500

/** What a group has yet to read in one partition. */
export interface Unread extends Position {
  readonly end: bigint
}

/** No two positions are in one partition. One that cannot be read is left out of the answer. */
export type Sampler<T> = (positions: T[]) => Promise<Map<T, Buffer>>

/** A timestamp of null is a record that has none, or that cannot be decoded. */
type Sighting = { readonly timestampMs: number | null } | { readonly emptyBefore: bigint }

function firstRecordIn(batches: Buffer, offset: bigint): Sighting {
  let emptyBefore = offset
  try {
    for (const batch of splitBatches(batches)) {
      const { isControl, lastOffset } = readBatchHeader(batch)
      if (lastOffset < offset) continue
      for (const cursor = new RecordCursor(batch); !isControl && cursor.next(); ) {
        if (cursor.offset() < offset) continue
        return { timestampMs: cursor.timestamp() < 0n ? null : Number(cursor.timestamp()) }
      }
      emptyBefore = lastOffset + 1n
    }
  } catch {
    return { timestampMs: null }
  }
  return { emptyBefore }
}

export class Stamps {
  readonly #seen = new LRUCache<string, Sighting>({ max: MAX_REMEMBERED, ttl: REMEMBER_MS })

  oldestIn(unread: Unread): Oldest | undefined {
    const seen = this.#seen.get(keyOf(unread))
    if (seen === undefined) return undefined
    if ('timestampMs' in seen) return seen.timestampMs ?? undefined
    return seen.emptyBefore >= unread.end ? 'none' : undefined
  }

  /** Reads at most `maxReads` times, in the order given. The rest wait for a later search. */
  async search<T extends Unread>(
    wanted: readonly T[],
    maxReads: number,
    sample: Sampler<T>,
  ): Promise<void> {
    const untilMs = performance.now() + SEARCH_MS
    let pending = [...new Map(wanted.map((unread) => [keyOf(unread), unread])).values()]
    let readsLeft = maxReads
    for (let count = 0; count < MAX_WAVES && performance.now() < untilMs; count++) {
      const wave = this.#nextWave(pending, readsLeft)
      if (wave.length === 0) return
      readsLeft -= wave.length
      const samples = await sample(wave.map(({ from }) => from))
      const failed = new Set<T>()
      for (const { unread, from } of wave) {
        const batches = samples.get(from)
        if (batches) this.#seen.set(keyOf(unread), firstRecordIn(batches, from.offset))
        else failed.add(unread)
      }
      pending = pending.filter((unread) => !failed.has(unread))
    }
  }

  /** One of each partition, each from where its last read stopped. */
  #nextWave<T extends Unread>(pending: readonly T[], limit: number): { unread: T; from: T }[] {
    const wave = new Map<string, { unread: T; from: T }>()
    for (const unread of pending) {
      if (wave.size >= limit) break
      const seen = this.#seen.get(keyOf(unread)) ?? { emptyBefore: unread.offset }
      if ('timestampMs' in seen || seen.emptyBefore >= unread.end) continue
      if (wave.has(nameOf(unread))) continue
      wave.set(nameOf(unread), { unread, from: { ...unread, offset: seen.emptyBefore } })
    }
    return [...wave.values()]
  }
}

function keyOf(position: Position): string {
  return `${nameOf(position)}@${position.offset}`
}
