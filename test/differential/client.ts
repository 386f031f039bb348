// One run's connection to one target, and the names that things have there.
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { unlessAborted } from '../../runtime/waiting.ts'
import type { Api, Draft } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { Connection, Target } from './target.ts'

export const PATIENCE = { timeoutMs: 30_000, intervalMs: 10 }

/** These tell how far a coordinator has got, which no seed fixes. */
const NOT_YET: readonly unknown[] = [
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.CONCURRENT_TRANSACTIONS,
  // A Produce response's word for all of the above.
  ErrorCode.NOT_ENOUGH_REPLICAS,
]

function saysNotYet(answer: unknown): boolean {
  if (typeof answer !== 'object' || answer === null || Buffer.isBuffer(answer)) return false
  return Object.entries(answer).some(([field, value]) =>
    /errorCode$/i.test(field) ? NOT_YET.includes(value) : saysNotYet(value),
  )
}

/** Steps know a topic, a producer or a group by an alias, which is the same for both targets. */
export class Client {
  readonly target: Target
  readonly startedMs = BigInt(Date.now())
  readonly topicIds = new Map<string, string>()
  readonly producerIds = new Map<string, bigint>()
  readonly #prefix = `${randomUUID()}-`
  #connection: Connection | undefined

  constructor(target: Target) {
    this.target = target
  }

  /** A name that no other run uses. */
  name(alias: string): string {
    return this.#prefix + alias
  }

  /** For any version of a request: some go by the name, and some by the id. */
  topic(alias: string): { name: string; topic: string; topicId: string | undefined } {
    const name = this.name(alias)
    return { name, topic: name, topicId: this.topicIds.get(alias) }
  }

  /** The alias of a name or a topic id. Any other text stays. */
  aliasOf(text: string): string {
    const [alias] = [...this.topicIds].find(([, topicId]) => topicId === text) ?? []
    return alias ?? text.replaceAll(this.#prefix, '')
  }

  /** Asks again while a coordinator is busy, as every client does. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: NoInfer<Draft<Request>>,
  ): Promise<Response> {
    for (const deadlineMs = Date.now() + PATIENCE.timeoutMs; ; await sleep(PATIENCE.intervalMs)) {
      this.#connection ??= await this.target.connect()
      const answering = this.#connection.call(api, version, request)
      const limit = AbortSignal.timeout(PATIENCE.timeoutMs)
      try {
        const answer = await unlessAborted(answering, limit, api.name)
        if (!saysNotYet(answer) || Date.now() > deadlineMs) return answer
      } catch (error) {
        this.#connection = undefined
        throw error
      }
    }
  }
}
