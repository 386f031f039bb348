// Watches a topic's log grow, and compares that with what the workers have passed on.
import { deadline, pause } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type {
  Hearing,
  Pace,
  Passage,
  Question,
  Testimony,
  UpstreamTopic,
} from '../../gateway/service.ts'
import { insist } from '../kafka-view.ts'
import { Unknown } from './finding.ts'
import { markersAmong } from './markers.ts'
import type { Planning } from './planning.ts'
import { type Mark, silenceOf, type Unseen, unseenBetween, watchesOf } from './unseen.ts'

const ELECTION_MS = 2000
/** Starting a mirror changes no client's way. */
const FIRST_EPOCH = 1
const MAX_MARKS = 256
/** Unseen records are confirmed by more of them, within three times the watch. */
const CONFIRMATIONS = 9
const CONFIRMATIONS_PER_WATCH = 3

export interface Writes {
  /** Whether the log grew while it was watched. */
  readonly hasGrown: boolean
  readonly unseen: readonly Unseen[]
  /** Whether unseen records went on arriving during this check. */
  readonly isOngoing: boolean
  readonly paces: readonly Pace[]
}

interface Look extends Writes {
  readonly mark: Mark
}

export function questionAbout(layout: UpstreamTopic, memberIds: readonly string[] = []): Question {
  return { name: layout.name, topicId: layout.id, partitions: layout.partitions.length, memberIds }
}

export class ProducerWatch {
  readonly #planning: Planning
  readonly #layout: UpstreamTopic
  readonly #signal: AbortSignal

  constructor(planning: Planning, layout: UpstreamTopic, signal: AbortSignal) {
    this.#planning = planning
    this.#layout = layout
    this.#signal = signal
  }

  async run(): Promise<Writes | Unknown> {
    const { marks } = this.#planning
    const { id } = this.#layout
    const earlier = marks.get(id)
    marks.delete(id)
    const resumed = earlier && (await this.#lookSince(earlier))
    if (earlier && resumed && !(resumed instanceof Unknown)) return this.#conclude(earlier, resumed)

    const hearing = await this.#ask()
    const silence = silenceOf(hearing)
    if (silence) return silence
    const { ends, setting } = await this.#readEnds()
    if (ends.every((end) => end === 0n)) {
      return { hasGrown: false, unseen: [], isOngoing: false, paces: [] }
    }
    const mark = { ends, setting: setting + watchesOf(hearing) }
    await pause(this.#planning.settings['plan.watch.ms'], this.#signal)
    const look = await this.#lookSince(mark)
    return look instanceof Unknown ? look : this.#conclude(mark, look)
  }

  /** One burst proves nothing: its producer may have stopped, or been a dead worker's client. */
  async #conclude(start: Mark, look: Look): Promise<Writes | Unknown> {
    if (look.unseen.length === 0) return this.#remember(start, look)
    const stepMs = this.#planning.settings['plan.watch.ms'] / CONFIRMATIONS_PER_WATCH
    for (let step = 0; step < CONFIRMATIONS && !this.#signal.aborted; step++) {
      await pause(stepMs, this.#signal)
      const next = await this.#lookSince(look.mark)
      if (next instanceof Unknown) return next
      if (next.unseen.length > 0) return { ...next, isOngoing: true }
    }
    return this.#remember(look.mark, look)
  }

  #remember(mark: Mark, writes: Writes): Writes {
    const { marks } = this.#planning
    const [oldest] = marks.keys()
    if (oldest !== undefined && marks.size >= MAX_MARKS) marks.delete(oldest)
    marks.set(this.#layout.id, mark)
    return writes
  }

  /** The ends are read first, so that the workers answer for everything below them. */
  async #lookSince(start: Mark): Promise<Look | Unknown> {
    const { ends, setting } = await this.#readEnds()
    const hearing = await this.#ask()
    const { testimonies } = hearing
    const mark = { ends, setting: setting + watchesOf(hearing) }
    const silence = silenceOf(hearing)
    if (silence) return silence
    if (mark.setting !== start.setting) {
      return new Unknown('a leader, a worker or the route changed during the watch')
    }
    const unseen = await this.#unseen(start.ends, ends, testimonies)
    if (unseen.length > 0 && testimonies.some(({ isComplete }) => !isComplete)) {
      return new Unknown('Kafka has lately left produces of a worker unanswered')
    }
    const hasGrown = ends.some((end, partition) => end !== start.ends[partition])
    const paces = testimonies.flatMap((testimony) => testimony.paces)
    return { mark, hasGrown, unseen, isOngoing: false, paces }
  }

  async #unseen(
    from: readonly bigint[],
    to: readonly bigint[],
    testimonies: readonly Testimony[],
  ): Promise<Unseen[]> {
    const passages: Passage[] = []
    for (const { partition, gaps } of unseenBetween(from, to, testimonies)) {
      passages.push(await markersAmong(this.#planning.classic, this.#layout, partition, gaps))
    }
    return unseenBetween(from, to, [...testimonies, { passages }])
  }

  #ask(): Promise<Hearing> {
    return this.#planning.witness.ask(questionAbout(this.#layout), this.#signal)
  }

  /** A rollback's replay writes to Kafka unwitnessed, but only between two changes of route. */
  #readEnds(): Promise<Mark> {
    const { classic, mirror, topics } = this.#planning
    const { name, id, partitions } = this.#layout
    return insist(deadline(ELECTION_MS, this.#signal), async () => {
      const [layout] = await classic.describeTopics([name])
      if (layout?.id !== id) throw new IcebridgeError('missing', `${name} was deleted.`)
      // The workers do not watch partitions that were added since the check began.
      const ends = (await mirror.kafkaOffsets(layout, 'end')).slice(0, partitions.length)
      await topics.refresh()
      const topic = topics.byId(id)
      if (topic && topic.phase !== 'mirroring' && !topic.deleted) {
        throw new IcebridgeError('conflict', `${name} is now in ${topic.phase}.`)
      }
      const leaders = layout.partitions.map(({ leaderEpoch }) => leaderEpoch).join()
      return { ends, setting: `${leaders}/${topic?.epoch ?? FIRST_EPOCH}/` }
    })
  }
}
