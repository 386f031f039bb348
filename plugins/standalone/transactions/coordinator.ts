// Runs a request's step, and sees a decided transaction through to its markers before answering.
import { deadline, pause, unlessAborted } from '../../../runtime/waiting.ts'
import { isKind } from '../../../schemas/errors.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Needs } from '../broker/needs.ts'
import { Courier } from './courier.ts'
import { isDecided, type Outcome, type Step, type Transactor } from './state.ts'
import { complete } from './steps.ts'
import { type PendingOffsets, Store } from './store.ts'
import { isStorableId } from './tables.ts'

/** How long a request waits for markers before its client is told to ask again. */
const PATIENCE_MS = 5000
const RETRY_MS = 50
const WAITS_FOR_MARKERS: readonly number[] = [ErrorCode.NONE, ErrorCode.CONCURRENT_TRANSACTIONS]

type Services = Pick<Needs, 'scope' | 'database' | 'offsets' | 'topics' | 'log'>

export class Coordinator {
  readonly store: Store
  readonly courier: Courier
  readonly #needs: Services
  /** By producer id and decision. */
  readonly #finishing = new Map<string, Promise<void>>()

  constructor(needs: Services, groups: PendingOffsets) {
    this.#needs = needs
    this.store = new Store(needs, groups)
    this.courier = new Courier(needs)
  }

  /**
   * An end is acknowledged only once its markers are in the object store, where a restored database
   * finds them. The producer's next transaction would have had to wait for them anyway.
   * A step that found the id busy is not run again: its client may have asked elsewhere since, and
   * a second InitProducerId would then fence the very producer that sent it.
   */
  async ask(id: string, step: Step): Promise<Outcome> {
    if (!isStorableId(id)) return { errorCode: ErrorCode.INVALID_REQUEST }
    try {
      const { state, ...outcome } = await this.store.change(id, step)
      if (!state || !isDecided(state) || !WAITS_FOR_MARKERS.includes(outcome.errorCode)) {
        return outcome
      }
      const isFinished = await this.#finishInTime(id, state)
      return isFinished ? outcome : { errorCode: ErrorCode.CONCURRENT_TRANSACTIONS }
    } catch (error) {
      return { errorCode: this.failed(error) }
    }
  }

  /** Any number of workers may do this for one decision, at any later time. */
  finish(id: string, decided: Transactor): Promise<void> {
    const key = `${decided.producerId}/${decided.decisions}`
    const finishing =
      this.#finishing.get(key) ??
      this.#finish(id, decided).finally(() => this.#finishing.delete(key))
    this.#finishing.set(key, finishing)
    return finishing
  }

  /** Logs the failure, and returns a code after which every client asks again. */
  failed(error: unknown): number {
    const level = isKind(error, 'unavailable') ? 'debug' : 'warn'
    this.#needs.scope.log[level]({ err: error }, 'A transaction has to wait')
    return ErrorCode.COORDINATOR_LOAD_IN_PROGRESS
  }

  async #finish(id: string, decided: Transactor): Promise<void> {
    try {
      await this.courier.deliver(id)
    } catch (error) {
      // The log refuses a marker for a topic that has changed since this worker last looked.
      await this.#needs.topics.refresh()
      throw error
    }
    await this.store.change(id, complete(decided))
  }

  async #finishInTime(id: string, decided: Transactor): Promise<boolean> {
    const patience = deadline(PATIENCE_MS, this.#needs.scope.signal)
    for (let pauseMs = RETRY_MS; !patience.aborted; pauseMs *= 2) {
      try {
        await unlessAborted(this.finish(id, decided), patience, 'Storing markers')
        return true
      } catch (error) {
        this.failed(error)
        await pause(pauseMs, patience)
      }
    }
    return false
  }
}
