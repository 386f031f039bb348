// Ways to wait that all end when a signal aborts.
import { setTimeout as delay } from 'node:timers/promises'
import { IcebridgeError } from '../schemas/errors.ts'
import type { Scope } from './plugin.ts'

/** Resolves early, without an error, when the signal aborts. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => undefined)
}

/** Wakes whoever waits on it. */
export class Bell {
  readonly #waiting = new Set<() => void>()
  #rings = 0

  /** Read this before looking at the state and give it to `wait`, so that no ring is missed. */
  get rings(): number {
    return this.#rings
  }

  ring(): void {
    this.#rings++
    for (const wake of this.#waiting) wake()
  }

  /** Resolves at a ring after `since`, after `timeoutMs`, or when the signal aborts. */
  wait(timeoutMs: number, signal: AbortSignal, since = this.#rings): Promise<void> {
    if (signal.aborted || since !== this.#rings) return Promise.resolve()
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        signal.removeEventListener('abort', wake)
        this.#waiting.delete(wake)
        resolve()
      }
      const timer = setTimeout(wake, timeoutMs)
      signal.addEventListener('abort', wake)
      this.#waiting.add(wake)
    })
  }
}

/**
 * Runs `step` until the scope stops: again after `intervalMs`, or sooner when the bell rings.
 * A failure is logged once for as long as it lasts, and the step is tried again.
 */
export function repeat(
  scope: Scope,
  name: string,
  intervalMs: number,
  step: (signal: AbortSignal) => Promise<void>,
  bell = new Bell(),
): void {
  scope.spawn(name, async (signal) => {
    let lastFailure: string | undefined
    while (!signal.aborted) {
      const since = bell.rings
      try {
        await step(signal)
        lastFailure = undefined
      } catch (error) {
        if (signal.aborted) return
        if (String(error) !== lastFailure) scope.log.warn({ err: error }, `${name} failed`)
        lastFailure = String(error)
      }
      await bell.wait(intervalMs, signal, since)
    }
  })
}

/** The deadlines that have not passed, by signal. They share one listener. */
const pendingDeadlines = new WeakMap<AbortSignal, Set<AbortController>>()

function deadlinesOf(signal: AbortSignal): Set<AbortController> {
  const known = pendingDeadlines.get(signal)
  if (known) return known
  const pending = new Set<AbortController>()
  pendingDeadlines.set(signal, pending)
  signal.addEventListener('abort', () => {
    for (const controller of pending) controller.abort(signal.reason)
  })
  return pending
}

/**
 * Aborts with `signal`, or after `ms`. On Node 20, `AbortSignal.any` leaves a trace of each call in
 * `signal` for good, and an `AbortSignal.timeout` that only it holds is collected and never fires.
 */
export function deadline(ms: number, signal: AbortSignal): AbortSignal {
  if (signal.aborted) return AbortSignal.abort(signal.reason)
  const controller = new AbortController()
  deadlinesOf(signal).add(controller)
  setTimeout(() => {
    deadlinesOf(signal).delete(controller)
    controller.abort()
  }, ms).unref()
  return controller.signal
}

/** Stops waiting for `work` when the signal aborts, with `unavailable`. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal, what: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new IcebridgeError('unavailable', `${what} took too long.`))
    if (signal.aborted) giveUp()
    signal.addEventListener('abort', giveUp)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp))
  })
}
