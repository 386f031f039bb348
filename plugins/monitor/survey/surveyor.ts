// Takes one look at the whole installation, for the page, the gauges and the history alike.
import type { ConnectorStatus, Member } from '../../../runtime/services.ts'
import type { QueryDetails } from '../../sql/service.ts'
import { type Reading, Ring } from '../history/ring.ts'
import type { KafkaLog } from '../lag/types.ts'
import type { CostView, Overview, TopicRow } from '../views.ts'
import { type Facts, readingOf, rowOf } from './rows.ts'
import { Source } from './source.ts'
import { type Sources, type SurveyNeeds, sourcesOf } from './sources.ts'
import type { Status } from './status.ts'

const REUSE_MS = 2000
/** Together within the three seconds that a scrape waits. */
const PATIENCE_MS = 2000
const BILLS_PATIENCE_MS = 700
const NO_BYTES = { producedBytes: 0, fetchedBytes: 0 }

export interface Survey {
  readonly overview: Overview
  readonly statuses: readonly Status[]
  readonly queries: readonly QueryDetails[]
  readonly connectors: readonly ConnectorStatus[]
  readonly members: readonly Member[]
}

export class Surveyor {
  readonly ring = new Ring()
  readonly #sources: Sources
  readonly #bills: Source<ReadonlyMap<string, CostView>>
  #billed: [statuses: Status[], kafka: ReadonlyMap<string, KafkaLog>] = [[], new Map()]
  #latest: Promise<Survey> | undefined
  #reuseUntilMs = 0

  constructor(needs: SurveyNeeds, signal: AbortSignal) {
    this.#sources = sourcesOf(needs, signal)
    this.#bills = new Source<ReadonlyMap<string, CostView>>({
      subject: 'the costs',
      remedy: 'Check the metadata database.',
      empty: new Map(),
      ask: () => needs.costs.bills(...this.#billed),
    })
  }

  /** Callers share the survey that is under way, or that has just ended. */
  survey(): Promise<Survey> {
    if (this.#latest === undefined || performance.now() > this.#reuseUntilMs) {
      this.#reuseUntilMs = Number.POSITIVE_INFINITY
      this.#latest = this.#take().finally(() => {
        this.#reuseUntilMs = performance.now() + REUSE_MS
      })
    }
    return this.#latest
  }

  async #take(): Promise<Survey> {
    const sources = this.#sources
    const answers = await Promise.all([
      sources.logged.read(PATIENCE_MS),
      sources.classic.read(PATIENCE_MS),
      sources.ends.read(PATIENCE_MS),
      sources.lags.read(PATIENCE_MS),
      sources.usage.read(PATIENCE_MS),
      sources.queries.read(PATIENCE_MS),
      sources.connectors.read(PATIENCE_MS),
      sources.members.read(PATIENCE_MS),
    ])
    const [logged, classic, ends, lags, usage, queries, connectors, members] = answers
    // A topic whose migration began between the two answers is in both.
    const byName = new Map(
      [...classic.value, ...logged.value].map((status) => [status.name, status]),
    )
    const statuses = [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1))
    this.#billed = [statuses, ends.value.topics]
    const bills = await this.#bills.read(BILLS_PATIENCE_MS)

    const atMs = Date.now()
    const times = { statusMs: logged.atMs, kafkaMs: ends.atMs }
    const readings = new Map<string, Reading>()
    const topics = statuses.map((status): TopicRow => {
      const { name } = status
      const facts: Facts = {
        status,
        kafka: ends.value.topics.get(name),
        groups: lags.value.topics.get(name),
        bytes: usage.problem === undefined ? (usage.value.get(name) ?? NO_BYTES) : undefined,
        cost: bills.value.get(name),
      }
      const reading = readingOf(facts, times)
      readings.set(name, reading)
      return rowOf(facts, reading, this.ring.rates(name, atMs, reading))
    })
    this.ring.add(atMs, readings)

    const problems = new Set([
      ...[...answers, bills].flatMap(({ problem }) => problem ?? []),
      ...ends.value.problems,
      ...lags.value.problems,
    ])
    return {
      overview: { taken_at_ms: atMs, problems: [...problems], topics },
      statuses,
      queries: queries.value,
      connectors: connectors.value,
      members: members.value,
    }
  }
}
