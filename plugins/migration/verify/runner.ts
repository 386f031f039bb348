// Runs verifications behind the requests that start them, and records how far each has come.
import { randomUUID } from 'node:crypto'
import type { Scope } from '../../../runtime/plugin.ts'
import { Bell } from '../../../runtime/waiting.ts'
import { IcebridgeError, messageOf } from '../../../schemas/errors.ts'
import type { Topic } from '../../topics/service.ts'
import { ALARM, findsTableEqual } from './increment.ts'
import type { Pass } from './pass.ts'
import type { VerifyServices } from './reading.ts'
import type { Verification } from './report.ts'
import type { VerificationStore } from './store.ts'
import type { Watch } from './verification.ts'

/** Each holds up to 50 MB of checksums, and a few row groups. */
const MAX_RUNNING = 4
const PROGRESS_MS = 1000

export class Runner {
  readonly #scope: Scope
  readonly #services: VerifyServices
  readonly #store: VerificationStore
  #running = 0

  constructor(scope: Scope, services: VerifyServices, store: VerificationStore) {
    this.#scope = scope
    this.#services = services
    this.#store = store
  }

  /** Returns the one that is under way, if there is one. */
  async start(topic: Topic): Promise<Verification> {
    const latest = await this.#store.latest(topic.id)
    if (latest?.state === 'running') return latest
    if (this.#running >= MAX_RUNNING) {
      const message = `This worker is verifying ${MAX_RUNNING} topics. Wait, or ask another worker.`
      throw new IcebridgeError('conflict', message)
    }
    const identity = { id: randomUUID(), started_at: new Date().toISOString() }
    const begun: Verification = { ...identity, state: 'running', records_read: 0, records_due: 0 }
    this.#running++
    const beginning = this.#store.begin(topic.id, begun)
    this.#scope.spawn(`verifying ${topic.name}`, async (signal) => {
      await beginning.then(() => this.#run(topic, identity, signal)).catch(() => undefined)
      this.#running--
    })
    await beginning
    return begun
  }

  /** The report matters more. If the two still disagree, the next scheduled run raises it again. */
  async #clearAlarm({ id }: Topic): Promise<void> {
    await this.#services.topics.alarm(id, ALARM, undefined).catch(() => undefined)
  }

  async #run(
    topic: Topic,
    identity: Pick<Verification, 'id' | 'started_at'>,
    signal: AbortSignal,
  ): Promise<void> {
    const ended = new AbortController()
    const live = AbortSignal.any([signal, ended.signal])
    let progress: [Pick<Pass, 'recordsRead'>, number] = [{ recordsRead: 0 }, 0]
    let last: Verification | undefined
    const watch: Watch = (pass, recordsDue) => {
      progress = [pass, recordsDue]
    }
    const finished = new Bell()
    // Loaded only now, since it brings in Arrow, which would slow every start.
    void import('./verification.ts')
      .then(({ verify }) => verify(this.#services, topic, watch, live))
      .then(async (report) => {
        if (findsTableEqual(report)) await this.#clearAlarm(topic)
        return { state: 'done', report } as const
      })
      .catch((error: unknown) => ({ state: 'failed', error: messageOf(error) }) as const)
      .then((outcome) => {
        last = { ...identity, ...outcome }
        finished.ring()
      })
    // The outcome is offered again for as long as the database does not take it.
    while (!live.aborted) {
      await finished.wait(PROGRESS_MS, live)
      const counts = { records_read: progress[0].recordsRead, records_due: progress[1] }
      const now: Verification = last ?? { ...identity, state: 'running', ...counts }
      if (signal.aborted) break
      const isOurs = await this.#store.update(topic.id, now).catch(() => undefined)
      if (isOurs === false || (isOurs && now.state !== 'running')) ended.abort()
    }
  }
}
