// The worker's own connection to one broker: typed calls, at versions that both sides know.

import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import {
  type Api,
  ApiVersions,
  type ApiVersionsResponseApiVersion,
  type Draft,
  decodeResponse,
  encodeRequest,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode, errorName } from '../../schemas/kafka/error-codes.ts'
import type { SocketChannel } from './channel.ts'
import { logIn } from './sasl/login.ts'
import type { Mechanism } from './sasl/mechanisms.ts'
import type { CallOptions, KafkaClient } from './service.ts'

export interface ConnectionSettings {
  readonly clientId: string
  readonly requestTimeoutMs: number
}

const MAX_CORRELATION_ID = 0x7fffffff
const USED_SHARE_OF_LIFETIME = 0.8

export class Connection {
  readonly channel: SocketChannel
  readonly #settings: ConnectionSettings
  #offered = new Map<number, ApiVersionsResponseApiVersion>()
  #correlationId = 0
  #login: { readonly mechanism: Mechanism; readonly renewAtMs: number } | undefined
  #renewal: Promise<void> | undefined

  constructor(channel: SocketChannel, settings: ConnectionSettings) {
    this.channel = channel
    this.#settings = settings
  }

  /** Learns the broker's versions. Every broker answers version 0, which says all that is needed. */
  async negotiate(timeoutMs: number): Promise<void> {
    const { errorCode, apiKeys } = await this.#callAt(ApiVersions, 0, {}, timeoutMs)
    if (errorCode !== ErrorCode.NONE) {
      throw this.channel.fail(`ApiVersions was refused with ${errorName(errorCode)}`)
    }
    this.#offered = new Map(apiKeys.map((range) => [range.apiKey, range]))
  }

  /** Later calls renew the login before Kafka lets it lapse. A failure ends the connection. */
  async logIn(mechanism: Mechanism, timeoutMs: number): Promise<void> {
    const call: KafkaClient['call'] = (api, request, options) =>
      this.#callNow(api, request, { ...options, timeoutMs })
    try {
      const lifetimeMs = await logIn(call, mechanism)
      this.#login = {
        mechanism,
        renewAtMs: performance.now() + lifetimeMs * USED_SHARE_OF_LIFETIME,
      }
    } catch (error) {
      this.channel.fail(messageOf(error).replace(/\.$/, ''))
      throw error
    }
  }

  async call<Request, Response>(
    api: Api<Request, Response>,
    request: Draft<Request>,
    options: CallOptions = {},
  ): Promise<Response> {
    if (this.#login !== undefined && performance.now() >= this.#login.renewAtMs) {
      this.#renewal ??= this.#renew(this.#login.mechanism)
    }
    // Nothing else may be sent in the middle of a login.
    if (this.#renewal !== undefined) await this.#renewal
    return this.#callNow(api, request, options)
  }

  /** If it fails, the calls that waited get the reason from the closed channel. */
  async #renew(mechanism: Mechanism): Promise<void> {
    await this.logIn(mechanism, this.#settings.requestTimeoutMs).catch(() => undefined)
    this.#renewal = undefined
  }

  #callNow<Request, Response>(
    api: Api<Request, Response>,
    request: Draft<Request>,
    options: CallOptions,
  ): Promise<Response> {
    const version = chooseVersion(api, this.#offered.get(api.key), options)
    return this.#callAt(api, version, request, options.timeoutMs ?? this.#settings.requestTimeoutMs)
  }

  async #callAt<Request, Response>(
    api: Api<Request, Response>,
    apiVersion: number,
    request: Draft<Request>,
    timeoutMs: number,
  ): Promise<Response> {
    this.#correlationId = (this.#correlationId + 1) % MAX_CORRELATION_ID
    const correlationId = this.#correlationId
    const { clientId } = this.#settings
    const chunks = encodeRequest(api, { apiVersion, correlationId, clientId }, request)
    // Answers come in order, so one that is overdue holds up the rest: the connection must go.
    const timer = setTimeout(
      () => this.channel.fail(`${api.name} got no answer in ${timeoutMs} ms`),
      timeoutMs,
    )
    const frame = await this.channel.exchangePrefixed(chunks).finally(() => clearTimeout(timer))
    try {
      const { header, body } = decodeResponse(api, apiVersion, frame)
      if (header.correlationId !== correlationId) throw new Error('It answers another request.')
      return body
    } catch (error) {
      throw this.channel.fail(`its answer to ${api.name} is unusable (${messageOf(error)})`)
    }
  }
}

function chooseVersion(
  api: Api,
  offered: Pick<Api, 'minVersion' | 'maxVersion'> | undefined,
  wanted: CallOptions,
): number {
  const least = Math.max(api.minVersion, wanted.minVersion ?? 0)
  const greatest = Math.min(api.maxVersion, wanted.maxVersion ?? api.maxVersion)
  if (offered) {
    const version = Math.min(greatest, offered.maxVersion)
    if (version >= Math.max(least, offered.minVersion)) return version
  }
  const offer = offered ? `${offered.minVersion} to ${offered.maxVersion}` : 'none'
  throw new IcebridgeError(
    'invalid',
    `Icebridge needs ${api.name} version ${least} to ${greatest}, and this Kafka offers ${offer}. Use Kafka 3.x or 4.x.`,
  )
}
