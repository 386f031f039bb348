// Takes a detach from stage to stage. Every worker watches, and takes over from one that has died.
import type { Scope } from '../../runtime/plugin.ts'
import { Bell, deadline, repeat, unlessAborted } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind, messageOf } from '../../schemas/errors.ts'
import { hasStoredAllMarkers } from '../transactions/service.ts'
import { some } from './findings.ts'
import { importKafka } from './import.ts'
import { unfinishedAt } from './kafka-producers.ts'
import { fromEveryBroker, type Needs } from './needs.ts'
import { describeFindings } from './report.ts'
import { ACKNOWLEDGEMENT_CHANNEL, STATE_CHANNEL, type Stage, type State } from './store.ts'
import { standingBlockers } from './survey.ts'

const IDLE_POLL_MS = 1000
const BUSY_POLL_MS = 25
/** The driver gives up first, since it knows why. */
const OTHERS_GRACE_MS = 2000
const RETRY = 'Run "icebridge detach" again.'

export class Driver {
  readonly #scope: Scope
  readonly #needs: Needs
  readonly #changed = new Bell()
  #obstacle = 'The worker that led it has stopped.'

  constructor(scope: Scope, needs: Needs) {
    this.#scope = scope
    this.#needs = needs
  }

  start(): void {
    for (const channel of [STATE_CHANNEL, ACKNOWLEDGEMENT_CHANNEL]) {
      this.#scope.defer(this.#needs.database.listen(channel, () => this.#changed.ring()))
    }
    repeat(this.#scope, 'detaching', IDLE_POLL_MS, () => this.#drive(), this.#changed)
  }

  /** Does nothing if a detach is under way. */
  async begin(timeoutMs: number): Promise<void> {
    const state = await this.#needs.store.read()
    if (state.stage !== 'attached') return
    await this.#move({ ...state, deadlineMs: state.nowMs + timeoutMs }, 'holding').catch(
      (error) => {
        if (!isKind(error, 'fenced')) throw error
      },
    )
  }

  async #drive(): Promise<void> {
    const { signal } = this.#scope
    while (!signal.aborted) {
      const since = this.#changed.rings
      const state = await this.#needs.store.read()
      if (state.stage === 'attached' || state.stage === 'detached') return
      await this.#step(state).catch(async (error: unknown) => {
        if (isKind(error, 'fenced') || signal.aborted) return
        if (isKind(error, 'unavailable')) this.#obstacle = messageOf(error)
        else await this.#giveUp(state, messageOf(error))
      })
      await this.#changed.wait(BUSY_POLL_MS, signal, since)
    }
  }

  async #step(state: State): Promise<void> {
    const { cluster } = this.#needs
    const isMine = state.driver === cluster.self.id
    const leftMs = (state.deadlineMs ?? 0) - state.nowMs
    if (leftMs <= (isMine ? 0 : -OTHERS_GRACE_MS)) {
      return this.#giveUp(state, `The time ran out. ${this.#obstacle} ${RETRY}`)
    }
    if (isMine) {
      const work = state.stage === 'holding' ? this.#close(state) : this.#import(state)
      const overdue = deadline(leftMs, this.#scope.signal)
      return unlessAborted(work, overdue, 'The detach').catch((error: unknown) => {
        // What it was last waiting for says more than that it was cut short.
        if (!overdue.aborted) throw error
      })
    }
    const isLed = (await cluster.members()).some(({ id }) => id === state.driver)
    if (!isLed && leftMs > 0) await this.#move(state, state.stage)
  }

  async #close(state: State): Promise<void> {
    await this.#expectAcknowledged(state)
    const open = await fromEveryBroker(this.#needs, unfinishedAt)
    if (open.length > 0) throw stillOpen(open.map(({ transactionalId }) => transactionalId))
    await this.#expectMarkers()
    await this.#move(state, 'closed')
  }

  async #import(state: State): Promise<void> {
    await this.#expectAcknowledged(state)
    this.#obstacle = 'Kafka or the database was slow to answer.'
    // A transaction that slipped through cannot end while its EndTxn is held.
    const open = await fromEveryBroker(this.#needs, unfinishedAt)
    if (open.length > 0) return this.#move(state, 'holding')
    const [blockers] = await Promise.all([standingBlockers(this.#needs), this.#expectMarkers()])
    if (blockers.length > 0) throw new IcebridgeError('conflict', `\n${describeFindings(blockers)}`)
    await importKafka(this.#needs, state)
    this.#needs.database.notify(STATE_CHANNEL)
  }

  /** A worker that joins after this reads the stage before it relays anything. */
  async #expectAcknowledged({ revision }: State): Promise<void> {
    const members = await this.#needs.cluster.members()
    const stated = await this.#needs.store.acknowledgements()
    const late = members.find(({ id }) => stated.get(id)?.revision !== revision)
    if (late) throw waitingFor(`Worker ${late.id} has not stopped relaying to Kafka.`)
  }

  async #expectMarkers(): Promise<void> {
    const { topics, log } = this.#needs
    await topics.refresh()
    if (!(await hasStoredAllMarkers(this.#needs))) {
      throw waitingFor('The log lacks transaction markers: see the alarms in "icebridge status".')
    }
    for (const { id, name, deleted, marks } of topics.all()) {
      if (deleted || !marks?.transactional) continue
      if ((await log.bounds(id)).some(({ firstOpen }) => firstOpen !== undefined)) {
        throw waitingFor(`${name} has an open transaction that Kafka does not list.`)
      }
    }
  }

  #move(state: State, stage: Stage): Promise<void> {
    const { store, cluster } = this.#needs
    const { deadlineMs = 0 } = state
    return store.advance(state, { stage, driver: cluster.self.id, deadlineMs })
  }

  async #giveUp(state: State, error: string): Promise<void> {
    await this.#needs.store.advance(state, { stage: 'attached', error })
    this.#scope.log.warn(`The detach was given up, and Kafka goes on. ${error}`)
  }
}

function waitingFor(obstacle: string): IcebridgeError {
  return new IcebridgeError('unavailable', obstacle)
}

function stillOpen(transactionalIds: readonly string[]): IcebridgeError {
  return waitingFor(
    `These have a transaction open: ${some(transactionalIds)}. Let them finish, or raise detach.timeout.ms.`,
  )
}
