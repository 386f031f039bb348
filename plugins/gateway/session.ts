// One client's state, and its own connection to its broker.
import type { Socket } from 'node:net'
import {
  type Api,
  type Draft,
  decodeResponse,
  encodeRequest,
  type RequestHeader,
} from '../../schemas/kafka/codec.ts'
import { sizePrefix } from '../../schemas/kafka/frames.ts'
import { Login } from './login.ts'
import { type Ask, type Right, Rights, type RightsPolicy } from './rights.ts'
import type { Channel } from './service.ts'

const PREFIX_BYTES = 4

type Ends = Pick<Socket, 'localAddress' | 'localPort' | 'remoteAddress'>

export function hostOf(socket: Partial<Ends>): string {
  return socket.remoteAddress?.replace(/^::ffff:/, '') ?? ''
}

export class Session {
  /** The address that the client connected to. */
  readonly localHost: string
  readonly localPort: number
  readonly remoteHost: string
  readonly openedMs = performance.now()
  readonly login: Login
  /** The client's library, as its ApiVersions request named it. */
  softwareName = ''
  readonly #channel: Channel
  readonly #rights: Rights
  readonly #ending = new AbortController()
  readonly #retiring = new AbortController()

  constructor(channel: Channel, socket: Partial<Ends>, policy: RightsPolicy) {
    this.login = new Login(policy.needsLogin)
    this.#rights = new Rights(policy)
    this.#channel = channel
    this.localHost = socket.localAddress ?? ''
    this.localPort = socket.localPort ?? 0
    this.remoteHost = hostOf(socket)
  }

  /** Aborts when the client has left or the session is retired: wait for nothing more. */
  get signal(): AbortSignal {
    return this.#ending.signal
  }

  get retired(): AbortSignal {
    return this.#retiring.signal
  }

  clientLeft(): void {
    this.#ending.abort()
  }

  /** What is under way is answered, nothing else is begun, and then the connection closes. */
  retire(): void {
    this.#retiring.abort()
    this.#ending.abort()
  }

  async relay(frame: Buffer): Promise<[prefix: Buffer, response: Buffer]> {
    const response = await this.#channel.exchange([frame])
    return [sizePrefix(response.length), response]
  }

  /** Records travel as views of the frames that they came in. */
  async ask<Request, Response>(
    api: Api<Request, Response>,
    header: Omit<RequestHeader, 'apiKey'>,
    body: NoInfer<Draft<Request>>,
  ): Promise<Response> {
    const frame = encodeRequest(api, header, body).map((chunk, index) =>
      index === 0 ? chunk.subarray(PREFIX_BYTES) : chunk,
    )
    return decodeResponse(api, header.apiVersion, await this.#channel.exchange(frame)).body
  }

  /** Those of these topics on which Kafka gives this client the right. */
  vouch(header: RequestHeader, topics: readonly string[], right: Right): Promise<Set<string>> {
    return this.#rights.among(topics, right, this.#askLike(header))
  }

  /** Whether Kafka lets this client write under the transactional id. */
  vouchForId(header: RequestHeader, id: string, topic: string): Promise<boolean> {
    return this.#rights.mayUseId(id, topic, this.#askLike(header))
  }

  #askLike({ correlationId, clientId }: RequestHeader): Ask {
    return (api, apiVersion, body) => this.ask(api, { apiVersion, correlationId, clientId }, body)
  }
}

/** State that a handler keeps for as long as a session lasts. */
export function perSession<T>(): (session: Session, create: () => T) => T {
  const states = new WeakMap<Session, T>()
  return (session, create) => {
    const state = states.get(session) ?? create()
    states.set(session, state)
    return state
  }
}
