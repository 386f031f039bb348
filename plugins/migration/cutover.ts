// Carries one topic from mirroring to diskless, one durable step at a time.
import type { ConnectorContext } from '../../runtime/plugin.ts'
import { Bell, deadline, pause, unlessAborted } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind, messageOf } from '../../schemas/errors.ts'
import {
  DISKLESS,
  HOLDING,
  MIRRORING,
  QUIESCING,
  type Route,
  SEALED,
  type Topic,
  type Within,
} from '../topics/service.ts'
import { liftFence, proveFence } from './fence.ts'
import type { Entry } from './journal.ts'
import { insist, layoutOf } from './kafka-view.ts'
import { undoLateFence } from './late-fence.ts'
import { CHANNEL, type Migrations } from './needs.ts'
import { untilQuiet } from './quiesce.ts'
import { untilReady } from './readiness.ts'
import { fenceAndFindSeals } from './seal-point.ts'
import { afterAbort, CUTOVER_WAITING, nextStep, type Step } from './steps.ts'

const RETRY_MS = 100
/** After an abort, the produces that were held get this long to flow before the next attempt. */
const BREATHER_MS = 2000
const LIFT_WAIT_MS = 3000
const PAUSED_POLL_MS = 1000
/** A step that has failed for this long is worth an alarm. */
const STUCK_MS = 15_000

type Context = ConnectorContext<unknown, { migrations: Migrations }>

export class Cutover {
  readonly #context: Context
  readonly #services: Migrations
  readonly #requested = new Bell()
  #failingSinceMs: number | undefined
  #obstacle = 'The worker that ran it was interrupted.'

  constructor(context: Context) {
    this.#context = context
    this.#services = context.services.migrations
    context.defer(this.#services.database.listen(CHANNEL, () => this.#requested.ring()))
  }

  async run(topicId: string): Promise<void> {
    const { topics, journal, cutoverTimeoutMs } = this.#services
    const { signal, log } = this.#context
    for (let last: Step | undefined; !signal.aborted; ) {
      const since = this.#requested.rings
      await topics.refresh()
      const topic = topics.byId(topicId)
      if (topic === undefined || topic.phase === 'rollback') return
      const entry = await journal.read(topicId)
      const remainingMs = (entry.heldAtMs ?? 0) + cutoverTimeoutMs - Date.now()
      const step = nextStep(topic, entry, Math.min(remainingMs, cutoverTimeoutMs))
      if (step === 'done') return
      if (step !== last) log.info({ topic: topic.name, step }, 'migration step')
      last = step
      try {
        if (step === 'wait') await this.#wait(topic, since)
        else if (step === 'seal') await this.#seal(topic, entry, remainingMs)
        else if (step === 'hold') await this.#hold(topic)
        else if (step === 'quiesce') await this.#quiesce(topic, remainingMs)
        else if (step === 'release') await this.#release(topic, entry)
        else if (step === 'abort') await this.#abort(topic)
        else if (step === 'lift') await this.#lift(topic, entry)
        else await this.#open(topic, entry)
        this.#failingSinceMs = undefined
      } catch (error) {
        if (isKind(error, 'fenced')) throw error
        this.#obstacle = messageOf(error)
        log.debug({ err: error, topic: topic.name, step }, 'migration step failed')
        if (isKind(error, 'invalid')) await this.#stopTrying(topic, step).catch(() => undefined)
        this.#failingSinceMs ??= performance.now()
        await pause(RETRY_MS, signal)
      }
      const isStuck = performance.now() - (this.#failingSinceMs ?? Infinity) > STUCK_MS
      await topics.alarm(topicId, CUTOVER_WAITING, isStuck ? this.#obstacle : undefined)
    }
  }

  async #wait(topic: Topic, since: number): Promise<void> {
    await this.#requested.wait(this.#services.shellCheckMs, this.#context.signal, since)
    await this.#liftLateFence(topic)
  }

  async #liftLateFence(topic: Topic): Promise<void> {
    if (!this.#context.signal.aborted) await undoLateFence(this.#services, topic)
  }

  async #hold(topic: Topic): Promise<void> {
    await this.#liftLateFence(topic)
    await this.#refuseIfCalledOff(topic)
    const { hasTransactions } = await untilReady(this.#services, topic, this.#context)
    await this.#refuseIfCalledOff(topic)
    const route = hasTransactions ? QUIESCING : HOLDING
    await this.#move(topic, route, { heldAtMs: Date.now(), hasQuiesced: hasTransactions })
  }

  /** New transactions wait from here on, so this shares its deadline with the hold. */
  async #quiesce(topic: Topic, remainingMs: number): Promise<void> {
    const inTime = deadline(remainingMs, this.#context.signal)
    const outcome = await untilQuiet(this.#services, topic, inTime)
    await this.#move(topic, outcome === 'quiet' ? HOLDING : MIRRORING, {})
  }

  /** Gives up before there is a fence to lift. */
  async #release(topic: Topic, entry: Entry): Promise<void> {
    this.#context.log.warn({ topic: topic.name, reason: this.#obstacle }, 'aborting a cutover')
    await this.#move(topic, MIRRORING, afterAbort({ ...entry, abortReason: this.#obstacle }))
    await pause(BREATHER_MS, this.#context.signal)
  }

  /** A pause counts only up to the hold. From there a cutover runs to its end. */
  async #refuseIfCalledOff({ id }: Topic): Promise<void> {
    const { connectors, journal } = this.#services
    const { connector, signal } = this.#context
    const state = await connectors.desiredState(connector)
    if (state !== 'running') {
      await pause(PAUSED_POLL_MS, signal)
      throw new IcebridgeError('conflict', `The connector ${connector} is ${state}. Resume it.`)
    }
    if ((await journal.read(id)).target !== 'diskless') {
      throw new IcebridgeError('conflict', 'The cutover is no longer wanted.')
    }
  }

  async #seal(topic: Topic, entry: Entry, remainingMs: number): Promise<void> {
    const { topics, offsets } = this.#services
    const inTime = deadline(remainingMs, this.#context.signal)
    await topics.acknowledged(topic, inTime)
    const seals = await fenceAndFindSeals(this.#services, topic, entry, inTime)
    const sealedAt = seals.map(({ endOffset }) => String(endOffset))
    const route = { ...SEALED, marks: { wayBack: 'open' } } as const
    await this.#move(topic, route, { sealedAt, rollback: null }, (transaction) =>
      offsets.seal(transaction, topic.id, seals),
    )
  }

  /** A worker that still fetched from Kafka would find diskless offsets out of range. */
  async #open(topic: Topic, { heldAtMs }: Entry): Promise<void> {
    // After the seal there is no way back: the deadline only lets the alarm name a late worker.
    await this.#services.topics.acknowledged(topic, deadline(STUCK_MS, this.#context.signal))
    await this.#move(topic, DISKLESS, { pauseMs: heldAtMs && Date.now() - heldAtMs })
  }

  /** The route stays, but its epoch rises, which refuses a seal that is still on its way. */
  async #abort(topic: Topic): Promise<void> {
    this.#context.log.warn({ topic: topic.name, reason: this.#obstacle }, 'aborting a cutover')
    await this.#move(topic, HOLDING, { abortReason: this.#obstacle })
  }

  async #lift(topic: Topic, entry: Entry): Promise<void> {
    const { classic } = this.#services
    const { signal } = this.#context
    // What refuses the lift may have refused the fence as well, so the proof alone decides.
    const lifting = liftFence(classic, topic)
    await unlessAborted(lifting, deadline(LIFT_WAIT_MS, signal), 'Lifting').catch(() => undefined)
    await insist(deadline(LIFT_WAIT_MS, signal), async () =>
      proveFence(classic, await layoutOf(classic, topic), 'lifted'),
    )
    await this.#move(topic, MIRRORING, afterAbort(entry))
    await pause(BREATHER_MS, signal)
  }

  /** Trying again would not help, so held produces need not wait for the deadline. */
  async #stopTrying(topic: Topic, step: Step): Promise<void> {
    if (step === 'seal') await this.#abort(topic)
    if (step !== 'hold') return
    await this.#services.database.transaction(this.#noting(topic, { error: this.#obstacle }))
  }

  async #move(
    topic: Topic,
    route: Route & Pick<Topic, 'marks'>,
    changes: Partial<Entry>,
    also?: Within,
  ): Promise<void> {
    await this.#services.topics.reroute(topic, route, async (transaction) => {
      await this.#noting(topic, changes)(transaction)
      await also?.(transaction)
    })
  }

  #noting(topic: Topic, changes: Partial<Entry>): Within {
    return async (transaction) => {
      await this.#services.cluster.fence(transaction, this.#context.lease)
      await this.#services.journal.note(transaction, topic.id, changes)
    }
  }
}
