// Keeps each topic in step with what is done to it directly in Kafka, and its shell fenced.
import type { Logger } from 'pino'
import { Metadata } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { TopicConfigs, UpstreamTopic } from '../gateway/service.ts'
import type { Topic } from '../topics/service.ts'
import { configsIfAllowed, driftOf } from './drift.ts'
import { isFenced, raiseFence } from './fence.ts'
import { layoutOf } from './kafka-view.ts'
import type { Migrations } from './needs.ts'
import { hasReplaySettings, restoreSettings } from './rollback/settings.ts'
import type { StrayCollector } from './strays/collector.ts'

/** A round's requests to Kafka stay bounded: with more topics than this, they take turns. */
const TOPICS_PER_ROUND = 50
/** On average. The more partitions there are, the less often each is searched for strays. */
const PARTITIONS_SEARCHED_PER_ROUND = 1000
const GONE = 'gone'

export class Shells {
  readonly #services: Migrations
  readonly #strays: StrayCollector
  readonly #log: Logger
  /** What the last look at a topic found. One broker's view may be stale, so it is seen twice. */
  readonly #suspicions = new WeakMap<Topic, string>()
  readonly #searchedMs = new WeakMap<Topic, number>()
  #searchGapMs = 0
  #turn = 0

  constructor(services: Migrations, strays: StrayCollector, log: Logger) {
    this.#services = services
    this.#strays = strays
    this.#log = log
  }

  async round(): Promise<void> {
    const { topics, classic, shellCheckMs } = this.#services
    await topics.refresh()
    const live = topics.all().filter((topic) => !topic.deleted && topic.phase !== 'classic')
    const partitions = live.reduce((sum, topic) => sum + topic.partitions, 0)
    this.#searchGapMs = (shellCheckMs * partitions) / PARTITIONS_SEARCHED_PER_ROUND
    const first = this.#turn < live.length ? this.#turn : 0
    const due = live.slice(first, first + TOPICS_PER_ROUND)
    this.#turn = first + TOPICS_PER_ROUND
    if (due.length === 0) return
    const layouts = await classic.describeTopics(due.map(({ name }) => name))
    for (const topic of due) {
      const layout = layouts.find(({ id }) => id === topic.id)
      await (layout ? this.#reconcile(topic, layout) : this.#deleteIfGone(topic)).catch((error) =>
        this.#log.warn({ err: error, topic: topic.name }, 'checking a topic in Kafka failed'),
      )
    }
  }

  async #reconcile(topic: Topic, layout: UpstreamTopic): Promise<void> {
    const { classic, topics, offsets } = this.#services
    const configs = await (topic.writes === 'kafka'
      ? configsIfAllowed(classic, topic.name)
      : classic.describeConfigs(topic.name))
    if (configs === undefined) return
    await this.#adoptSettings(topic, configs)
    if (topic.phase !== 'diskless') return
    if (!isFenced(configs)) await this.#fenceAgain(topic, configs)
    const count = layout.partitions.length
    if (count > topic.partitions) {
      await topics.grow(topic.id, count, (within) => offsets.addPartitions(within, topic.id, count))
    }
    if (performance.now() - (this.#searchedMs.get(topic) ?? -Infinity) < this.#searchGapMs) return
    await this.#strays.collect(topic, layout)
    this.#searchedMs.set(topic, performance.now())
  }

  /** Settings go by name, and since the round began the name may have passed to a classic topic. */
  async #fenceAgain(topic: Topic, configs: TopicConfigs): Promise<void> {
    const { classic, topics } = this.#services
    await layoutOf(classic, topic)
    await topics.refresh()
    if (topics.byId(topic.id)?.epoch !== topic.epoch) return
    // A worker that was frozen during a rollback may have put its settings back.
    if (hasReplaySettings(configs)) await restoreSettings(classic, topic, 'raised')
    else await raiseFence(classic, topic)
  }

  async #adoptSettings(topic: Topic, configs: TopicConfigs): Promise<void> {
    const { topics } = this.#services
    const drift = driftOf(topics, topic, configs)
    if (!drift) this.#suspicions.delete(topic)
    else if (this.#isConfirmed(topic, JSON.stringify(drift))) {
      await topics.configure(topic.id, drift.changes, drift.defaults)
    }
  }

  /** Only when every broker says so: a topic that we may not describe is missing from lists too. */
  async #deleteIfGone(topic: Topic): Promise<void> {
    const { classic, topics } = this.#services
    const request = { topics: [{ name: topic.name }], allowAutoTopicCreation: false }
    const brokerIds = await classic.brokerIds()
    const answers = await Promise.all(
      brokerIds.map((brokerId) => classic.call(Metadata, request, { brokerId })),
    )
    const gone = answers.every(({ topics: [found] }) =>
      found?.errorCode === ErrorCode.NONE
        ? found.topicId !== topic.id
        : found?.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
    )
    if (!gone || answers.length === 0 || !this.#isConfirmed(topic, GONE)) return
    this.#log.warn({ topic: topic.name }, 'the topic was deleted in Kafka')
    await topics.delete(topic.id)
  }

  #isConfirmed(topic: Topic, suspicion: string): boolean {
    const unchanged = this.#services.topics.byId(topic.id) === topic
    const confirmed = unchanged && this.#suspicions.get(topic) === suspicion
    this.#suspicions.set(topic, suspicion)
    return confirmed
  }
}
