// Long-polls all the marker partitions that one broker leads, over one connection.
import { type Bell, pause } from '../../runtime/waiting.ts'
import type { Classic, KafkaClient } from '../classic/service.ts'
import type { Drains } from './drain.ts'
import type { Health } from './health.ts'
import type { Source } from './layouts.ts'
import { fetchMarkers, stretchIn } from './reads.ts'

const WAIT_MS = 500
const MIN_REST_MS = 50
const MAX_REST_MS = 2000

export interface Following {
  readonly classic: Classic
  readonly drains: Drains
  readonly health: Health
  /** Rung when the leaders may have changed. */
  readonly doubt: Bell
}

export class Follower {
  readonly #following: Following
  readonly #brokerId: number
  readonly #sources: Source[]
  /** A partition with an error ends every poll at once, so it sits some of them out. */
  readonly #restsUntilMs = new Map<Source, number>()
  readonly #stopping = new AbortController()

  constructor(following: Following, brokerId: number, sources: readonly Source[]) {
    this.#following = following
    this.#brokerId = brokerId
    this.#sources = [...sources]
  }

  async run(): Promise<void> {
    const { signal } = this.#stopping
    const kafka = this.#following.classic.dedicated()
    signal.addEventListener('abort', () => kafka.close())
    while (!signal.aborted) await this.#poll(kafka, signal)
  }

  stop(): void {
    this.#stopping.abort()
  }

  async #poll(kafka: KafkaClient, signal: AbortSignal): Promise<void> {
    const { drains, health } = this.#following
    const readings = this.#sources.flatMap((source) => {
      const drain = drains.of(source.topic)
      const backlog = drain.backlogs[source.partition]
      const isResting = performance.now() < (this.#restsUntilMs.get(source) ?? 0)
      if (backlog === undefined || backlog.isFull || isResting) return []
      return [{ ...source, source, drain, from: backlog.next }]
    })
    if (readings.length === 0) return pause(MIN_REST_MS, signal)
    // Kafka fills a response in order, so take turns at being first.
    this.#sources.push(...this.#sources.splice(0, 1))
    const fetching = fetchMarkers(kafka, this.#brokerId, readings, WAIT_MS)
    for (const [index, reading] of readings.entries()) {
      try {
        const answer = (await fetching)[index]
        if (answer) reading.drain.extend(reading.partition, stretchIn(answer, reading))
        health.worked(reading.topic.id, reading.partition)
      } catch (error) {
        if (!signal.aborted) this.#rest(reading.source, error)
      }
    }
  }

  #rest(source: Source, error: unknown): void {
    const lastedMs = this.#following.health.failed(source.topic.id, source.partition, error)
    const restMs = Math.min(MIN_REST_MS + lastedMs / 4, MAX_REST_MS)
    this.#restsUntilMs.set(source, performance.now() + restMs)
    this.#following.doubt.ring()
  }
}
