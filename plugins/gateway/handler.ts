// What a request handler is, and what it has to work with.
import type { Logger } from 'pino'
import {
  type Api,
  type Draft,
  decodeRequest,
  encodeResponse,
  type RequestHeader,
} from '../../schemas/kafka/codec.ts'
import type { Log } from '../diskless/service.ts'
import type { OffsetMap } from '../offset-map/service.ts'
import type { Topics } from '../topics/service.ts'
import type { Creations } from './creations.ts'
import type { Directory } from './directory.ts'
import { guardOf } from './guard.ts'
import type { InFlight } from './in-flight.ts'
import type { Right } from './rights.ts'
import type { Access, Guard, Placer, Router, TopicRef } from './router.ts'
import type { Transactions, VersionRange } from './service.ts'
import type { Session } from './session.ts'
import type { GatewaySettings } from './settings.ts'
import type { StandIns } from './stand-ins.ts'
import type { Traffic } from './traffic.ts'
import type { Observer } from './witness/observer.ts'

/** What all connections share. */
export interface Gateway {
  readonly settings: GatewaySettings
  readonly logger: Logger
  readonly topics: Topics
  readonly offsets: OffsetMap
  readonly log: Log
  readonly transactions: Transactions
  readonly standIns: StandIns
  readonly router: Router
  readonly inFlight: InFlight
  readonly observer: Observer
  readonly traffic: Traffic
  readonly creations: Creations
  readonly directory: Directory
  /** As `Upstream.keepsLogs`. */
  readonly keepsLogs: boolean
}

export interface Call<Request, Response> {
  readonly gateway: Gateway
  readonly session: Session
  readonly header: RequestHeader
  readonly body: Request
  /** Sends this request, or a changed one, to the client's broker before it returns. */
  forward(body?: Draft<Request>): Promise<Response>
  /** Every place that a request is served from must have passed one, or Kafka's own check. */
  guard(refs: readonly TopicRef[], right: Right): Guard
  /** Finds the topics' places, waiting for held ones as long as `gateway.hold.max.ms` allows. */
  settle(
    refs: readonly TopicRef[],
    access: Access,
    right: Right | 'checked by Kafka',
  ): Promise<Placer>
}

/** A framed response, or nothing for a request that gets none. */
export type Answer = readonly Buffer[] | undefined

export interface Handler {
  readonly api: Api
  readonly versions: VersionRange
  /** Throwing closes the connection, which is how Kafka answers what it cannot understand. */
  handle(frame: Buffer, session: Session, gateway: Gateway): Promise<Answer>
}

/** `versions` is stated apart from the codec's, since a newer version may add an address. */
export function handler<Request, Response>(
  api: Api<Request, Response>,
  versions: VersionRange,
  answer: (call: Call<Request, Response>) => Promise<NoInfer<Draft<Response>> | undefined>,
): Handler {
  return {
    api,
    versions,
    async handle(frame, session, gateway) {
      const { header, body } = decodeRequest(api, frame)
      const forward = (changed = body as Draft<Request>): Promise<Response> =>
        session.ask(api, header, changed)
      const guard = (refs: readonly TopicRef[], right: Right): Guard =>
        guardOf(refs, (names) => session.vouch(header, names, right))
      const settle: Call<Request, Response>['settle'] = (refs, access, right) => {
        const deadlineMs = performance.now() + gateway.settings['gateway.hold.max.ms']
        const check: Guard = right === 'checked by Kafka' ? async (all) => all : guard(refs, right)
        return gateway.router.settle(refs, access, deadlineMs, session.signal, check)
      }
      const response = await answer({ gateway, session, header, body, forward, guard, settle })
      return response === undefined ? undefined : encodeResponse(api, header, response)
    },
  }
}

/** For an API that keeps a shell and its log in step. A cluster with no shells answers it alone. */
export const shellHandler: typeof handler = (api, versions, answer) => {
  const own = handler(api, versions, answer)
  return {
    ...own,
    handle: (frame, session, gateway) =>
      gateway.keepsLogs ? session.relay(frame) : own.handle(frame, session, gateway),
  }
}
