// Wires consumer lag, with Kafka or without. It asks nothing of anybody until it is asked itself.
import type { FastifyInstance } from 'fastify'
import { provider } from '../../../runtime/plugin.ts'
import { Database, Http, Metrics } from '../../../runtime/services.ts'
import { messageOf } from '../../../schemas/errors.ts'
import { Classic, WITH_KAFKA, WITHOUT_KAFKA } from '../../classic/service.ts'
import { Log } from '../../diskless/service.ts'
import { Upstream } from '../../gateway/service.ts'
import { OffsetMap } from '../../offset-map/service.ts'
import { Topics } from '../../topics/service.ts'
import type { Inquiry } from '../kafka/inquiry.ts'
import { endsOf, sizesOf } from '../kafka/logs.ts'
import type { GroupLag } from '../views.ts'
import { type LagNeeds, measure } from './measure.ts'
import { addLagRoutes } from './routes.ts'
import { kafkaSource, type Source, storedSource } from './sources.ts'
import { Stamps } from './stamps.ts'
import { type Findings, type KafkaLog, Lags } from './types.ts'

const NEEDS = { http: Http, metrics: Metrics, topics: Topics, offsets: OffsetMap, log: Log }

export const LAG_PROVIDERS = [
  provider({
    name: 'monitor-kafka-lag',
    needs: { ...NEEDS, classic: Classic },
    provides: { lags: Lags },
    ...WITH_KAFKA,
    async start({ services, signal, defer }) {
      // On the shared connections, a large answer would delay a cutover's requests.
      const client = services.classic.dedicated()
      defer(() => client.close())
      return { lags: openLags(services, kafkaSource(services.classic, client, signal)) }
    },
  }),
  provider({
    name: 'monitor-standalone-lag',
    // The standalone broker creates the table of offsets.
    needs: { ...NEEDS, database: Database, upstream: Upstream },
    provides: { lags: Lags },
    ...WITHOUT_KAFKA,
    async start({ services }) {
      return { lags: openLags(services, storedSource(services.database, services.topics)) }
    },
  }),
]

function openLags(
  needs: LagNeeds & { readonly http: FastifyInstance; readonly metrics: Metrics },
  source: Source,
): Lags {
  const stamps = new Stamps()
  const running = new Map<string | undefined, Promise<Findings<GroupLag[]>>>()
  const lags: Lags = {
    ends: () => kafkaLogs(source.inquire?.()),
    // Callers that overlap share one measurement.
    lags(topic) {
      const measuring =
        running.get(topic) ??
        measure(needs, source, stamps, topic)
          .catch(unmeasured)
          .finally(() => running.delete(topic))
      running.set(topic, measuring)
      return measuring
    },
  }
  addLagRoutes(needs.http, needs, source, lags)
  addGauges(needs.metrics, lags)
  return lags
}

function unmeasured(error: unknown): Findings<GroupLag[]> {
  const problem = `Consumer lag cannot be measured (${messageOf(error)}). Check the database.`
  return { topics: new Map(), problems: [problem] }
}

async function kafkaLogs(inquiry: Inquiry | undefined): Promise<Findings<KafkaLog>> {
  if (inquiry === undefined) return { topics: new Map(), problems: [] }
  const layouts = [...((await inquiry.layouts())?.values() ?? [])]
  const [ends, sizes] = await Promise.all([endsOf(inquiry, layouts), sizesOf(inquiry, layouts)])
  const logs = layouts.map(({ name, id, replicas }): [string, KafkaLog] => [
    name,
    { id, replicas, partitions: ends.get(name) ?? [], sizeBytes: sizes.get(name) ?? null },
  ])
  return { topics: new Map(logs), problems: inquiry.problems }
}

function addGauges(metrics: Metrics, lags: Lags): void {
  const gauge = (name: string, help: string) => metrics.gauge(name, help, ['topic', 'group'])
  const records = gauge('consumer_lag_records', "Offsets after the group's committed ones.")
  const seconds = gauge('consumer_lag_seconds', "The age of the group's oldest unread record.")
  metrics.beforeScrape(async () => {
    const all = [...(await lags.lags()).topics].flatMap(([topic, groups]) =>
      groups.map((lag) => ({ labels: { topic, group: lag.group }, lag })),
    )
    records.replace(all.map(({ labels, lag }) => [labels, lag.lag_records]))
    seconds.replace(
      all.flatMap(({ labels, lag }) =>
        lag.lag_seconds === null ? [] : [[labels, lag.lag_seconds]],
      ),
    )
  })
}
