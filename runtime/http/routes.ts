// The routes that describe the worker itself, in the shapes of Kafka Connect's REST API.
import type { FastifyInstance } from 'fastify'
import { clusterIdOf } from '../cluster/cluster-id.ts'
import type { Cluster, Installation } from '../services.ts'
import { VERSION } from '../version.ts'

/** Tools refuse to use a route that is newer than the Kafka version that they read here. */
const CONNECT_API_VERSION = '3.9.0'

export function addWorkerRoutes(
  http: FastifyInstance,
  cluster: Cluster,
  installation: Installation,
): void {
  http.get('/', async () => ({
    version: CONNECT_API_VERSION,
    commit: `icebridge-${VERSION}`,
    kafka_cluster_id: await clusterIdOf(installation),
  }))

  // Both are 200: a worker without its database still relays classic topics, and a probe that
  // took every worker out of service would turn that outage into a full one.
  http.get('/health', async () =>
    performance.now() < cluster.liveUntilMs()
      ? { status: 'healthy', message: 'The worker is ready.' }
      : { status: 'degraded', message: 'The worker cannot reach its database.' },
  )
}
