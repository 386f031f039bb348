// Decides when this worker stores the markers that it has read and that no request waits for.
import type { Scope } from '../../runtime/plugin.ts'
import { pause } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { Drain } from './drain.ts'
import type { Health } from './health.ts'

/** Markers follow an EndTxn within milliseconds, so an older hint is about none that is to come. */
const HINT_MS = 1000
const MAX_HINTS = 10_000
const MIN_PAUSE_MS = 10
const RETRY_MS = 250
const UNANSWERED = new IcebridgeError('unavailable', 'The store or the database is not answering.')

/**
 * Every worker reads every marker, so no worker's death delays one. To spare uploads, the worker
 * that relayed the EndTxn stores them at once, and the rest only if the log lacks them a while later.
 * An abort may be fencing a producer, so every worker queues it at once, ahead of later writes.
 */
export class Storing {
  readonly #scope: Scope
  readonly #health: Health
  readonly #standByMs: number
  /** By producer id. */
  readonly #endedAtMs = new Map<bigint, number>()
  readonly #tended = new Set<Drain>()

  constructor(scope: Scope, health: Health, standByMs: number) {
    this.#scope = scope
    this.#health = health
    this.#standByMs = standByMs
  }

  /** The markers may have been read before the client's answer came back. */
  ended(producerId: bigint): void {
    if (this.#endedAtMs.size >= MAX_HINTS) this.#endedAtMs.clear()
    this.#endedAtMs.set(producerId, performance.now())
    for (const drain of this.#tended) this.#storeUrgent(drain)
  }

  read(drain: Drain): void {
    this.#storeUrgent(drain)
    if (this.#tended.has(drain)) return
    this.#tended.add(drain)
    this.#scope.spawn('storing markers', (signal) => this.#standBy(drain, signal))
  }

  #storeUrgent(drain: Drain): void {
    const sinceMs = performance.now() - HINT_MS
    for (const [partition, { markers }] of drain.backlogs.entries()) {
      const urgent = markers.findLast(
        ({ producerId, isCommit }) =>
          !isCommit || (this.#endedAtMs.get(producerId) ?? -Infinity) > sinceMs,
      )
      // After a failure they are still in the backlog, and so are tried again below.
      if (urgent) drain.store(partition, urgent.sourceOffset).catch(() => undefined)
    }
  }

  async #standBy(drain: Drain, signal: AbortSignal): Promise<void> {
    for (let dueMs = this.#dueMs(drain); dueMs < Infinity; dueMs = this.#dueMs(drain)) {
      await pause(Math.max(dueMs - performance.now(), MIN_PAUSE_MS), signal)
      if (signal.aborted) return
      try {
        await this.#storeOverdue(drain)
        this.#health.worked(drain.topicId, 'storing')
      } catch (error) {
        this.#health.failed(drain.topicId, 'storing', error)
        await pause(RETRY_MS, signal)
      }
    }
    this.#health.worked(drain.topicId, 'storing')
    this.#tended.delete(drain)
  }

  #dueMs({ backlogs }: Drain): number {
    const oldestMs = backlogs.reduce((least, one) => Math.min(least, one.oldestReadMs), Infinity)
    return oldestMs + this.#standByMs
  }

  async #storeOverdue(drain: Drain): Promise<void> {
    // A call that hangs is a stall too.
    this.#health.waiting(drain.topicId, 'storing', UNANSWERED)
    await drain.refresh()
    if (this.#dueMs(drain) > performance.now()) return
    await Promise.all(drain.backlogs.map((_, partition) => drain.store(partition)))
  }
}
