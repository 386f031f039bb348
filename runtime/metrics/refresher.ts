// Brings some metrics up to date for a scrape, which it can neither fail nor hold up for long.
import type { Logger } from 'pino'

export class Refresher {
  readonly #refresh: () => void | Promise<void>
  readonly #patienceMs: number
  readonly #log: Logger
  /** Stays until the refresh ends, so one that hangs is neither repeated nor waited for again. */
  #waiting: Promise<void> | undefined
  #lastFailure: string | undefined

  constructor(refresh: () => void | Promise<void>, patienceMs: number, log: Logger) {
    this.#refresh = refresh
    this.#patienceMs = patienceMs
    this.#log = log
  }

  run(): Promise<void> {
    this.#waiting ??= new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#patienceMs).unref()
      void this.#attempt().then(() => {
        clearTimeout(timer)
        this.#waiting = undefined
        resolve()
      })
    })
    return this.#waiting
  }

  async #attempt(): Promise<void> {
    try {
      await this.#refresh()
      this.#lastFailure = undefined
    } catch (error) {
      const isNew = String(error) !== this.#lastFailure
      if (isNew) this.#log.warn({ err: error }, 'Some metrics keep their last values')
      this.#lastFailure = String(error)
    }
  }
}
