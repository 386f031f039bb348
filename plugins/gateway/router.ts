// Decides who serves each topic of a request: Kafka, the log, or for the moment nobody.
import { Bell } from '../../runtime/waiting.ts'
import { ZERO_UUID } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { isCancelled, type Topic, type Topics } from '../topics/service.ts'
import type { Shells } from './shells.ts'
import type { StandIns } from './stand-ins.ts'

/** Newer requests name a topic by its id alone. */
export interface TopicRef {
  readonly name: string
  readonly topicId?: string
}

export type Access = 'reads' | 'writes'

/**
 * `held` is worth waiting for. `unsure` is not: it lasts as long as an outage. `denied` takes the
 * place of any but `kafka` for a client without the right, who must not learn which it was. It is
 * also where every client's writes to a stand-in go.
 */
export type Place =
  | { readonly to: 'kafka'; readonly topic: Topic | undefined }
  | { readonly to: 'log'; readonly topic: Topic }
  | { readonly to: 'held' | 'unsure' | 'denied'; readonly name: string; readonly topic?: undefined }

/** Reads the routes as they are when it is called, so act on its answer in the same tick. */
export type Placer = (ref: TopicRef) => Place

/** Narrows what a placer says to what one client may know. */
export type Guard = (place: Placer) => Promise<Placer>

/** The names of diskless topics whose shells may exist before they do. */
export interface Unborn {
  readonly names: ReadonlySet<string>
  reload(): Promise<void>
}

/** Java, librdkafka and KafkaJS all retry it, in every API that the gateway answers. */
export const TRY_AGAIN = ErrorCode.KAFKA_STORAGE_ERROR

const REFRESH_TIMEOUT_MS = 2000
const REFRESH_BACKOFF_MS = 1000
const FENCE_MAX_AGE_MS = 1000
const HOLD_POLL_MS = 250

export function keyOf({ name, topicId = ZERO_UUID }: TopicRef): string {
  return topicId === ZERO_UUID ? name : topicId
}

export class Router {
  /** Rings whenever some topic may have a new place. */
  readonly changes = new Bell()
  readonly #topics: Topics
  readonly #shells: Shells
  readonly #unborn: Unborn
  readonly #standIns: StandIns
  #noRefreshBeforeMs = 0

  constructor(topics: Topics, shells: Shells, unborn: Unborn, standIns: StandIns) {
    this.#topics = topics
    this.#shells = shells
    this.#unborn = unborn
    this.#standIns = standIns
  }

  topicOf(ref: TopicRef): Topic | undefined {
    const key = keyOf(ref)
    const topic = key === ref.name ? this.#topics.byName(key) : this.#topics.byId(key)
    return topic?.deleted ? undefined : topic
  }

  /** A consumer of a quiet partition may keep an epoch for longer than the topic keeps its mirror. */
  liveOrCancelled(ref: TopicRef): Topic | undefined {
    const key = keyOf(ref)
    const former = key === ref.name ? this.#topics.cancelledByName(key) : this.#topics.byId(key)
    return this.topicOf(ref) ?? (former && isCancelled(former) ? former : undefined)
  }

  /** Costs no I/O while this worker is current, but for the first write to a topic by its id. */
  async locate(refs: readonly TopicRef[], access: Access): Promise<Placer> {
    // Without Kafka, an unknown topic may be a new one. Refusing its first batch would let the
    // second overtake it.
    const mayBeNew = this.#shells.hasNoKafka && refs.some((ref) => !this.topicOf(ref))
    if (mayBeNew || !this.#topics.isCurrent()) await this.#refresh()
    if (this.#topics.isCurrent()) return this.#placer(refs, access)
    return this.#placer(refs, access, (name) => this.#isFenced(name, FENCE_MAX_AGE_MS, true))
  }

  /** Like `locate`, but waits while a topic is held, until the deadline or the signal. */
  async settle(
    refs: readonly TopicRef[],
    access: Access,
    deadlineMs: number,
    signal: AbortSignal,
    guard: Guard,
  ): Promise<Placer> {
    for (;;) {
      const since = this.changes.rings
      const place = await guard(await this.locate(refs, access))
      const leftMs = deadlineMs - performance.now()
      if (leftMs <= 0 || signal.aborted || refs.every((ref) => place(ref).to !== 'held')) {
        return place
      }
      await this.changes.wait(Math.min(leftMs, HOLD_POLL_MS), signal, since)
    }
  }

  /** For an answer that may have come from a shell: trusts nothing learned before this call. */
  async recheck(refs: readonly TopicRef[], access: Access): Promise<Placer> {
    const isFresh = await this.#refresh()
    // A fence can refuse writes whatever the route says, but it changes no offsets.
    if (isFresh && access === 'reads') return this.#placer(refs, access)
    return this.#placer(refs, access, (name) => this.#isFenced(name, 0, !isFresh))
  }

  /** After a rollback the log trails Kafka, and its end would make a consumer rewind. */
  async isStillInLog({ id, marks }: Topic): Promise<boolean> {
    const mayHaveMoved = marks?.wayBack === 'open' && !this.#topics.isCurrent()
    if (mayHaveMoved && !(await this.#refresh())) return false
    return this.#topics.byId(id)?.reads === 'log'
  }

  #isFenced(name: string, maxAgeMs: number, ifUnknown: boolean): Promise<boolean> {
    if (this.#shells.hasNoKafka) return Promise.resolve(ifUnknown)
    return this.#shells.isFenced(name, maxAgeMs).catch(() => ifUnknown)
  }

  async #placer(
    refs: readonly TopicRef[],
    access: Access,
    isFenced?: (name: string) => Promise<boolean>,
  ): Promise<Placer> {
    const names = new Map<string, string>()
    const fenced = new Set<string>()
    if (access === 'writes') await this.#standIns.learn(refs)
    if (isFenced !== undefined || this.#unborn.names.size > 0) {
      for (const ref of refs) {
        const topic = this.topicOf(ref)
        if (topic !== undefined && topic[access] !== 'kafka') continue
        const name = topic?.name ?? (ref.name || (await this.#nameOf(keyOf(ref))))
        if (name === undefined) continue
        names.set(keyOf(ref), name)
        if (await isFenced?.(name)) fenced.add(keyOf(ref))
      }
    }
    return (ref) => {
      const topic = this.topicOf(ref)
      if (topic?.[access] === 'log') return { to: 'log', topic }
      const name = topic?.name ?? names.get(keyOf(ref)) ?? ref.name
      if (!topic && access === 'writes' && this.#standIns.has(ref)) return { to: 'denied', name }
      const isUnborn = !topic && this.#unborn.names.has(name)
      if (isUnborn || topic?.[access] === 'held') return { to: 'held', name }
      return fenced.has(keyOf(ref)) ? { to: 'unsure', name } : { to: 'kafka', topic }
    }
  }

  /** Kafka answers for an id that it cannot name, with an error that clients retry. */
  #nameOf(topicId: string): Promise<string | undefined> {
    return this.#shells.nameOf(topicId).catch(() => undefined)
  }

  /** False if the database is out of reach. An outage does not make every request wait for it. */
  #refresh(): Promise<boolean> {
    if (performance.now() < this.#noRefreshBeforeMs) return Promise.resolve(false)
    return new Promise((resolve) => {
      const finish = (isFresh: boolean, backoffMs: number): void => {
        clearTimeout(timer)
        this.#noRefreshBeforeMs = performance.now() + backoffMs
        resolve(isFresh)
      }
      const timer = setTimeout(finish, REFRESH_TIMEOUT_MS, false, 10 * REFRESH_BACKOFF_MS)
      Promise.all([this.#topics.refresh(), this.#unborn.reload()]).then(
        () => finish(true, 0),
        () => finish(false, REFRESH_BACKOFF_MS),
      )
    })
  }
}
