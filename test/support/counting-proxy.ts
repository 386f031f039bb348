// Stands before an S3 server on loopback, and counts what arrives there.
import { once } from 'node:events'
import { createServer, type IncomingMessage, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { LOOPBACK } from '../../plugins/demo/ports.ts'
import type { StoreOperation } from '../../runtime/metrics/tallies.ts'
import { atEnd } from './cleanup.ts'

export interface CountingProxy {
  readonly endpoint: string
  readonly seen: Record<StoreOperation, number>
  /** Of the objects that the server took and gave. */
  readonly bytes: { put: number; get: number }
  /** The next request of each of these operations is answered with 503. */
  readonly toRefuse: Set<StoreOperation>
}

function operationOf({ method, url = '' }: IncomingMessage): StoreOperation {
  if (method === 'GET') return url.includes('list-type=') ? 'list' : 'get'
  return method === 'PUT' ? 'put' : 'delete'
}

export async function startCountingProxy(port: number, putDelayMs = 0): Promise<CountingProxy> {
  const seen = { put: 0, get: 0, list: 0, delete: 0 }
  const bytes = { put: 0, get: 0 }
  const toRefuse = new Set<StoreOperation>()
  const server = createServer((incoming, outgoing) => {
    const operation = operationOf(incoming)
    seen[operation]++
    if (toRefuse.delete(operation)) {
      incoming.resume().on('end', () => outgoing.writeHead(503).end())
      return
    }
    const { method, url: path, headers } = incoming
    const passed = request({ host: LOOPBACK, port, method, path, headers }, (reply) => {
      const { statusCode = 502 } = reply
      if (statusCode < 300 && (operation === 'put' || operation === 'get')) {
        bytes[operation] += Number(
          (operation === 'put' ? incoming : reply).headers['content-length'],
        )
      }
      const answer = () => reply.pipe(outgoing.writeHead(statusCode, reply.headers))
      if (operation === 'put' && putDelayMs > 0) setTimeout(answer, putDelayMs)
      else answer()
    })
    incoming.pipe(passed.on('error', () => outgoing.writeHead(502).end()))
  })
  server.keepAliveTimeout = 0
  await once(server.listen(0, LOOPBACK), 'listening')
  atEnd(() => server.close().closeAllConnections())
  const endpoint = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`
  return { endpoint, seen, bytes, toRefuse }
}
