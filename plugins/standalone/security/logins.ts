// Takes each connection through SaslHandshake and SaslAuthenticate, and knows who is logged in.
import type { Logger } from 'pino'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { ApiVersions, SaslAuthenticate, SaslHandshake } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type Client, type Handler, handler } from '../broker/handler.ts'
import { DONE, refusal } from '../broker/refusal.ts'
import { type Directory, firstStep, type Step } from './mechanisms.ts'
import type { Mechanism } from './settings.ts'

export interface LoginPolicy {
  readonly needsLogin: boolean
  readonly mechanisms: readonly Mechanism[]
  /** 0 is for ever. */
  readonly lifetimeMs: number
}

const BEFORE_LOGIN = [ApiVersions.key, SaslHandshake.key, SaslAuthenticate.key]
const REFUSED = 'Authentication failed: Invalid username or password'

export class Logins {
  readonly #policy: LoginPolicy
  readonly #directory: Directory
  readonly #log: Logger
  readonly #nextSteps = new WeakMap<Client, Step>()
  /** Has every client that has ever logged in. */
  readonly #validUntilMs = new WeakMap<Client, number>()

  constructor(policy: LoginPolicy, directory: Directory, log: Logger) {
    this.#policy = policy
    this.#directory = directory
    this.#log = log
  }

  admits(client: Client, apiKey: number, nowMs = performance.now()): boolean {
    if (!this.#policy.needsLogin || BEFORE_LOGIN.includes(apiKey)) return true
    return nowMs < (this.#validUntilMs.get(client) ?? 0)
  }

  handlers(): Handler[] {
    const { needsLogin, mechanisms, lifetimeMs } = this.#policy
    const handshake = handler(SaslHandshake, { min: 0, max: 1 }, async (call) => {
      const { client, header, body } = call
      if (!needsLogin) return { errorCode: ErrorCode.ILLEGAL_SASL_STATE }
      const mechanism = mechanisms.find((name) => name === body.mechanism)
      if (mechanism === undefined || this.#nextSteps.has(client)) {
        client.close()
        const code = mechanism ? 'ILLEGAL_SASL_STATE' : 'UNSUPPORTED_SASL_MECHANISM'
        return { errorCode: ErrorCode[code], mechanisms: [...mechanisms] }
      }
      if (this.#validUntilMs.has(client)) this.#validUntilMs.set(client, 0)
      this.#nextSteps.set(client, firstStep(mechanism, this.#directory, client.signal))
      if (header.apiVersion === 0) client.onBareToken = (token) => this.#answerBare(client, token)
      return { mechanisms: [...mechanisms] }
    })

    const authenticate = handler(SaslAuthenticate, { min: 0, max: 2 }, async ({ client, body }) => {
      if (!this.#nextSteps.has(client)) {
        if (needsLogin) client.close()
        return refusal('ILLEGAL_SASL_STATE', 'No SaslHandshake has been accepted.')
      }
      const authBytes = await this.#answer(client, body.authBytes)
      if (authBytes === undefined) {
        client.close()
        return refusal('SASL_AUTHENTICATION_FAILED', REFUSED)
      }
      const sessionLifetimeMs = BigInt(this.#nextSteps.has(client) ? 0 : lifetimeMs)
      return { ...DONE, authBytes, sessionLifetimeMs }
    })
    return [handshake, authenticate]
  }

  /** A bare token has no room for an error, so a refusal only closes the connection. */
  async #answerBare(client: Client, token: Buffer): Promise<Buffer> {
    const reply = await this.#answer(client, token)
    if (reply === undefined) throw new IcebridgeError('invalid', `${REFUSED}.`)
    if (!this.#nextSteps.has(client)) client.onBareToken = undefined
    return reply
  }

  async #answer(client: Client, token: Buffer): Promise<Buffer | undefined> {
    const turn = await this.#nextSteps.get(client)?.(token.toString())
    this.#nextSteps.delete(client)
    if (turn !== undefined && 'next' in turn) {
      this.#nextSteps.set(client, turn.next)
    } else if (turn === undefined || !this.#logIn(client, `User:${turn.user}`)) {
      // Without the name, since people type passwords in its place.
      this.#log.info({ address: client.host }, 'A login was refused')
      return undefined
    }
    return Buffer.from(turn.reply)
  }

  /** The gateway remembers a connection's rights, so a connection cannot change its user. */
  #logIn(client: Client, principal: string): boolean {
    if (this.#validUntilMs.has(client) && client.principal !== principal) return false
    client.principal = principal
    const lifetimeMs = this.#policy.lifetimeMs || Number.POSITIVE_INFINITY
    this.#validUntilMs.set(client, performance.now() + lifetimeMs)
    return true
  }
}
