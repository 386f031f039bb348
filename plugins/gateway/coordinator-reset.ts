// Decides when to withhold a client's coordinator once, so that it starts afresh.
//
// librdkafka copies its coordinator's address only when the broker's id changes, or after
// COORDINATOR_NOT_AVAILABLE. franz-go takes only the id, and reads Metadata for the address only if
// the id is new to it. A broker keeps its id when it moves to another worker, so either client would
// go on asking for its coordinator, and on dialling the worker that has gone.

/** Long enough for a client to give up on a frozen worker. */
const AFTERMATH_MS = 120_000

/** One for each connection. Which worker a client had is unknown, so any loss counts. */
export class CoordinatorReset {
  readonly #openedMs: number
  #hasAsked = false
  #resetMs = -Infinity

  constructor(openedMs: number) {
    this.#openedMs = openedMs
  }

  /** Call for each question. True at most once for each loss of a worker. */
  isDue(lostMs: number, nowMs: number): boolean {
    // A client that connects anew for each attempt must get through.
    const isNewcomer = !this.#hasAsked && this.#openedMs > lostMs
    this.#hasAsked = true
    if (isNewcomer || this.#resetMs >= lostMs || nowMs - lostMs > AFTERMATH_MS) return false
    this.#resetMs = nowMs
    return true
  }
}
