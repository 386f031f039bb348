// Writes records to wherever their topic is served. One batch a partition at a time keeps the order.
import type { OutgoingRecord, RecordWriter } from '../../runtime/hosted/records.ts'
import { pause, unlessAborted } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { groupBy } from '../../schemas/group-by.ts'
import { ErrorCode, errorName, isRetriable } from '../../schemas/kafka/error-codes.ts'
import type { Writer as LogWriter } from '../diskless/service.ts'
import { Backlog } from './backlog.ts'
import { Directory, type Needs, partitionCounts } from './directory.ts'
import { partitionOfKey } from './partitioner.ts'
import type { Outcome, Produces } from './producing.ts'

const FIRST_BACKOFF_MS = 10
const MAX_BACKOFF_MS = 250
/** Longer than a cutover may hold writes. After that, the trouble shows in the task's status. */
const PATIENCE_MS = 60_000
const TOO_LARGE: readonly number[] = [ErrorCode.MESSAGE_TOO_LARGE, ErrorCode.RECORD_LIST_TOO_LARGE]

function describe({ errorCode, errorMessage }: Outcome): string {
  return errorName(errorCode) + (errorMessage ? ` (${errorMessage})` : '')
}

export class Writer implements RecordWriter {
  readonly #needs: Needs
  readonly #produces: Produces
  readonly #directory: Directory
  readonly #logWriter: LogWriter
  /** Records without a key share a partition, another one at each write. */
  #turn = 0

  constructor(needs: Needs, produces: Produces) {
    this.#needs = needs
    this.#produces = produces
    this.#directory = new Directory(needs)
    this.#logWriter = needs.log.writer()
  }

  write(records: readonly OutgoingRecord[], signal: AbortSignal): Promise<void> {
    return unlessAborted(this.#write(records, signal), signal, 'Writing records')
  }

  close(): void {
    this.#directory.close()
  }

  async #write(records: readonly OutgoingRecord[], signal: AbortSignal): Promise<void> {
    const byTopic = groupBy(records, ({ topic }) => topic)
    await this.#directory.learn([...byTopic.keys()])
    // Every topic is checked first, so that a wrong one does not repeat the others' records.
    const work: [string, Backlog[]][] = []
    for (const [topic, ofTopic] of byTopic) work.push([topic, await this.#divide(topic, ofTopic)])
    this.#turn++
    const results = await Promise.allSettled(
      work.map(([topic, backlogs]) => this.#deliver(topic, backlogs, signal)),
    )
    for (const result of results) if (result.status === 'rejected') throw result.reason
  }

  async #divide(topic: string, records: readonly OutgoingRecord[]): Promise<Backlog[]> {
    const highest = records.reduce((most, { partition = 0 }) => Math.max(most, partition), 0)
    let count = this.#knownCount(topic)
    if (count <= highest) count = (await partitionCounts(this.#needs, [topic])).get(topic) ?? 0
    if (count === 0) {
      throw new IcebridgeError('unavailable', `The topic ${topic} does not exist. Create it.`)
    }
    if (count <= highest) {
      throw new IcebridgeError('invalid', `The topic ${topic} has no partition ${highest}.`)
    }
    const partitionOf = ({ partition, key }: OutgoingRecord): number =>
      partition ?? (key ? partitionOfKey(key, count) : this.#turn % count)
    return [...groupBy(records, partitionOf)].map(([partition, own]) => new Backlog(partition, own))
  }

  #knownCount(topic: string): number {
    const place = this.#directory.place(topic, 'reads')
    if (place.to === 'nowhere') return 0
    return place.to === 'log' ? place.topic.partitions : place.layout.partitions.length
  }

  async #deliver(topic: string, all: readonly Backlog[], signal: AbortSignal): Promise<void> {
    let healthyMs = performance.now()
    let backoffMs = FIRST_BACKOFF_MS
    for (let left = all; left.length > 0; left = left.filter(({ isEmpty }) => !isEmpty)) {
      const trouble = await this.#round(topic, left, signal)
      if (trouble === undefined) {
        healthyMs = performance.now()
        backoffMs = FIRST_BACKOFF_MS
        continue
      }
      if (performance.now() - healthyMs > PATIENCE_MS) {
        throw new IcebridgeError('unavailable', `Cannot write to ${topic}: ${trouble}.`)
      }
      this.#directory.forgetLeaders(topic)
      await pause(backoffMs, signal)
      backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)
    }
  }

  /** Sends each backlog's next batch. Returns why some must be sent again. */
  async #round(
    name: string,
    backlogs: readonly Backlog[],
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const { topics, log } = this.#needs
    await this.#directory.learn([name])
    if (topics.byName(name)?.writes === 'log') await log.room()
    signal.throwIfAborted()
    const place = this.#directory.place(name, 'writes')
    if (place.to === 'nowhere') return place.why
    const epoch = topics.byName(name)?.epoch
    const batches = backlogs.map((one) => ({ partition: one.partition, records: one.nextBatch() }))
    const outcomes: Outcome[] = await (place.to === 'log'
      ? this.#logWriter.append(batches.map((batch) => ({ ...batch, topic: place.topic })))
      : this.#produces.send(this.#directory.kafka, place.layout, batches))

    const isFenced =
      place.to === 'kafka' &&
      outcomes.some(({ errorCode }) => TOO_LARGE.includes(errorCode)) &&
      (await this.#directory.mayBeShell(name, epoch))
    let trouble: string | undefined
    for (const [index, backlog] of backlogs.entries()) {
      const outcome = outcomes[index] ?? { errorCode: ErrorCode.REQUEST_TIMED_OUT }
      const isTooLarge = TOO_LARGE.includes(outcome.errorCode)
      if (outcome.errorCode === ErrorCode.NONE) backlog.acknowledge()
      else if (isTooLarge && isFenced) trouble = 'Kafka has fenced it'
      else if (isRetriable(outcome.errorCode)) trouble = describe(outcome)
      else if (!isTooLarge || !backlog.shrink()) {
        const message = `Partition ${backlog.partition} of ${name} refused a record: ${describe(outcome)}.`
        throw new IcebridgeError('invalid', message)
      }
    }
    return trouble
  }
}
