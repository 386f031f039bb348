// Lets this worker's changes through to Kafka as far as the stage of the detach allows.
import type { Cluster } from '../../runtime/services.ts'
import { Bell, deadline, unlessAborted } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { TransactionRef } from '../gateway/service.ts'
import type { Change } from './requests.ts'
import type { State } from './store.ts'

const RECHECK_MS = 1000
const DATABASE_PATIENCE_MS = 1000
/** How long a worker that is out of touch relies on what it last found out. */
const VERDICT_MS = 3000

export interface Surroundings {
  readonly cluster: Pick<Cluster, 'liveUntilMs' | 'generation'>
  readonly signal: AbortSignal
  read(): Promise<State>
  isUnderWay(transaction: TransactionRef): Promise<boolean>
  /** Whether Kafka has a topic that, as far as this worker knows, rules a detach out. */
  isKafkaNeeded(): Promise<boolean>
}

export class Valve {
  /** Rings at a new stage, and when the last change under way in a closed valve is answered. */
  readonly moved = new Bell()
  readonly #around: Surroundings
  #state: State
  #readInGeneration = -1
  #unanswered = 0
  #isHolding = true
  #verdict: { readonly untilMs: number; readonly mayRelay: Promise<boolean> } | undefined

  constructor(around: Surroundings, state: State) {
    this.#around = around
    this.#state = state
  }

  get state(): State {
    return this.#state
  }

  /** Whether this worker does all that the stage asks of it. */
  get complies(): boolean {
    return this.#state.stage !== 'closed' || this.#unanswered === 0
  }

  async refresh(): Promise<void> {
    const generation = this.#around.cluster.generation()
    const state = await this.#around.read()
    const isNew = state.revision > this.#state.revision
    if (state.revision >= this.#state.revision) this.#state = state
    this.#readInGeneration = Math.max(this.#readInGeneration, generation)
    if (isNew) this.moved.ring()
  }

  /** Whether the change may be sent in this very tick. */
  admits(change: Change): boolean {
    const { stage } = this.#state
    if (!change.isProduce && !this.#isInTouch()) return false
    return stage === 'attached' || (stage === 'holding' && change.transaction === undefined)
  }

  /** Calls `send` when the change is due. Throws `unavailable` if it never will be. */
  async whenDue(change: Change, signal: AbortSignal, send: () => void): Promise<void> {
    while (!this.admits(change)) {
      const since = this.moved.rings
      if (!change.isProduce && !this.#isInTouch() && !(await this.#mayRelayAlone())) throw cutOff()
      const { stage, revision } = this.#state
      if (stage === 'attached') break
      if (signal.aborted || !this.#isHolding) throw cutOff()
      const mayGoOn = stage === 'holding' && (await this.#continuesTransaction(change))
      if (mayGoOn && revision === this.#state.revision) break
      await this.moved.wait(RECHECK_MS, signal, since)
    }
    send()
  }

  /**
   * Refuses what it holds, for a gateway that is about to stop. Any sooner, clients would use up
   * their retries.
   */
  stopHolding(): void {
    this.#isHolding = false
    this.moved.ring()
  }

  /** Call in the tick in which a change is sent. The detach waits for its answer. */
  async track<T>(change: Change, answer: Promise<T>): Promise<T> {
    const generation = this.#around.cluster.generation()
    this.#unanswered++
    try {
      const value = await answer
      // The import did not wait for a worker that froze meanwhile, so its client must not hear.
      const wasAway = !this.#isInTouch() || generation !== this.#around.cluster.generation()
      if (change.isProduce || !wasAway) return value
      if ((await this.#mayRelayAlone()) && this.#isOpen()) return value
      throw cutOff()
    } finally {
      this.#unanswered--
      if (this.#unanswered === 0 && !this.#isOpen()) this.moved.ring()
    }
  }

  #isOpen(): boolean {
    return this.#state.stage === 'attached' || this.#state.stage === 'holding'
  }

  /** While this holds, no import begins without this worker's acknowledgement. */
  #isInTouch(): boolean {
    const { cluster } = this.#around
    const isLive = performance.now() < cluster.liveUntilMs()
    return isLive && cluster.generation() === this.#readInGeneration
  }

  async #continuesTransaction(change: Change): Promise<boolean> {
    const transaction = change.transaction?.()
    // One that slips through does no harm: the closed stage looks again.
    return transaction === undefined || this.#around.isUnderWay(transaction).catch(() => true)
  }

  /** Classic topics must go on through an outage of the database, and they rule a detach out. */
  async #mayRelayAlone(): Promise<boolean> {
    const { signal, isKafkaNeeded } = this.#around
    if (this.#verdict && performance.now() < this.#verdict.untilMs) return this.#verdict.mayRelay
    const reading = unlessAborted(this.refresh(), deadline(DATABASE_PATIENCE_MS, signal), 'Reading')
    const hasRead = await reading.then(
      () => true,
      () => false,
    )
    if (hasRead) return true
    const mayRelay = isKafkaNeeded().catch(() => false)
    this.#verdict = { untilMs: performance.now() + VERDICT_MS, mayRelay }
    return mayRelay
  }
}

function cutOff(): IcebridgeError {
  const message = 'This worker is leaving Kafka, or cannot tell whether the others have left it.'
  return new IcebridgeError('unavailable', message)
}
