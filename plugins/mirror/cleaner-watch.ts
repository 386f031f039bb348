// Keeps a voucher for each partition of a mirror, and the weakest of them in the database.
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import type { Topic } from '../topics/service.ts'
import type { Needs } from './needs.ts'
import {
  hasLapsed,
  loadVoucher,
  NO_VOUCHER,
  retentionMsOf,
  saveVoucher,
  type Voucher,
  weakest,
} from './vouchers.ts'

const SAVE_INTERVAL_MS = { least: 1000, most: 60_000 }
/** After a longer pause, our copy of the topic's settings may be older than Kafka's. */
const PAUSE_MS = 5000

/** One partition's part in a fetch. */
export interface Sighting {
  readonly partition: number
  readonly askedMs: number
  readonly from: bigint
  readonly to: bigint
  readonly kafkaEnd: bigint
}

/** Offsets are missing in Kafka, and the partition's voucher has lapsed. */
export class MissedCleaning extends IcebridgeError {
  constructor(partition: number) {
    super(
      'invalid',
      `Kafka has cleaned partition ${partition} while the mirror was behind by half of ` +
        "delete.retention.ms or more, so it may have missed a tombstone or a transaction's end.",
    )
  }
}

export class CleanerWatch {
  readonly #needs: Needs
  readonly #topic: () => Topic
  /** For the partitions that have none of their own yet. */
  #common: Voucher | undefined
  readonly #own = new Map<number, Voucher>()
  /** For each partition that is behind, the end that renews its voucher. */
  readonly #goals = new Map<number, Voucher & { readonly end: bigint }>()
  #storedMs = 0
  #savedMs = 0
  /** The settings with which this task began a copy that has never been caught up. */
  #begunWith: string | undefined

  constructor(needs: Needs, topic: () => Topic) {
    this.#needs = needs
    this.#topic = topic
  }

  /** Call before each round of following. */
  async resume(): Promise<void> {
    if (Date.now() - this.#storedMs < PAUSE_MS) return
    const { id, name } = this.#topic()
    this.#common ??= await loadVoucher(this.#needs, id)
    const configs = await this.#needs.classic.describeConfigs(name).catch((error: unknown) => {
      if (isKind(error, 'invalid')) return this.#topic()
      throw error
    })
    const limit = { sinceMs: Infinity, retentionMs: retentionMsOf(configs) }
    this.#common = weakest(this.#common, limit)
    for (const [partition, own] of this.#own) this.#own.set(partition, weakest(own, limit))
    this.#goals.clear()
  }

  /** The log is empty. */
  async begin(): Promise<void> {
    await this.#reset({ sinceMs: Date.now(), retentionMs: retentionMsOf(this.#topic()) })
    this.#begunWith = this.#settings()
  }

  /** The log is about to lose its end, which may hold tombstones that Kafka no longer has. */
  forget(): Promise<void> {
    return this.#reset(NO_VOUCHER)
  }

  /** Whether a new copy would fare no better than this one. */
  isHopeless(): boolean {
    return this.#begunWith === this.#settings()
  }

  isLate(partition: number, nowMs: number): boolean {
    return hasLapsed(this.#voucherOf(partition, retentionMsOf(this.#topic())), nowMs)
  }

  /** Call only once the fetch is in the log. */
  async stored(sightings: readonly Sighting[]): Promise<void> {
    const topic = this.#topic()
    const retentionMs = retentionMsOf(topic)
    for (const { partition, askedMs, from, to, kafkaEnd } of sightings) {
      const fresh = { sinceMs: askedMs, retentionMs, end: kafkaEnd }
      const goal = this.#goals.get(partition)
      const isLevel = to >= kafkaEnd
      if (isLevel || from === 0n) this.#own.set(partition, fresh)
      else if (goal && to >= goal.end) this.#own.set(partition, goal)
      if (isLevel) this.#goals.delete(partition)
      else if (!goal || to >= goal.end) this.#goals.set(partition, fresh)
    }
    if (this.#own.size === topic.partitions && this.#goals.size === 0) this.#begunWith = undefined
    this.#storedMs = Date.now()
    const { least, most } = SAVE_INTERVAL_MS
    if (this.#storedMs - this.#savedMs < Math.max(least, Math.min(most, retentionMs / 10))) return
    this.#savedMs = this.#storedMs
    const all = Array.from({ length: topic.partitions }, (_, at) =>
      this.#voucherOf(at, retentionMs),
    )
    await saveVoucher(this.#needs, topic.id, all.reduce(weakest))
  }

  /** Lowers it for good, if the topic's setting is lower now. */
  #voucherOf(partition: number, retentionMs: number): Voucher {
    const own = this.#own.get(partition)
    const voucher = weakest(own ?? this.#common ?? NO_VOUCHER, { sinceMs: Infinity, retentionMs })
    if (own) this.#own.set(partition, voucher)
    else this.#common = voucher
    return voucher
  }

  #settings(): string {
    const { settings, defaults } = this.#topic()
    return JSON.stringify([settings, defaults])
  }

  async #reset(voucher: Voucher): Promise<void> {
    this.#common = voucher
    this.#own.clear()
    this.#goals.clear()
    await saveVoucher(this.#needs, this.#topic().id, voucher)
  }
}
