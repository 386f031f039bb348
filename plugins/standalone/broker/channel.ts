// A connection to the broker in this process. As Kafka does, it takes one request at a time.
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Channel } from '../../gateway/service.ts'
import { ANONYMOUS, type Client } from './handler.ts'

/** Their bytes are bounded by the gateway, which holds the same frames. */
export const MAX_QUEUED_REQUESTS = 1024

/** Both frames are without a size prefix. Throwing closes the connection. */
export type Dispatch = (frame: Buffer, client: Client) => Promise<Buffer>

interface Exchange {
  readonly frame: readonly Buffer[]
  resolve(response: Buffer): void
  reject(error: unknown): void
}

export class LocalChannel implements Channel {
  readonly closed: Promise<void>
  readonly #dispatch: Dispatch
  readonly #client: Client
  readonly #ending = new AbortController()
  /** The first is under way. */
  readonly #queue: Exchange[] = []
  #isLastAnswer = false

  constructor(dispatch: Dispatch, brokerId: number | undefined, host: string) {
    const { signal } = this.#ending
    this.closed = new Promise((resolve) => signal.addEventListener('abort', () => resolve()))
    this.#dispatch = dispatch
    const close = (): void => {
      this.#isLastAnswer = true
      if (this.#queue.length === 0) this.close()
    }
    this.#client = { principal: ANONYMOUS, host, brokerId, signal, close }
  }

  exchange(frame: readonly Buffer[]): Promise<Buffer> {
    if (this.#queue.length >= MAX_QUEUED_REQUESTS) {
      this.#end(new IcebridgeError('invalid', `${MAX_QUEUED_REQUESTS} requests are unanswered.`))
    }
    const { signal } = this.#ending
    if (signal.aborted) return Promise.reject(signal.reason)
    return new Promise((resolve, reject) => {
      if (this.#queue.push({ frame, resolve, reject }) === 1) void this.#serve()
    })
  }

  /** Only a Produce gets no answer, and one that comes here has failed: Kafka then hangs up. */
  send(): void {
    this.#client.close()
  }

  close(): void {
    this.#end(new IcebridgeError('unavailable', 'The connection to the broker has ended.'))
  }

  async #serve(): Promise<void> {
    try {
      for (let next = this.#queue[0]; next !== undefined; next = this.#queue[0]) {
        next.resolve(await this.#dispatch(Buffer.concat(next.frame), this.#client))
        this.#queue.shift()
        if (this.#isLastAnswer) this.close()
      }
    } catch (error) {
      this.#end(error)
    }
  }

  #end(reason: unknown): void {
    for (const exchange of this.#queue.splice(0)) exchange.reject(reason)
    this.#ending.abort(reason)
  }
}
