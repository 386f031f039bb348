// Decides who may call which route, screens the replies, and logs who made each change.
import { Server as TlsServer } from 'node:tls'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import type { Logger } from 'pino'
import { IcebridgeError } from '../../schemas/errors.ts'
import { hasBody, isFromOtherOrigin, isJson, isLoopback, isOwnHost } from './browsers.ts'
import { type Caller, Logins } from './logins.ts'
import { screen } from './replies.ts'
import type { HttpConfig } from './settings.ts'

declare module 'fastify' {
  /** What a route says about itself, in its `config` option. */
  interface FastifyContextConfig {
    /** Its reply may hold the contents of records: only an admin gets it, and unaltered. */
    showsRecords?: boolean
    /** Despite its method, the read-only role may call it, and the call is not logged. */
    changesNothing?: boolean
    /** Its reply is the same in every installation, so it needs no login. */
    holdsNoData?: boolean
  }
}

const READING_METHODS = ['GET', 'HEAD', 'OPTIONS']
const PUBLIC_ROUTE = '/health'
/** Their messages speak only of the request. */
const PLAIN_REFUSALS = [401, 403, 404, 415]
const MAX_LOGGED_URL_LENGTH = 2048
const HEADERS = { 'x-content-type-options': 'nosniff', 'x-frame-options': 'DENY' }

/** Thrown, not sent, so that each group of routes answers in its own shape. */
class Refusal extends Error {
  readonly statusCode: number

  constructor(statusCode: number, message: string) {
    super(message)
    this.statusCode = statusCode
  }
}

const callers = new WeakMap<FastifyRequest, Caller>()

export function isAdmin(request: FastifyRequest): boolean {
  return callers.get(request)?.role === 'admin'
}

/** Call it before adding routes. Every route is then closed unless its caller is known. */
export function guardRoutes(http: FastifyInstance, config: HttpConfig, log: Logger): void {
  const logins = new Logins(config)
  checkExposure(config, logins, http.server instanceof TlsServer, log)
  const allowedHosts = config['rest.allowed.hosts'] ?? []
  // A page under a name of its own has none of our logins, so with logins any name will do.
  const checksHost =
    !logins.areRequired && (isLoopback(config['rest.host']) || allowedHosts.length > 0)

  http.addHook('onRequest', async (request, reply) => {
    const { method, headers } = request
    reply.headers(HEADERS)
    if (request.routeOptions.url === PUBLIC_ROUTE) return
    if (checksHost && !isOwnHost(headers, allowedHosts)) {
      throw new Refusal(403, 'This worker does not go by that name. Add it to rest.allowed.hosts.')
    }
    if (isFromOtherOrigin(method, headers, allowedHosts)) {
      throw new Refusal(403, 'A web page from another origin may not use this worker.')
    }
    if (request.routeOptions.config.holdsNoData) return
    const caller = logins.identify(headers.authorization)
    if (caller === undefined) {
      reply.header('www-authenticate', logins.challenge)
      throw new Refusal(401, 'This worker needs a valid token, or a user and password.')
    }
    callers.set(request, caller)
    authorize(request, caller)
    checkContentType(request)
  })

  http.addHook('preSerialization', async (request, { statusCode }, payload) => {
    const { url, config: route } = request.routeOptions
    if (route.showsRecords && statusCode < 400) return payload
    const isHarmless = url === PUBLIC_ROUTE || PLAIN_REFUSALS.includes(statusCode)
    return screen(payload, isHarmless || isAdmin(request))
  })

  logChanges(http, log)
}

function checkExposure(config: HttpConfig, logins: Logins, hasTls: boolean, log: Logger): void {
  const host = config['rest.host']
  if (isLoopback(host)) return
  if (logins.areRequired) {
    if (!hasTls) log.warn('Logins cross the network in the clear. Set rest.ssl.keystore.location')
  } else if (config['rest.allow.unauthenticated']) {
    log.warn(`Whoever reaches HTTP on ${host} is an admin`)
  } else {
    const message = `rest.host=${host} would let anyone on the network control this worker. Set rest.auth.admin.tokens or rest.auth.admin.users, or else rest.allow.unauthenticated=true.`
    throw new IcebridgeError('invalid', message)
  }
}

function isChange({ method, routeOptions }: FastifyRequest): boolean {
  return !READING_METHODS.includes(method) && !routeOptions.config.changesNothing
}

function authorize(request: FastifyRequest, { name, role }: Caller): void {
  if (role === 'admin') return
  if (isChange(request)) {
    throw new Refusal(403, `The login ${name} is read-only. A change needs an admin's.`)
  }
  if (request.routeOptions.config.showsRecords) {
    throw new Refusal(403, `The login ${name} is read-only. Seeing records needs an admin's.`)
  }
}

function checkContentType({ raw: { headers }, is404 }: FastifyRequest): void {
  if (!hasBody(headers)) {
    // Kafka Connect's clients name a type even when they send nothing.
    delete headers['content-type']
  } else if (!isJson(headers) && !is404) {
    throw new Refusal(415, 'Send the body as JSON, with Content-Type: application/json.')
  }
}

function logChanges(http: FastifyInstance, log: Logger): void {
  // A quieter log still says who changed what.
  const audit = log.child({}, { level: log.level === 'silent' ? 'silent' : 'info' })
  // Unlike onResponse, this hook also runs for a caller who has hung up.
  http.addHook('onSend', async (request, { statusCode: status }) => {
    if (!isChange(request)) return
    const { name: user, role } = callers.get(request) ?? {}
    const { ip: address, method } = request
    const url = request.url.slice(0, MAX_LOGGED_URL_LENGTH)
    const outcome = status < 400 ? 'A change was made' : 'A change was refused or failed'
    audit.info({ audit: true, user, role, address, method, url, status }, outcome)
  })
}
