// Stands between one life of a worker and its store and database, and makes them fail.
import { setTimeout as sleep } from 'node:timers/promises'
import type { ObjectStore } from '../../plugins/storage/service.ts'
import type { Backend, Session } from '../../runtime/sql/driver.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { Dice } from '../support/dice.ts'

const MISHAPS = ['refused', 'stalled', 'reply lost'] as const
const CRASHES = ['crash before', 'crash after'] as const
type Fault = (typeof MISHAPS)[number] | (typeof CRASHES)[number]

/** One in so many operations of each kind meets a fault. */
const ODDS = { put: 10, get: 15, list: 10, delete: 5, query: 300, commit: 30 }
const CRASH_ODDS = 12
const MAX_STALL_MS = 150

export interface Weather {
  readonly dice: Dice
  readonly counts: Record<string, number>
  /** A planted fault: the database reports success for these statements, and runs none. */
  readonly ignoredSql: RegExp | undefined
  isStormy: boolean
  /** A boot is most of what a run costs. */
  crashesLeft: number
}

export class Faults {
  /** After a crash, nothing more reaches the store or the database. */
  hasCrashed = false
  hasBooted = false
  readonly #weather: Weather
  readonly #onCrash: () => void

  constructor(weather: Weather, onCrash: () => void) {
    this.#weather = weather
    this.#onCrash = onCrash
  }

  crash(): void {
    if (this.hasCrashed) return
    this.hasCrashed = true
    this.#onCrash()
  }

  store(store: ObjectStore): ObjectStore {
    const beforeList = () => this.#attempt('list', async () => undefined)
    return {
      put: (key, chunks) => this.#attempt('put', () => store.put(key, chunks)),
      get: (key, range) => this.#attempt('get', () => store.get(key, range)),
      delete: (keys) => this.#attempt('delete', () => store.delete(keys)),
      async *list(prefix) {
        await beforeList()
        yield* store.list(prefix)
      },
      url: (key) => store.url(key),
      keyOf: (url) => store.keyOf(url),
    }
  }

  database(backend: Backend): Backend {
    return { ...backend, connect: async () => this.#session(await backend.connect()) }
  }

  #session(session: Session): Session {
    return {
      query: async (text, parameters) =>
        this.#weather.ignoredSql?.test(text)
          ? { rows: [] }
          : this.#attempt('query', () => session.query(text, parameters)),
      commit: () => this.#attempt('commit', () => session.commit()),
      begin: () => session.begin(),
      rollback: () => session.rollback(),
      release: () => session.release(),
    }
  }

  async #attempt<T>(kind: keyof typeof ODDS, work: () => Promise<T>): Promise<T> {
    const fault = this.#choose(kind)
    if (fault === 'stalled') await sleep(this.#weather.dice.below(MAX_STALL_MS))
    if (fault === 'crash before') this.crash()
    if (fault === 'refused' || this.hasCrashed) throw failure(kind)
    const result = await work()
    if (fault === 'crash after') this.crash()
    if (fault === 'reply lost' || this.hasCrashed) throw failure(kind)
    return result
  }

  #choose(kind: keyof typeof ODDS): Fault | undefined {
    const { dice, counts, isStormy } = this.#weather
    if (!isStormy || !this.hasBooted || this.hasCrashed || !dice.oneIn(ODDS[kind])) return undefined
    const isCrash = dice.oneIn(CRASH_ODDS) && this.#weather.crashesLeft-- > 0
    const fault = dice.pick<Fault>(isCrash ? CRASHES : MISHAPS)
    counts[fault] = (counts[fault] ?? 0) + 1
    return fault
  }
}

function failure(kind: string): IcebridgeError {
  return new IcebridgeError('unavailable', `The simulation failed this ${kind}.`)
}
