// What a request handler of the standalone broker is, and what it knows of its client.
import {
  type Api,
  type Draft,
  decodeRequest,
  encodeResponse,
  type RequestHeader,
} from '../../../schemas/kafka/codec.ts'
import type { VersionRange } from '../../gateway/service.ts'
import type { Operation, Resource, Rights } from './access.ts'

export const ANONYMOUS = 'User:ANONYMOUS'

/** One connection. The object lasts as long as it does, so it can key a `WeakMap`. */
export interface Client {
  /** `ANONYMOUS` until a login sets it. */
  principal: string
  /** While set, it answers every frame: after version 0 of SaslHandshake, tokens have no header. */
  onBareToken?: ((token: Buffer) => Promise<Buffer>) | undefined
  /** Its IP address. */
  readonly host: string
  /** Absent on the bootstrap port. */
  readonly brokerId: number | undefined
  /** Aborts when the connection has ended. */
  readonly signal: AbortSignal
  /** Ends the connection, once the request under way is answered. */
  close(): void
}

export interface Gatekeeper {
  readonly needsLogin: boolean
  may(client: Client, operation: Operation, resource: Resource): boolean
  /** A request that the client's login does not admit closes the connection. */
  admits(client: Client, apiKey: number): boolean
}

export interface Call<Request> extends Rights {
  readonly client: Client
  readonly header: RequestHeader
  readonly body: Request
}

export interface Handler {
  readonly api: Api
  readonly versions: VersionRange
  /** Returns the response with its size prefix. */
  handle(frame: Buffer, client: Client, gatekeeper: Gatekeeper): Promise<Buffer[]>
}

/** An `answer` that throws closes the connection, which every client takes as a cue to retry. */
export function handler<Request, Response>(
  api: Api<Request, Response>,
  versions: VersionRange,
  answer: (call: Call<Request>) => Promise<NoInfer<Draft<Response>>>,
): Handler {
  return {
    api,
    versions,
    async handle(frame, client, gatekeeper) {
      const { header, body } = decodeRequest(api, frame)
      const may: Rights['may'] = (operation, resource) =>
        gatekeeper.may(client, operation, resource)
      return encodeResponse(api, header, await answer({ client, header, body, may }))
    },
  }
}
