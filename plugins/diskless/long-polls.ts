// Parks fetches that found nothing, until their topic grows.
import { Bell } from '../../runtime/waiting.ts'
import { readableEnd } from './isolation.ts'
import { type Locator, MAX_TAIL_AGE_MS } from './locator.ts'
import type { ReadPosition } from './service.ts'

export class LongPolls {
  readonly #locator: Locator
  readonly #bellsByTopic = new Map<string, Set<Bell>>()

  constructor(locator: Locator) {
    this.#locator = locator
  }

  wake(topicId: string): void {
    for (const bell of this.#bellsByTopic.get(topicId) ?? []) bell.ring()
  }

  async wait(
    positions: readonly ReadPosition[],
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<void> {
    const deadlineMs = performance.now() + timeoutMs
    const topicIds = new Set(positions.map(({ topicId }) => topicId))
    const bell = new Bell()
    for (const id of topicIds) {
      this.#bellsByTopic.set(id, (this.#bellsByTopic.get(id) ?? new Set<Bell>()).add(bell))
    }
    try {
      let hasData = false
      while (!hasData && !signal.aborted && performance.now() < deadlineMs) {
        const since = bell.rings
        hasData = await this.#within(this.#hasData(positions), deadlineMs, signal)
        const leftMs = Math.ceil(deadlineMs - performance.now())
        if (!hasData && leftMs > 0)
          await bell.wait(Math.min(leftMs, MAX_TAIL_AGE_MS), signal, since)
      }
    } finally {
      for (const id of topicIds) {
        const bells = this.#bellsByTopic.get(id)
        if (bells?.delete(bell) && bells.size === 0) this.#bellsByTopic.delete(id)
      }
    }
  }

  /** A slow database must not hold the poll past its deadline. */
  async #within(
    looking: Promise<boolean>,
    deadlineMs: number,
    signal: AbortSignal,
  ): Promise<boolean> {
    const answered = new Bell()
    let hasData = false
    void looking.then((found) => {
      hasData = found
      answered.ring()
    })
    await answered.wait(Math.ceil(deadlineMs - performance.now()), signal)
    return hasData
  }

  /** False while the database is away: the fetch that follows the wait reports that. */
  async #hasData(positions: readonly ReadPosition[]): Promise<boolean> {
    const isBehind = async (position: ReadPosition): Promise<boolean> => {
      const stretch = this.#locator.recentTail(position) ?? (await this.#locator.lookUp(position))
      return (
        stretch !== undefined && readableEnd(stretch.bounds, position.isolation) > position.offset
      )
    }
    const answers = await Promise.all(positions.map(isBehind)).catch((): boolean[] => [])
    return answers.includes(true)
  }
}
