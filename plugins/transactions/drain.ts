// Moves a topic's markers from this worker's backlogs into the log, sharing the writes under way.
import { IcebridgeError } from '../../schemas/errors.ts'
import type { Topic } from '../topics/service.ts'
import { Backlog, type Stretch } from './backlog.ts'
import type { Needs } from './needs.ts'

type Listener = (drain: Drain) => void

export class Drain {
  readonly topicId: string
  readonly #onRead: Listener
  readonly #needs: Pick<Needs, 'topics' | 'log'>
  readonly #topic: Topic
  readonly #backlogs: Backlog[] = []
  /** By partition, the latest write under way. */
  readonly #storing = new Map<number, { readonly last: bigint; readonly done: Promise<void> }>()

  constructor(needs: Pick<Needs, 'topics' | 'log'>, topic: Topic, onRead: Listener) {
    this.topicId = topic.id
    this.#onRead = onRead
    this.#needs = needs
    this.#topic = topic
  }

  /** By partition number, for the partitions that the last `refresh` found. */
  get backlogs(): readonly Backlog[] {
    return this.#backlogs
  }

  backlog(partition: number): Backlog {
    const backlog = this.#backlogs[partition]
    if (backlog) return backlog
    const message = `The log of ${this.#topic.name} has no partition ${partition} yet.`
    throw new IcebridgeError('unavailable', message)
  }

  extend(partition: number, stretch: Stretch): void {
    this.backlog(partition).extend(stretch, performance.now())
    if (stretch.markers.length > 0) this.#onRead(this)
  }

  /** Learns how far all the workers have come, and resolves with the log's cursors. */
  async refresh(): Promise<bigint[]> {
    const cursors = await this.#needs.log.markerCursors(this.topicId)
    // A deleted topic's log has been dropped, and with it all that markers could decide.
    if (cursors.length === 0) this.#backlogs.length = 0
    for (const [partition, cursor] of cursors.entries()) {
      this.#backlogs[partition] ??= new Backlog(cursor)
      this.#backlogs[partition].settle(cursor)
    }
    return cursors
  }

  /** Resolves when the log has the partition's markers up to the one at `needed`: by default, all. */
  store(partition: number, needed?: bigint): Promise<void> {
    const backlog = this.backlog(partition)
    const { markers } = backlog
    const last = markers.at(-1)?.sourceOffset
    if (last === undefined) return Promise.resolve()
    const underWay = this.#storing.get(partition)
    if (underWay && underWay.last >= (needed ?? last)) return underWay.done
    // If the write under way fails, the log refuses this one, and the next begins at the start.
    const unsent = markers
      .map((marker, index) => ({ ...marker, follows: markers[index - 1]?.sourceOffset }))
      .filter(({ sourceOffset }) => sourceOffset > (underWay?.last ?? -1n))
    const topic = this.#needs.topics.byId(this.#topic.id) ?? this.#topic
    const done: Promise<void> = this.#needs.log
      .appendMarkers([{ topic, partition, markers: unsent }])
      .then(
        () => {
          backlog.settle(last + 1n)
          if (this.#storing.get(partition)?.done === done) this.#storing.delete(partition)
        },
        (error: unknown) => {
          this.#storing.delete(partition)
          throw error
        },
      )
    this.#storing.set(partition, { last, done })
    return done
  }
}

/** One for each topic, shared by the barriers and the background work. */
export class Drains {
  readonly #needs: Pick<Needs, 'topics' | 'log'>
  readonly #byTopicId = new Map<string, Drain>()
  readonly #onRead: Listener

  constructor(needs: Pick<Needs, 'topics' | 'log'>, onRead: Listener) {
    this.#onRead = onRead
    this.#needs = needs
  }

  of(topic: Topic): Drain {
    const drain = this.#byTopicId.get(topic.id) ?? new Drain(this.#needs, topic, this.#onRead)
    this.#byTopicId.set(topic.id, drain)
    return drain
  }

  forget(topic: Topic): void {
    this.#byTopicId.delete(topic.id)
  }
}
