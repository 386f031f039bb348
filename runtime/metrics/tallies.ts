// What this worker has used since somebody last took the count, by topic. Costs are made of these.

export const STORE_OPERATIONS = ['put', 'get', 'list', 'delete'] as const
export type StoreOperation = (typeof STORE_OPERATIONS)[number]

/** The key of what belongs to no one topic, such as a WAL object or the journal. */
export const SHARED = ''
const MAX_KEYS = 50_000

export class Tally {
  #amounts = new Map<string, number>()

  /** Beyond 50,000 keys, a new one counts as `SHARED`. */
  add(key: string, amount: number): void {
    const kept = this.#amounts.size < MAX_KEYS || this.#amounts.has(key) ? key : SHARED
    this.#amounts.set(kept, (this.#amounts.get(kept) ?? 0) + amount)
  }

  /** Starts again from nothing, so a tally can have only one reader. */
  take(): Map<string, number> {
    const amounts = this.#amounts
    this.#amounts = new Map()
    return amounts
  }
}

export class Tallies {
  /** Kafka clients connected now. Only a gateway sets it. */
  openConnections: (() => number) | undefined
  /** By topic name: what clients wrote through the gateway, on either path. */
  readonly producedBytes = new Tally()
  /** By topic name: what clients read through the gateway, on either path. */
  readonly fetchedBytes = new Tally()
  /** By topic id: what went into WAL objects, from producers, connectors, SQL and the mirror. */
  readonly loggedBytes = new Tally()
  /** By topic id where the object's key names one, and otherwise `SHARED`. */
  readonly requests: Readonly<Record<StoreOperation, Tally>> = {
    put: new Tally(),
    get: new Tally(),
    list: new Tally(),
    delete: new Tally(),
  }
}
