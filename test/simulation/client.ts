// A connection that outlives crashes, and repeats a request wherever Kafka's clients would.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Api, Draft } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { Wire } from '../interop/gateway/wire.ts'
import type { Machine } from './machine.ts'

const PATIENCE_MS = 60_000
const RETRY_MS = 20
const RETRIABLE: readonly number[] = [
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.CONCURRENT_TRANSACTIONS,
  ErrorCode.KAFKA_STORAGE_ERROR,
  ErrorCode.LEADER_NOT_AVAILABLE,
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.NOT_ENOUGH_REPLICAS,
  ErrorCode.NOT_LEADER_OR_FOLLOWER,
  ErrorCode.REQUEST_TIMED_OUT,
  ErrorCode.UNSTABLE_OFFSET_COMMIT,
]

/** An error that would reach an application. */
export class Refusal extends Error {
  readonly code: number

  constructor(apiName: string, code: number) {
    const [name] = Object.entries(ErrorCode).find(([, value]) => value === code) ?? [code]
    super(`${apiName} was answered with ${name}`)
    this.code = code
  }
}

export function errorCodesIn(answer: unknown): number[] {
  if (typeof answer !== 'object' || answer === null || Buffer.isBuffer(answer)) return []
  return Object.entries(answer).flatMap(([field, value]) =>
    /errorCode$/i.test(field) && value !== 0 ? [value] : errorCodesIn(value),
  )
}

export class Client {
  readonly #machine: Machine
  #wire: Promise<Wire> | undefined

  constructor(machine: Machine) {
    this.#machine = machine
  }

  /** Nothing if the connection broke. Requests leave in the order of the calls. */
  async callOnce<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: NoInfer<Draft<Request>>,
  ): Promise<Response | undefined> {
    this.#wire ??= this.#machine.connect()
    const wire = await this.#wire
    try {
      return await wire.call(api, version, request)
    } catch (error) {
      if (!wire.socket.destroyed) throw error
      this.#wire = undefined
      return undefined
    }
  }

  /** The first answer that holds no error. */
  async call<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: NoInfer<Draft<Request>>,
  ): Promise<Response> {
    for (const deadlineMs = Date.now() + PATIENCE_MS; ; await sleep(RETRY_MS)) {
      const answer = await this.callOnce(api, version, request)
      const codes = answer ? errorCodesIn(answer) : [ErrorCode.REQUEST_TIMED_OUT]
      if (answer && codes.length === 0) return answer
      const fatal = codes.find((code) => !RETRIABLE.includes(code) || Date.now() > deadlineMs)
      if (fatal !== undefined) throw new Refusal(api.name, fatal)
    }
  }
}
