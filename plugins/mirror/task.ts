// One topic's mirror: a follower for each leader, started anew whenever the leaders change.
import type { ConnectorContext } from '../../runtime/plugin.ts'
import { pause } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind, messageOf } from '../../schemas/errors.ts'
import type { UpstreamTopic } from '../gateway/service.ts'
import type { Topic } from '../topics/service.ts'
import { align } from './align.ts'
import { CleanerWatch, MissedCleaning } from './cleaner-watch.ts'
import { describeLoss } from './divergence.ts'
import { type Following, follow, type Position } from './follower.ts'
import type { Needs } from './needs.ts'
import { Pace } from './pace.ts'
import { MIRROR_STOPPED, partitionsByLeader, sameLayout } from './service.ts'
import { bytesPerSecondOf } from './settings.ts'
import { startOver } from './start-over.ts'

const MIRROR_STALLED = 'mirror-stalled'
/** Elections and route changes fail a round or two, and are worth no alarm. */
const QUIET_FAILURES = 6
const MAX_BACKOFF_MS = 2000
const LAYOUT_CHECK_MS = 2000

export function isMirrored(topic: Topic): boolean {
  return topic.reads === 'kafka' && topic.phase !== 'classic' && !topic.deleted
}

export class MirrorTask {
  readonly #context: ConnectorContext<unknown, Needs>
  readonly #topicId: string
  readonly #pace = new Pace(() => bytesPerSecondOf(this.#topic()))
  readonly #watch: CleanerWatch
  #failures = 0
  #mayHaveAlarms = true

  constructor(context: ConnectorContext<unknown, Needs>, topicId: string) {
    this.#context = context
    this.#topicId = topicId
    this.#watch = new CleanerWatch(context.services, () => this.#topic())
    context.defer(context.services.topics.onChange(() => this.#pace.changed.ring()))
  }

  async run(): Promise<void> {
    const { signal, services } = this.#context
    await services.topics.refresh()
    while (!signal.aborted && isMirrored(this.#topic())) {
      try {
        await this.#followLeaders().catch((error: unknown) => this.#startOverAfter(error))
      } catch (error) {
        if (signal.aborted) break
        await this.#failed(error)
        await pause(Math.min(MAX_BACKOFF_MS, 5 * 2 ** this.#failures), signal)
      }
    }
    if (!isMirrored(this.#topic())) await this.#clearAlarms()
  }

  #topic(): Topic {
    const topic = this.#context.services.topics.byId(this.#topicId)
    if (topic) return topic
    throw new IcebridgeError('missing', `No topic has the id ${this.#topicId}.`)
  }

  async #followLeaders(): Promise<void> {
    const { services, lease } = this.#context
    const layout = await this.#layout()
    const leaders = await this.#positions(layout)
    const ended = new AbortController()
    const kafka = services.classic.dedicated()
    const stop = (): void => {
      ended.abort()
      kafka.close()
    }
    const following: Following = {
      ...services,
      kafka,
      lease,
      pace: this.#pace,
      watch: this.#watch,
      topic: () => this.#topic(),
      healthy: () => void this.#clearAlarms().catch(() => undefined),
    }
    const running = [
      this.#untilChanged(layout, ended.signal),
      ...leaders.map(([brokerId, led]) => follow(following, brokerId, led, ended.signal)),
    ]
    this.#context.signal.addEventListener('abort', stop)
    if (this.#context.signal.aborted) stop()
    try {
      await Promise.race(running)
    } finally {
      this.#context.signal.removeEventListener('abort', stop)
      stop()
      await Promise.allSettled(running)
    }
  }

  async #startOverAfter(error: unknown): Promise<void> {
    if (!(error instanceof MissedCleaning)) throw error
    const { services, lease, log } = this.#context
    const topic = this.#topic()
    await startOver(services, topic, await this.#layout(), { lease, watch: this.#watch }, error)
    log.warn({ topic: topic.name, reason: error.message }, 'starting a mirror over')
  }

  async #layout(): Promise<UpstreamTopic> {
    const { classic, topics, offsets } = this.#context.services
    const { id, name, partitions } = this.#topic()
    const [layout] = await classic.describeTopics([name])
    if (layout?.id !== id) throw new IcebridgeError('unavailable', `Kafka no longer lists ${name}.`)
    const count = layout.partitions.length
    if (count > partitions) {
      await topics.grow(id, count, (transaction) => offsets.addPartitions(transaction, id, count))
    }
    return layout
  }

  async #positions(layout: UpstreamTopic): Promise<[number, Position[]][]> {
    const { services, lease, log } = this.#context
    await this.#watch.resume()
    const lost = await align(services, this.#topic(), layout, { lease, watch: this.#watch })
    if (lost.length > 0) log.warn({ topic: layout.name, loss: describeLoss(lost) }, 'truncated')
    const bounds = await services.offsets.bounds(layout.id)
    return partitionsByLeader(layout).map(([brokerId, led]) => [
      brokerId,
      led.map(({ partition, leaderEpoch }) => {
        const { highWatermark = 0n, logStart = 0n } = bounds[partition] ?? {}
        return { partition, leaderEpoch, highWatermark, logStart }
      }),
    ])
  }

  /** A moved leader fails a fetch at once. Added partitions are seen only from here. */
  async #untilChanged(layout: UpstreamTopic, signal: AbortSignal): Promise<void> {
    const { classic } = this.#context.services
    do await pause(LAYOUT_CHECK_MS, signal)
    while (!signal.aborted && sameLayout(layout, (await classic.describeTopics([layout.name]))[0]))
  }

  async #failed(error: unknown): Promise<void> {
    const { topics } = this.#context.services
    const stopped = isKind(error, 'invalid')
    if (++this.#failures > QUIET_FAILURES || stopped) {
      this.#mayHaveAlarms = true
      await topics.alarm(this.#topicId, stopped ? MIRROR_STOPPED : MIRROR_STALLED, messageOf(error))
    }
    await topics.refresh()
  }

  async #clearAlarms(): Promise<void> {
    const { topics } = this.#context.services
    this.#failures = 0
    if (!this.#mayHaveAlarms) return
    await topics.alarm(this.#topicId, MIRROR_STOPPED, undefined)
    await topics.alarm(this.#topicId, MIRROR_STALLED, undefined)
    this.#mayHaveAlarms = false
  }
}
