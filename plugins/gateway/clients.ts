// Accepts clients up to a limit, pairs each with a connection to its broker, and stops them all.
import type { Socket } from 'node:net'
import { messageOf } from '../../schemas/errors.ts'
import { dispatch, isProduce } from './apis/table.ts'
import { Connection, type Dispatcher, type Limits } from './connection.ts'
import type { Gateway } from './handler.ts'
import type { Upstream } from './service.ts'
import { hostOf } from './session.ts'
import { type Terminator, terminatorOf } from './tls.ts'

const STOP_GRACE_MS = 3000

export class Clients {
  readonly #gateway: Gateway
  readonly #upstream: Upstream
  readonly #dispatcher: Dispatcher
  readonly #limits: Limits
  readonly #tls: Terminator | undefined
  readonly #connections = new Set<Connection>()
  #opening = 0
  #isStopped = false

  constructor(gateway: Gateway, upstream: Upstream) {
    const { settings, logger } = gateway
    this.#gateway = gateway
    this.#upstream = upstream
    this.#tls = terminatorOf(settings, logger)
    if (upstream.needsLogin && this.#tls === undefined) {
      logger.warn('Clients log in without TLS. Set gateway.ssl.keystore.location to protect them')
    }
    this.#dispatcher = {
      overlaps: isProduce,
      handle: (frame, session) => dispatch(frame, session, gateway),
      failed(error, socket) {
        logger.info({ client: socket.remoteAddress }, `Closing a connection: ${messageOf(error)}`)
      },
    }
    this.#limits = {
      needsLogin: upstream.needsLogin,
      loginBytes: settings['gateway.login.max.bytes'],
      loginMs: settings['gateway.login.timeout.ms'],
      cacheMs: settings['gateway.acl.cache.ms'],
      requestBytes: settings['gateway.request.max.bytes'],
      readAheadBytes: settings['gateway.read.ahead.bytes'],
      idleMs: settings['gateway.idle.max.ms'],
      budget: { freeBytes: settings['gateway.buffer.bytes'] },
    }
  }

  get count(): number {
    return this.#connections.size
  }

  /** Never rejects. */
  async accept(socket: Socket, brokerId: number | undefined): Promise<void> {
    // An error closes the socket, and that is all that the gateway needs to know.
    socket.on('error', () => undefined)
    const limit = this.#gateway.settings['gateway.connections.max']
    if (this.#connections.size + this.#opening >= limit) {
      this.#dispatcher.failed(`gateway.connections.max is ${limit}.`, socket)
      socket.destroy()
      return
    }
    this.#opening++
    const connection = await this.#open(socket, brokerId)
    this.#opening--
    if (connection === undefined) {
      socket.destroy()
      return
    }
    this.#connections.add(connection)
    await connection.closed
    this.#connections.delete(connection)
  }

  /** A peer that fails the TLS handshake costs Kafka no connection. */
  async #open(accepted: Socket, brokerId: number | undefined): Promise<Connection | undefined> {
    const socket = this.#tls === undefined ? accepted : await this.#tls.secure(accepted)
    if (socket === undefined) return undefined
    const channel = await this.#upstream.open(brokerId, hostOf(socket)).catch((error: unknown) => {
      this.#dispatcher.failed(error, socket)
    })
    if (channel !== undefined && !socket.destroyed && !this.#isStopped) {
      return new Connection(socket, channel, this.#dispatcher, this.#limits)
    }
    channel?.close()
    return undefined
  }

  async stop(): Promise<void> {
    this.#isStopped = true
    this.#tls?.abandonHandshakes()
    for (const connection of this.#connections) connection.stop(STOP_GRACE_MS)
    await Promise.all([...this.#connections].map((connection) => connection.closed))
  }
}
