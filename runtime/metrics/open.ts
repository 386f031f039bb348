// The settings of the metrics, and `GET /metrics`.
import type { FastifyInstance } from 'fastify'
import type { Logger } from 'pino'
import { isAdmin } from '../http/access.ts'
import { integer, type ValuesOf } from '../settings.ts'
import type { Metrics } from './service.ts'

export const METRICS_SETTINGS = {
  'metrics.max.topics': integer(
    'The most topics that a metric names. The rest are put together as `_other`.',
    2000,
    { min: 1 },
  ),
  'metrics.max.topic.groups': integer(
    'The most pairs of a topic and a consumer group that a metric names.',
    5000,
    { min: 1 },
  ),
}

export async function openMetrics(
  http: FastifyInstance,
  config: ValuesOf<typeof METRICS_SETTINGS>,
  log: Logger,
): Promise<Metrics> {
  // A command that only reads the settings need not load prom-client.
  const { MetricRegistry } = await import('./registry.ts')
  const limits = { topics: config['metrics.max.topics'], pairs: config['metrics.max.topic.groups'] }
  const registry = new MetricRegistry(limits, log)
  http.get('/metrics', async (request, reply) => {
    const text = await registry.scrape(isAdmin(request))
    return reply.type(registry.contentType).send(text)
  })
  return registry
}
