// The routes that tell of the workers, and of the caller's own session.
import { hostname } from 'node:os'
import { Server as TlsServer } from 'node:tls'
import type { FastifyInstance } from 'fastify'
import { isAdmin } from '../../../runtime/http/access.ts'
import { provider } from '../../../runtime/plugin.ts'
import { Cluster, Database, Http, Metrics } from '../../../runtime/services.ts'
import { VERSION } from '../../../runtime/version.ts'
import { Bell, repeat } from '../../../runtime/waiting.ts'
import { Upstream } from '../../gateway/service.ts'
import type { Session, WorkerView } from '../views.ts'
import { MIGRATIONS, readVitals, saveVitals, type Vitals } from './store.ts'

const REPORT_INTERVAL_MS = 10_000
const UNKNOWN: Vitals = {
  address: null,
  version: null,
  started_at_ms: null,
  memory_bytes: null,
  cpu_share: null,
  connections: null,
}

function addressOf({ server }: FastifyInstance): string | null {
  const bound = server.address()
  if (bound === null || typeof bound === 'string') return null
  const literal = bound.family === 'IPv6' ? `[${bound.address}]` : bound.address
  const host = ['0.0.0.0', '::'].includes(bound.address) ? hostname() : literal
  return `${server instanceof TlsServer ? 'https' : 'http'}://${host}:${bound.port}`
}

/** Each call tells what share of one core the process has used since the call before. */
function cpuMeter(): () => number {
  let before = { atMs: 0, usedMs: 0 }
  return () => {
    const { user, system } = process.cpuUsage()
    const now = { atMs: performance.now(), usedMs: (user + system) / 1000 }
    const share = (now.usedMs - before.usedMs) / (now.atMs - before.atMs)
    before = now
    return share
  }
}

export const workersProvider = provider({
  name: 'monitor-workers',
  config: {},
  needs: { database: Database, cluster: Cluster, http: Http, metrics: Metrics, upstream: Upstream },
  provides: {},
  async start(context) {
    const { database, cluster, http, metrics, upstream } = context.services
    await database.migrate('monitor-workers', MIGRATIONS)
    const measureCpu = cpuMeter()
    let cpuShare: number | null = null
    const vitals = (): Vitals => ({
      address: addressOf(http),
      version: VERSION,
      started_at_ms: Math.round(performance.timeOrigin),
      memory_bytes: process.memoryUsage.rss(),
      cpu_share: cpuShare,
      connections: metrics.tallies.openConnections?.() ?? null,
    })

    const listening = new Bell()
    http.server.once('listening', () => listening.ring())
    const report = async (): Promise<void> => {
      if (!http.server.listening) return
      cpuShare = measureCpu()
      // A worker on SQLite is alone, and has nobody to tell.
      if (database.dialect !== 'sqlite') await saveVitals(database, cluster.self.id, vitals())
    }
    repeat(context, 'reporting on this worker', REPORT_INTERVAL_MS, report, listening)

    http.get('/monitor/workers', async (): Promise<WorkerView[]> => {
      const saved = (await readVitals(database)).set(cluster.self.id, vitals())
      return (await cluster.members()).map(({ id, roles, zone = null }) => ({
        id,
        roles,
        zone,
        is_self: id === cluster.self.id,
        ...(saved.get(id) ?? UNKNOWN),
      }))
    })
    http.get(
      '/monitor/session',
      async (request): Promise<Session> => ({
        role: isAdmin(request) ? 'admin' : 'read-only',
        has_kafka: !upstream.keepsLogs,
        version: VERSION,
      }),
    )
    return {}
  },
})
