// What keeps a topic's markers from its log, since when, and the alarms that follow from that.
import type { Topics } from '../topics/service.ts'
import { alarmFor, alarmText, BLOCKED, isAlarming, LOST, STALLED, setAlarm } from './troubles.ts'

/** A marker partition's number, or another step of the way. */
type Step = number | 'layout' | 'storing'

/** An alarm may be left by a worker that has died, so the others clear it now and then. */
const CLEAR_EVERY_MS = 60_000

export class Health {
  readonly #troubles = new Map<string, Map<Step, { error: unknown; readonly sinceMs: number }>>()
  /** By topic id, the alarms that this worker has raised. */
  readonly #raised = new Map<string, { readonly names: string[]; readonly atMs: number }>()

  /** Returns how long the step has been failing. */
  failed(topicId: string, step: Step, error: unknown, nowMs = performance.now()): number {
    const troubles = this.#troubles.get(topicId) ?? new Map()
    const sinceMs = troubles.get(step)?.sinceMs ?? nowMs
    this.#troubles.set(topicId, troubles.set(step, { error, sinceMs }))
    return nowMs - sinceMs
  }

  /** As `failed`, but a known cause is kept. */
  waiting(topicId: string, step: Step, error: unknown): void {
    if (!this.#troubles.get(topicId)?.has(step)) this.failed(topicId, step, error)
  }

  worked(topicId: string, step: Step): void {
    this.#troubles.get(topicId)?.delete(step)
  }

  forget(topicId: string): void {
    this.#troubles.delete(topicId)
    this.#raised.delete(topicId)
  }

  isUnreadable(topicId: string): boolean {
    return [...(this.#troubles.get(topicId)?.keys() ?? [])].some((step) => step !== 'storing')
  }

  /** Messages by alarm name. A known cause is not reported as a stall as well. */
  alarms(topicId: string, nowMs = performance.now()): Map<string, string> {
    const alarms = new Map<string, string>()
    for (const { error, sinceMs } of this.#troubles.get(topicId)?.values() ?? []) {
      const name = alarmFor(error)
      if (!alarms.has(name) && isAlarming(error, nowMs - sinceMs))
        alarms.set(name, alarmText(error))
    }
    if (alarms.size > 1) alarms.delete(STALLED)
    return alarms
  }

  async publish(topics: Topics, topicId: string): Promise<void> {
    const alarms = this.alarms(topicId)
    const before = this.#raised.get(topicId)
    const isRecent = before !== undefined && performance.now() - before.atMs < CLEAR_EVERY_MS
    if (isRecent && alarms.size + before.names.length === 0) return
    this.#raised.set(topicId, { names: [...alarms.keys()], atMs: performance.now() })
    // Requests raise BLOCKED too, for rights that the background work never uses.
    const isBlockedHere = alarms.has(BLOCKED) || before?.names.includes(BLOCKED)
    for (const name of isBlockedHere ? [BLOCKED, LOST, STALLED] : [LOST, STALLED]) {
      await setAlarm(topics, topicId, name, alarms.get(name))
    }
  }
}
