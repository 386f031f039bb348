// Counts what clients write and read, by topic and path, and times their requests.
import { type Histogram, OTHER, type Sample } from '../../runtime/metrics/service.ts'
import type { Metrics } from '../../runtime/services.ts'
import { BATCH_HEADER_BYTES, BatchField } from '../../schemas/kafka/batch.ts'
import {
  type Draft,
  type FetchResponse,
  type ProduceRequestTopicProduceData,
  sizeOfChunks,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { Outcome } from './apis/outcomes.ts'
import { type Access, keyOf, type Router, type TopicRef } from './router.ts'
import type { Shells } from './shells.ts'
import { TopicNames } from './topic-names.ts'

type Path = 'classic' | 'diskless'

const HELP = {
  produced_bytes_total: 'Bytes of the batches that clients wrote through this worker.',
  produced_records_total: 'Records that clients wrote through this worker.',
  fetched_bytes_total: 'Bytes of the batches that clients read through this worker.',
}
type Measure = keyof typeof HELP
const MEASURES = Object.keys(HELP) as Measure[]
const PATHS: readonly Path[] = ['classic', 'diskless']

/** Nothing tells this worker of a classic topic that was deleted elsewhere. */
const FORGET_AFTER_MS = 3_600_000

interface Counts extends Partial<Record<Path, Record<Measure, number>>> {
  usedMs: number
}

export class Traffic {
  readonly #metrics: Metrics
  readonly #router: Pick<Router, 'topicOf'>
  readonly #names: TopicNames
  readonly #hasNoKafka: boolean
  readonly #durations: Histogram<'api' | 'path'>
  readonly #byTopic = new Map<string, Counts>()
  readonly #others: Counts = { usedMs: 0 }

  constructor(
    metrics: Metrics,
    router: Pick<Router, 'topicOf'>,
    shells: Pick<Shells, 'nameOf' | 'hasNoKafka'>,
  ) {
    this.#metrics = metrics
    this.#router = router
    this.#names = new TopicNames(shells)
    this.#hasNoKafka = shells.hasNoKafka
    this.#durations = metrics.histogram(
      'request_duration_seconds',
      "From the start of a request to its answer. A fetch's includes its wait for records.",
      ['api', 'path'],
    )
    metrics.beforeScrape(() => this.#forgetIdle())
    for (const measure of MEASURES) {
      const total = metrics.total(measure, HELP[measure], ['topic', 'path'])
      metrics.beforeScrape(() => total.replace(this.#samples(measure)))
    }
  }

  /** Only accepted batches count, so a name that a client has made up never becomes a label. */
  produced(sent: ProduceRequestTopicProduceData, outcomes: readonly Outcome[], path: Path): void {
    const accepted = new Set<number>()
    for (const { index, errorCode } of outcomes)
      if (errorCode === ErrorCode.NONE) accepted.add(index)
    let sizeBytes = 0
    let count = 0
    for (const { index, records } of sent.partitionData) {
      if (!records || records.length < BATCH_HEADER_BYTES || !accepted.has(index)) continue
      sizeBytes += records.length
      // Kafka and the log both refuse a partition that is sent more than one batch.
      count += Math.max(records.readInt32BE(BatchField.recordCount), 0)
    }
    if (sizeBytes === 0) return
    this.#withName(sent, (name) => {
      const counts = this.#countsOf(name, path)
      counts.produced_bytes_total += sizeBytes
      counts.produced_records_total += count
      this.#metrics.tallies.producedBytes.add(name, sizeBytes)
    })
  }

  fetched({ responses = [] }: Draft<FetchResponse>): void {
    for (const { topic = '', topicId, partitions = [] } of responses) {
      let sizeBytes = 0
      for (const { records } of partitions) {
        if (records) sizeBytes += Buffer.isBuffer(records) ? records.length : sizeOfChunks(records)
      }
      if (sizeBytes === 0) continue
      const ref = { name: topic, ...(topicId && { topicId }) }
      const path = this.#pathOf(ref, 'reads')
      this.#withName(ref, (name) => {
        this.#countsOf(name, path).fetched_bytes_total += sizeBytes
        this.#metrics.tallies.fetchedBytes.add(name, sizeBytes)
      })
    }
  }

  answered(api: 'produce' | 'fetch', refs: readonly TopicRef[], begunMs: number): void {
    const access = api === 'produce' ? 'writes' : 'reads'
    const [first, ...rest] = refs.map((ref) => this.#pathOf(ref, access))
    if (first === undefined) return
    const path = rest.every((other) => other === first) ? first : 'mixed'
    this.#durations.observe({ api, path }, (performance.now() - begunMs) / 1000)
  }

  forget(name: string): void {
    this.#byTopic.delete(name)
  }

  #pathOf(ref: TopicRef, access: Access): Path {
    const isInLog = this.#hasNoKafka || this.#router.topicOf(ref)?.[access] === 'log'
    return isInLog ? 'diskless' : 'classic'
  }

  #withName(ref: TopicRef, count: (name: string) => void): void {
    const name = ref.name || this.#router.topicOf(ref)?.name
    if (name) count(name)
    else this.#names.withName(keyOf(ref), count)
  }

  /** Places go to whoever comes first, as moving a topic in among the others would falsify rates. */
  #countsOf(name: string, path: Path): Record<Measure, number> {
    let counts = this.#byTopic.get(name)
    if (counts === undefined) {
      const hasRoom = name !== OTHER && this.#byTopic.size < this.#metrics.limits.topics
      counts = hasRoom ? { usedMs: 0 } : this.#others
      if (hasRoom) this.#byTopic.set(name, counts)
    }
    counts.usedMs = performance.now()
    counts[path] ??= { produced_bytes_total: 0, produced_records_total: 0, fetched_bytes_total: 0 }
    return counts[path]
  }

  #forgetIdle(): void {
    const oldestMs = performance.now() - FORGET_AFTER_MS
    for (const [name, { usedMs }] of this.#byTopic) if (usedMs < oldestMs) this.forget(name)
  }

  *#samples(measure: Measure): Iterable<Sample<'topic' | 'path'>> {
    for (const [topic, counts] of [...this.#byTopic, [OTHER, this.#others] as const]) {
      for (const path of PATHS) if (counts[path]) yield [{ topic, path }, counts[path][measure]]
    }
  }
}
