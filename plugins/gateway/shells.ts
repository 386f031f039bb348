// Asks Kafka whether a topic is fenced, for when the database cannot say who serves it.
import type { SettingTexts } from '../../runtime/settings.ts'
import { type Edit, FENCE_BYTES, REPLAY_BYTES } from '../topics/service.ts'
import type { Upstream } from './service.ts'

export const FENCE_KEY = 'max.message.bytes'
const FENCE_VALUE = String(FENCE_BYTES)
const MAX_REMEMBERED = 10_000

/** A rollback lifts the fence to a value of its own, as the topic is not yet Kafka's again. */
export function hasFence(settings: SettingTexts): boolean {
  return [FENCE_VALUE, String(REPLAY_BYTES)].includes(settings[FENCE_KEY] ?? '')
}

export function withFence(edits: readonly Edit[]): Edit[] {
  return [
    ...edits.filter(({ name }) => name !== FENCE_KEY),
    { name: FENCE_KEY, value: FENCE_VALUE },
  ]
}

export class Shells {
  readonly #upstream: Upstream
  readonly #answers = new Map<string, { askedMs: number; isFenced: Promise<boolean> }>()
  #namesById = new Map<string, string>()
  #listing: Promise<void> | undefined

  constructor(upstream: Upstream) {
    this.#upstream = upstream
  }

  get hasNoKafka(): boolean {
    return this.#upstream.keepsLogs
  }

  /** Nothing, if Kafka has no such topic. */
  async nameOf(topicId: string): Promise<string | undefined> {
    if (!this.hasNoKafka && !this.#namesById.has(topicId)) {
      this.#listing ??= this.#list().finally(() => {
        this.#listing = undefined
      })
      await this.#listing
    }
    return this.#namesById.get(topicId)
  }

  isFenced(name: string, maxAgeMs: number): Promise<boolean> {
    const known = this.#answers.get(name)
    if (known !== undefined && performance.now() - known.askedMs < maxAgeMs) return known.isFenced
    if (this.#answers.size >= MAX_REMEMBERED) this.#answers.clear()
    const isFenced = this.#ask(name)
    this.#answers.set(name, { askedMs: performance.now(), isFenced })
    return isFenced
  }

  async #ask(name: string): Promise<boolean> {
    try {
      return hasFence((await this.#upstream.describeConfigs(name)).settings)
    } catch (error) {
      if ((await this.#upstream.describeTopics([name])).length === 0) return false
      throw error
    }
  }

  async #list(): Promise<void> {
    const topics = await this.#upstream.describeTopics()
    this.#namesById = new Map(topics.map(({ id, name }) => [id, name]))
  }
}
