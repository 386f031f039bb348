// Gives the batches behind one that a former or future leader has refused the same refusal.
//
// If the partition has moved meanwhile, to the log or to that very broker, they would be told
// OUT_OF_ORDER_SEQUENCE_NUMBER. librdkafka then takes a new epoch, under which it stores a second
// time whatever a leader has kept but not acknowledged as it stepped down.
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Outcome } from './outcomes.ts'

/** An idempotent producer has five batches of a partition in flight at most. */
const MAX_FOLLOWERS = 4
const MAX_PARTITIONS = 10_000

/** One connection's. */
export class Followers {
  readonly #expected = new Map<string, number>()

  /** Call in the order of the requests. It may change the outcome. */
  review(topic: string, outcome: Outcome): void {
    const isRefused = outcome.errorCode === ErrorCode.NOT_LEADER_OR_FOLLOWER
    if (!isRefused && this.#expected.size === 0) return
    const name = `${topic}/${outcome.index}`
    const expected = this.#expected.get(name) ?? 0
    if (isRefused) {
      if (this.#expected.size >= MAX_PARTITIONS) this.#expected.clear()
      this.#expected.set(name, MAX_FOLLOWERS)
    } else if (expected > 0 && outcome.errorCode === ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER) {
      this.#expected.set(name, expected - 1)
      outcome.errorCode = ErrorCode.NOT_LEADER_OR_FOLLOWER
      outcome.errorMessage = 'An earlier batch of this producer was refused. Send both again.'
    } else if (outcome.errorCode === ErrorCode.NONE) this.#expected.delete(name)
  }
}
