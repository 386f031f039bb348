// Decides when to withhold a client's coordinator once, so that it starts afresh.
//
// librdkafka copies its coordinator's address only when the broker's id changes, or after
// COORDINATOR_NOT_AVAILABLE. franz-go takes only the id, and reads Metadata for the address only if
// the id is new to it. A broker keeps its id when it moves to another worker, so either client would
// go on asking for its coordinator, and on dialling the worker that has gone. For a transaction's
// coordinator, librdkafka copies the address from its last Metadata, which may still be the old one.

/** Long enough for a client to give up on a frozen worker. */
const AFTERMATH_MS = 120_000
/** Long enough for a client to get Metadata, ask again and connect. */
const REPEAT_MS = 3000

/** One for each connection. Which worker a client had is unknown, so any loss counts. */
export class CoordinatorReset {
  readonly #openedMs: number
  #hasAsked = false
  #resetMs = -Infinity
  #wasDue = false

  constructor(openedMs: number) {
    this.#openedMs = openedMs
  }

  /**
   * Call for each question. True once for each loss of a worker. With `mayRepeat`, true again now
   * and then for a client that keeps asking, but never twice in a row.
   */
  isDue(lostMs: number, nowMs: number, mayRepeat = false): boolean {
    // A client that connects anew for each attempt must get through.
    const isNewcomer = !this.#hasAsked && this.#openedMs > lostMs
    const isRepeat = mayRepeat && !this.#wasDue && nowMs - this.#resetMs > REPEAT_MS
    const isOwed = this.#resetMs < lostMs || isRepeat
    this.#hasAsked = true
    this.#wasDue = isOwed && !isNewcomer && nowMs - lostMs <= AFTERMATH_MS
    if (this.#wasDue) this.#resetMs = nowMs
    return this.#wasDue
  }
}
