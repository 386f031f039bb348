// One worker's metrics, and their text for Prometheus.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Logger } from 'pino'
import * as prometheus from 'prom-client'
import { bounded, combinerOf } from './bounds.ts'
import { Refresher } from './refresher.ts'
import type { Counter, Gauge, Histogram, Metrics, Sample, SeriesLimits } from './service.ts'
import { Tallies } from './tallies.ts'

const PREFIX = 'icebridge_'
/** Well within the 10 seconds that Prometheus gives a scrape. */
const REFRESH_PATIENCE_MS = 3000
const DURATION_BUCKETS_SECONDS = [
  0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30,
]

type Description<L extends string> = Omit<prometheus.CounterConfiguration<L>, 'collect'>

/** Its timer and observer cannot be stopped, so a process has one, from its first scrape on. */
let processRegistry: prometheus.Registry | undefined

function processMetrics(): prometheus.Registry {
  if (processRegistry === undefined) {
    processRegistry = new prometheus.Registry()
    prometheus.collectDefaultMetrics({ register: processRegistry, prefix: PREFIX })
  }
  return processRegistry
}

export class MetricRegistry implements Metrics {
  readonly limits: SeriesLimits
  readonly tallies = new Tallies()
  readonly #registry = new prometheus.Registry()
  readonly #refreshers: Refresher[] = []
  readonly #diagnostic = new Set<string>()
  readonly #log: Logger
  readonly #patienceMs: number

  constructor(limits: SeriesLimits, log: Logger, patienceMs = REFRESH_PATIENCE_MS) {
    this.limits = limits
    this.#log = log
    this.#patienceMs = patienceMs
  }

  get contentType(): string {
    return this.#registry.contentType
  }

  counter<L extends string>(name: string, help: string, labels: readonly L[] = []): Counter<L> {
    return new prometheus.Counter(this.#describe(name, help, labels))
  }

  histogram<L extends string>(name: string, help: string, labels: readonly L[] = []): Histogram<L> {
    const buckets = DURATION_BUCKETS_SECONDS
    return new prometheus.Histogram({ ...this.#describe(name, help, labels), buckets })
  }

  gauge<L extends string>(name: string, help: string, labels: readonly L[] = []): Gauge<L> {
    return this.#replaceable('gauge', name, help, labels)
  }

  total<L extends string>(name: string, help: string, labels: readonly L[] = []): Gauge<L> {
    return this.#replaceable('counter', name, help, labels)
  }

  beforeScrape(refresh: () => void | Promise<void>): void {
    this.#refreshers.push(new Refresher(refresh, this.#patienceMs, this.#log))
  }

  /** A label named `message` may quote a record, so its metric is only for who may see those. */
  async scrape(showsDiagnostics = true): Promise<string> {
    await Promise.all(this.#refreshers.map((refresher) => refresher.run()))
    const texts: string[] = []
    for (const { name } of this.#registry.getMetricsAsArray()) {
      if (!showsDiagnostics && this.#diagnostic.has(name)) continue
      texts.push(await this.#registry.getSingleMetricAsString(name))
      // Thousands of topics make a long text, and clients' requests go in between its parts.
      await nextTurn()
    }
    return [...texts, await processMetrics().metrics()].join('\n\n')
  }

  #describe<L extends string>(
    name: string,
    help: string,
    labelNames: readonly L[],
  ): Description<L> {
    return { name: PREFIX + name, help, labelNames, registers: [this.#registry] }
  }

  /** Its samples are only looked at by a scrape, so a worker that nobody scrapes pays nothing. */
  #replaceable<L extends string>(
    type: 'gauge' | 'counter',
    name: string,
    help: string,
    labels: readonly L[],
  ): Gauge<L> {
    if (labels.some((label) => label === 'message')) this.#diagnostic.add(PREFIX + name)
    let latest: Sample<string>[] = []
    // prom-client's own gauge would merge series whose labels hold commas and colons, as groups' may.
    const get = (): object => {
      const samples = bounded(latest, labels, this.limits, combinerOf(name))
      const values = samples.map(([labels, value]) => ({ labels, value }))
      return { name: PREFIX + name, help, type, values }
    }
    const metric = { name: PREFIX + name, help, type, get }
    this.#registry.registerMetric(metric as unknown as prometheus.Metric)
    return {
      replace(samples) {
        latest = [...samples]
      },
    }
  }
}
