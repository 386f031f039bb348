// A task of the committer: keeps its share of the tables up with their change logs.
import { createHash } from 'node:crypto'
import type { Scope } from '../../runtime/plugin.ts'
import type { Database } from '../../runtime/services.ts'
import { Bell, repeat } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind, messageOf } from '../../schemas/errors.ts'
import type { OffsetMap } from '../offset-map/service.ts'
import type { Topic, Topics } from '../topics/service.ts'
import type { Committer } from './committer.ts'
import { Turns } from './turns.ts'

const CHANNEL = 'table-changes'
const POLL_MS = 5000
const UPKEEP_POLL_MS = 1000
const RECHECK_MS = 250
const ALARM = 'table-commit'
/** A hiccup of the catalog or the store is not worth an alarm. */
const FAILURES_BEFORE_ALARM = 4
/** Other errors name their own remedy. */
const OUTAGE_REMEDY =
  'Check that the catalog and the object store are up and can be reached. The table then catches up by itself.'

/** The topics whose ids hash to `index`, out of `count`. */
export interface Share {
  readonly index: number
  readonly count: number
}

export interface TaskServices {
  readonly database: Pick<Database, 'listen'>
  readonly offsets: Pick<OffsetMap, 'topicsWithChanges'>
  readonly topics: Pick<Topics, 'all' | 'byId' | 'refresh' | 'onChange' | 'alarm'>
}

export class CommitTask {
  readonly #scope: Scope
  readonly #services: TaskServices
  readonly #committer: Pick<Committer, 'step' | 'due'>
  readonly #turns = new Turns()
  readonly #wake = new Bell()
  #fenced: IcebridgeError | undefined

  constructor(scope: Scope, services: TaskServices, committer: Pick<Committer, 'step' | 'due'>) {
    this.#scope = scope
    this.#services = services
    this.#committer = committer
  }

  /** Ends when the scope stops, or with `fenced`. */
  async run(share: Share): Promise<void> {
    const { signal } = this.#scope
    const steps = new Set<Promise<void>>()
    this.#watch(share)
    while (!signal.aborted) {
      if (this.#fenced !== undefined) throw this.#fenced
      const since = this.#wake.rings
      for (const topicId of this.#turns.take(performance.now())) {
        const step = this.#step(topicId).finally(() => {
          steps.delete(step)
          this.#wake.ring()
        })
        steps.add(step)
      }
      await this.#wake.wait(this.#turns.isIdle ? POLL_MS : RECHECK_MS, signal, since)
    }
    await Promise.all(steps)
  }

  /** Every table gets a step at the start, when its topic or change log moves, and for upkeep. */
  #watch({ index, count }: Share): void {
    const { database, offsets, topics } = this.#services
    const want = (topicId: string): void => {
      if (createHash('sha256').update(topicId).digest().readUInt32BE() % count !== index) return
      this.#turns.want(topicId)
      this.#wake.ring()
    }
    const changed = new Bell()
    this.#scope.defer(database.listen(CHANNEL, () => changed.ring()))
    this.#scope.defer(topics.onChange((topic) => want(topic.id)))
    for (const topic of topics.all()) want(topic.id)
    const poll = async (): Promise<void> => (await offsets.topicsWithChanges()).forEach(want)
    repeat(this.#scope, 'looking for table changes', POLL_MS, poll, changed)
    const tend = async (): Promise<void> => this.#committer.due().forEach(want)
    repeat(this.#scope, 'looking for upkeep', UPKEEP_POLL_MS, tend)
  }

  async #step(topicId: string): Promise<void> {
    try {
      const more = await this.#committer.step(await this.#topic(topicId))
      await this.#services.topics.alarm(topicId, ALARM, undefined)
      this.#turns.succeeded(topicId)
      if (more) this.#turns.want(topicId)
    } catch (error) {
      if (isKind(error, 'fenced')) this.#fenced = error
      else await this.#fail(topicId, error)
    }
  }

  async #topic(topicId: string): Promise<Topic> {
    const { topics } = this.#services
    if (topics.byId(topicId) === undefined) await topics.refresh()
    const topic = topics.byId(topicId)
    if (topic === undefined) throw new IcebridgeError('missing', `No topic has the id ${topicId}.`)
    return topic
  }

  async #fail(topicId: string, error: unknown): Promise<void> {
    const { log, signal } = this.#scope
    if (signal.aborted) return
    const count = this.#turns.failed(topicId, performance.now())
    if (count === 1) log.warn({ err: error, topicId }, 'A table commit failed')
    const isOutage = isKind(error, 'unavailable')
    if (isOutage && count < FAILURES_BEFORE_ALARM) return
    const remedy = isOutage ? ` ${OUTAGE_REMEDY}` : ''
    await this.#services.topics
      .alarm(topicId, ALARM, `The table is not being updated. ${messageOf(error)}${remedy}`)
      .catch((failure) => log.debug({ err: failure, topicId }, 'An alarm could not be stored'))
  }
}
