// Works out which offsets of an upsert table are live, and which the log says should be. No I/O.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Digests, Range } from './digests.ts'
import type { KeyedPlace } from './key-hashes.ts'

/** Of deleted keys, of live rows and of the log's keys: about 60 MB in all. */
const MAX_KEYS = 250_000
const KEYS_PER_TURN = 8192

/** Give it the table's deletes, then its rows, and then the log's records. */
export class LatestKeys {
  /** The share of keys that are followed. It halves whenever there are too many. */
  share = 1
  readonly #ranges: ReadonlyMap<number, Range>
  readonly #maxKeys: number
  readonly #deletedAt = new Map<number, bigint>()
  readonly #latest = new Map<number, KeyedPlace>()
  /** Which of two partitions wins a key depends on how commits fell, so these are not judged. */
  readonly #scattered = new Set<number>()
  #live: KeyedPlace[] = []

  /** `ranges` must end exactly where the snapshot does. */
  constructor(ranges: ReadonlyMap<number, Range>, maxKeys = MAX_KEYS) {
    this.#ranges = ranges
    this.#maxKeys = maxKeys
  }

  addDeletes(keys: Iterable<KeyedPlace>, sequence: bigint): Promise<void> {
    return this.#each(keys, ({ key }) => {
      if (sequence > (this.#deletedAt.get(key) ?? -1n)) this.#deletedAt.set(key, sequence)
    })
  }

  /** An equality delete reaches only the rows of earlier commits. */
  addRows(rows: Iterable<KeyedPlace>, sequence: bigint): Promise<void> {
    return this.#each(rows, (row) => {
      const isDeleted = (this.#deletedAt.get(row.key) ?? -1n) > sequence
      if (!isDeleted && row.partition >= 0) this.#live.push(row)
    })
  }

  addRecords(records: Iterable<KeyedPlace>): Promise<void> {
    return this.#each(records, (record) => {
      const { key, partition, offset } = record
      const { from = 0, to = 0 } = this.#ranges.get(partition) ?? {}
      if (offset < from || offset >= to) return
      const rival = this.#latest.get(key)
      if (rival && rival.partition !== partition) this.#scattered.add(key)
      else if (!rival || rival.offset < offset) this.#latest.set(key, record)
    })
  }

  async places(): Promise<{ due: Digests; live: Digests }> {
    await this.#findScattered()
    return {
      due: await this.#judged([...this.#latest.values()]),
      live: await this.#judged(this.#live.map((row) => this.#withinRange(row))),
    }
  }

  /**
   * For a log that is cleaned while it is read, and beyond the snapshot: any record may be gone, so
   * a live row is wrong only if the log has a later record of its key.
   */
  async placesOfStale(): Promise<{ due: Digests; live: Digests }> {
    await this.#findScattered()
    const isOutdated = ({ key, offset }: KeyedPlace): boolean =>
      offset < (this.#latest.get(key)?.offset ?? -1)
    return {
      due: await this.#judged(this.#live.filter((row) => !isOutdated(row))),
      live: await this.#judged(this.#live.map((row) => this.#withinRange(row))),
    }
  }

  #findScattered(): Promise<void> {
    return this.#each(this.#live, ({ key, partition }) => {
      const latest = this.#latest.get(key)
      if (latest && latest.partition !== partition) this.#scattered.add(key)
    })
  }

  /** A row from below the range that a later record should have replaced counts at that record. */
  #withinRange(row: KeyedPlace): KeyedPlace {
    const latest = this.#latest.get(row.key)
    const isBelow = row.offset < (this.#ranges.get(row.partition)?.from ?? 0)
    return latest && isBelow ? { ...row, offset: latest.offset } : row
  }

  async #judged(places: readonly KeyedPlace[]): Promise<Digests> {
    const partitions = new Int32Array(places.length)
    const offsets = new Float64Array(places.length)
    let count = 0
    await this.#each(places, ({ key, partition, offset, isTombstone }) => {
      if (isTombstone || this.#scattered.has(key)) return
      partitions[count] = partition
      offsets[count++] = offset
    })
    return { partitions: partitions.subarray(0, count), offsets: offsets.subarray(0, count) }
  }

  async #each(places: Iterable<KeyedPlace>, take: (place: KeyedPlace) => void): Promise<void> {
    let count = 0
    for (const place of places) {
      if (++count % KEYS_PER_TURN === 0) await nextTurn()
      if (place.key < this.share) take(place)
      const most = Math.max(this.#deletedAt.size, this.#latest.size, this.#live.length)
      if (most > this.#maxKeys) this.#halve()
    }
  }

  #halve(): void {
    this.share /= 2
    for (const keyed of [this.#deletedAt, this.#latest, this.#scattered]) {
      for (const key of keyed.keys()) if (key >= this.share) keyed.delete(key)
    }
    this.#live = this.#live.filter(({ key }) => key < this.share)
  }
}
