// Lets a few statements run at once, and a bounded number wait in order.
import { IcebridgeError } from '../../../schemas/errors.ts'

export class Turns {
  readonly #waiting = new Set<() => void>()
  readonly #mostWaiting: number
  #free: number

  constructor(atOnce: number, mostWaiting: number) {
    this.#free = atOnce
    this.#mostWaiting = mostWaiting
  }

  /** Whoever gets a turn must `release` it. */
  async take(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted()
    if (this.#free > 0) {
      this.#free--
      return
    }
    if (this.#waiting.size >= this.#mostWaiting) {
      throw new IcebridgeError(
        'unavailable',
        'Too many statements are waiting. Try again later, or raise sql.statements.max or sql.statements.queued.max.',
      )
    }
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(admit)
        reject(signal.reason)
      }
      const admit = (): void => {
        this.#waiting.delete(admit)
        signal.removeEventListener('abort', leave)
        resolve()
      }
      this.#waiting.add(admit)
      signal.addEventListener('abort', leave, { once: true })
    })
  }

  release(): void {
    const [admit] = this.#waiting
    if (admit) admit()
    else this.#free++
  }
}
