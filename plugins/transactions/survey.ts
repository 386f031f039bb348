// Keeps a follower on each broker that leads marker partitions, and retires deleted topics' markers.
import type { Scope } from '../../runtime/plugin.ts'
import { Bell, repeat, unlessAborted } from '../../runtime/waiting.ts'
import { isKind } from '../../schemas/errors.ts'
import { groupBy } from '../../schemas/group-by.ts'
import type { Topic } from '../topics/service.ts'
import type { Drains } from './drain.ts'
import { Follower } from './follower.ts'
import type { Health } from './health.ts'
import {
  type Descriptions,
  describeMarkerTopics,
  layoutIn,
  leaderless,
  type Source,
} from './layouts.ts'
import type { MarkerTopics } from './marker-topics.ts'
import type { Needs } from './needs.ts'

const TICK_MS = 250
/** A broker that falls silent gives no error, so the leaders are asked for even when all is well. */
const CALM_MS = 5000
const ALARMS_EVERY_MS = 1000

export interface Surveyed extends Needs {
  readonly drains: Drains
  readonly health: Health
  readonly markerTopics: MarkerTopics
}

export class Survey {
  readonly #scope: Scope
  readonly #parts: Surveyed
  readonly #doubt = new Bell()
  /** By broker id. */
  readonly #followers = new Map<number, { readonly plan: string; readonly follower: Follower }>()
  /** By topic id. The last that is known stays in use while Kafka cannot be asked. */
  readonly #layouts = new Map<string, readonly Source[]>()
  readonly #retired = new Set<string>()
  #last = { rings: -1, atMs: 0 }

  constructor(scope: Scope, parts: Surveyed) {
    this.#scope = scope
    this.#parts = parts
  }

  start(): void {
    const { topics, health } = this.#parts
    const scope = this.#scope
    scope.defer(topics.onChange((topic) => topic.marks?.transactional && this.#doubt.ring()))
    scope.signal.addEventListener('abort', () => this.#assign([]))
    repeat(scope, 'following markers', TICK_MS, () => this.#survey(), this.#doubt)
    repeat(scope, 'retiring marker topics', CALM_MS, () => this.#retire())
    repeat(scope, 'raising alarms on markers', ALARMS_EVERY_MS, async () => {
      for (const { id } of this.#followed()) await health.publish(topics, id)
    })
  }

  #followed(): Topic[] {
    const { topics } = this.#parts
    return topics.all().filter(({ id, marks }) => marks?.transactional && !this.#retired.has(id))
  }

  async #survey(): Promise<void> {
    const { classic, health } = this.#parts
    const topics = this.#followed()
    const isUnled = ({ id }: Topic): boolean =>
      this.#layouts.get(id)?.some(({ leader }) => leader < 0) ?? true
    const sinceMs = performance.now() - this.#last.atMs
    const isUnsettled = topics.some((topic) => isUnled(topic) || health.isUnreadable(topic.id))
    if (this.#doubt.rings === this.#last.rings && sinceMs < CALM_MS && !isUnsettled) return
    this.#last = { rings: this.#doubt.rings, atMs: performance.now() }
    if (topics.length === 0) return this.#assign([])
    const { signal } = this.#scope
    const describing = unlessAborted(describeMarkerTopics(classic, topics), signal, 'Metadata')
    for (const topic of topics) {
      try {
        await this.#learn(topic, await describing)
        health.worked(topic.id, 'layout')
      } catch (error) {
        health.failed(topic.id, 'layout', error)
      }
    }
    if (signal.aborted) return
    this.#assign(topics.flatMap(({ id }) => this.#layouts.get(id) ?? []))
  }

  async #learn(topic: Topic, descriptions: Descriptions): Promise<void> {
    const { drains, health, markerTopics } = this.#parts
    const layout = layoutIn(descriptions, topic).slice(0, topic.partitions)
    const drain = drains.of(topic)
    // Retention may have passed this worker's backlog, though not the log's cursor.
    if (drain.backlogs.length < layout.length || health.isUnreadable(topic.id))
      await drain.refresh()
    this.#layouts.set(topic.id, layout)
    const unled = layout.find(({ leader }) => leader < 0)
    if (unled) throw leaderless(unled)
    if (layout.length === topic.partitions || topic.deleted) return
    await markerTopics.prepare(topic)
    throw leaderless({ topic, partition: layout.length })
  }

  #assign(sources: readonly Source[]): void {
    const wanted = groupBy(sources, ({ leader }) => leader)
    wanted.delete(-1)
    for (const [brokerId, { plan, follower }] of this.#followers) {
      if (plan === planOf(wanted.get(brokerId) ?? [])) continue
      follower.stop()
      this.#followers.delete(brokerId)
    }
    for (const [brokerId, led] of wanted) {
      if (this.#followers.has(brokerId)) continue
      const follower = new Follower({ ...this.#parts, doubt: this.#doubt }, brokerId, led)
      this.#followers.set(brokerId, { plan: planOf(led), follower })
      this.#scope.spawn('reading markers', () => follower.run())
    }
  }

  /** A deleted topic's table still gets its last transactions, once they are decided. */
  async #retire(): Promise<void> {
    const { drains, health, markerTopics } = this.#parts
    for (const topic of this.#followed().filter(({ deleted }) => deleted)) {
      if (await this.#hasOpenTransaction(topic)) continue
      await markerTopics.remove(topic).catch((error: unknown) => {
        if (!isKind(error, 'invalid')) throw error
        this.#scope.log.warn(error.message)
      })
      this.#retired.add(topic.id)
      this.#layouts.delete(topic.id)
      drains.forget(topic)
      health.forget(topic.id)
      this.#doubt.ring()
    }
  }

  async #hasOpenTransaction({ id: topicId }: Topic): Promise<boolean> {
    const { log } = this.#parts
    for (const partition of (await log.bounds(topicId)).keys()) {
      const producers = await log.producers({ topicId, partition })
      if (producers.some(({ openedAt }) => openedAt !== undefined)) return true
    }
    return false
  }
}

function planOf(sources: readonly Source[]): string {
  return sources.map((one) => `${one.topic.id}/${one.partition}@${one.leaderEpoch}`).join()
}
