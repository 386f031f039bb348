// Fetches partitions from wherever they are served. A cutover keeps their offsets.
import type { ReadPosition, Round, TopicPartition } from '../../runtime/hosted/records.ts'
import { pause, unlessAborted } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import { groupBy } from '../../schemas/group-by.ts'
import { ErrorCode, errorName, isRetriable } from '../../schemas/kafka/error-codes.ts'
import { Directory, type Needs } from './directory.ts'
import { type Answer, brokerOrigin, logOrigin, type Wanted } from './fetching.ts'

const WAIT_MS = 250
const RETRY_PAUSE_MS = 100
/** A partition that fails for this long is reported, so that it shows in the task's status. */
const PATIENCE_MS = 30_000
const LOG = 'log'

type Position = TopicPartition & { readonly offset: bigint }

interface Cursor {
  readonly topic: string
  readonly partition: number
  offset: bigint | undefined
  topicId?: string
  /** Nobody has asked for this offset, so it may follow the partition's start. */
  isFloating: boolean
  failingSinceMs?: number | undefined
}

interface Request extends Wanted {
  readonly cursor: Cursor
  readonly from: number | typeof LOG
}

export class Cursors {
  readonly #needs: Needs
  readonly #directory: Directory
  readonly #cursors: Cursor[]
  #isBusy = true

  constructor(needs: Needs, positions: readonly ReadPosition[]) {
    this.#needs = needs
    this.#directory = new Directory(needs)
    this.#cursors = positions.map((one) => ({ ...one, isFloating: one.offset === undefined }))
  }

  /** Fetches once. `take` is given each answer, and says where its partition goes on. */
  async advance(
    signal: AbortSignal,
    round: Round,
    take: (position: Position & { readonly topicId: string }, answer: Answer) => bigint,
  ): Promise<void> {
    const cursors = this.#cursors.filter((cursor) => !round.skips?.(cursor))
    // While any partition has records, an idle broker must not hold up the round.
    const waits = round.waits ?? !this.#isBusy
    const asking = this.#ask(cursors, waits ? WAIT_MS : 0, signal)
    const answered = await unlessAborted(asking, signal, 'A fetch')
    this.#isBusy = false
    for (const [{ cursor, topic, topicId, partition, offset }, answer] of answered) {
      cursor.failingSinceMs = undefined
      cursor.offset =
        offset === undefined ? answer.start : take({ topic, topicId, partition, offset }, answer)
      if (offset === undefined || cursor.offset === offset) continue
      cursor.isFloating = false
      this.#isBusy = true
    }
    // A fetch is filled in order, so the partitions take turns at being first.
    this.#cursors.push(...this.#cursors.splice(0, 1))
    const isStuck = answered.length < cursors.length || (waits && cursors.length === 0)
    if (!this.#isBusy && isStuck) await pause(RETRY_PAUSE_MS, signal)
  }

  rewind({ topic, partition, offset }: Position): void {
    const cursor = this.#cursors.find((one) => one.topic === topic && one.partition === partition)
    if (cursor) cursor.offset = offset
  }

  close(): void {
    this.#directory.close()
  }

  /** The answers that can be used. */
  async #ask(
    cursors: readonly Cursor[],
    waitMs: number,
    signal: AbortSignal,
  ): Promise<[Request, Answer][]> {
    const names = [...new Set(cursors.map(({ topic }) => topic))]
    await this.#directory.learn(names)
    const requests = cursors.flatMap((cursor) => this.#request(cursor) ?? [])
    const groups = groupBy(requests, ({ from, offset }) => `${from} ${offset === undefined}`)
    const asked = [...groups.values()].map((group) => this.#askOrigin(group, waitMs, signal))
    const answered = (await Promise.all(asked)).flat()
    // A shell would call an offset of the log out of range.
    if (answered.some(([, { errorCode }]) => errorCode === ErrorCode.OFFSET_OUT_OF_RANGE)) {
      await this.#needs.topics.refresh()
    }
    return answered.filter(([request, answer]) => this.#accepts(request, answer))
  }

  #request(cursor: Cursor): Request | undefined {
    const { topic, partition, offset } = cursor
    const place = this.#directory.place(topic, 'reads')
    if (place.to === 'nowhere') return this.#failed(cursor, place.why)
    const topicId = place.to === 'log' ? place.topic.id : place.layout.id
    cursor.topicId ??= topicId
    if (topicId !== cursor.topicId) {
      const message = `The topic ${topic} was deleted and created again. Reset the connector's offsets.`
      throw new IcebridgeError('invalid', message)
    }
    const from = place.to === 'log' ? LOG : (place.layout.partitions[partition]?.leader ?? -1)
    if (from === -1) return this.#failed(cursor, 'it has no leader')
    return { cursor, from, topic, topicId, partition, offset }
  }

  async #askOrigin(
    group: readonly Request[],
    waitMs: number,
    signal: AbortSignal,
  ): Promise<[Request, Answer][]> {
    const { from = LOG, offset } = group[0] ?? {}
    const origin =
      from === LOG ? logOrigin(this.#needs.log) : brokerOrigin(this.#directory.kafka, from)
    try {
      const asking =
        offset === undefined ? origin.starts(group) : origin.fetch(group, waitMs, signal)
      const answers = await asking
      return group.flatMap((request, index) => (answers[index] ? [[request, answers[index]]] : []))
    } catch (error) {
      if (!isKind(error, 'unavailable')) throw error
      for (const { cursor } of group) this.#failed(cursor, error.message)
      return []
    }
  }

  #accepts(
    { cursor, from, topic, partition, offset }: Request,
    { errorCode, damage }: Answer,
  ): boolean {
    // Once the topic has moved, what Kafka holds beyond the seal is not the topic's.
    if (from !== LOG && this.#directory.place(topic, 'reads').to !== 'kafka') return false
    if (errorCode === ErrorCode.NONE) return true
    const subject = `partition ${partition} of ${topic}`
    if (errorCode === ErrorCode.OFFSET_OUT_OF_RANGE && cursor.isFloating) {
      cursor.offset = undefined
    } else if (errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) {
      const message = `There is no offset ${offset} in ${subject}: its records were deleted, or it ends earlier. Stop the connector, and change or reset its offsets.`
      throw new IcebridgeError('invalid', message)
    } else if (isRetriable(errorCode)) {
      this.#failed(cursor, damage?.replace(/\.$/, '') ?? errorName(errorCode))
    } else {
      throw new IcebridgeError('invalid', `Cannot read ${subject}: ${errorName(errorCode)}.`)
    }
    return false
  }

  #failed(cursor: Cursor, why: string): undefined {
    this.#directory.forgetLeaders(cursor.topic)
    cursor.failingSinceMs ??= performance.now()
    if (performance.now() - cursor.failingSinceMs < PATIENCE_MS) return undefined
    const message = `Cannot read partition ${cursor.partition} of ${cursor.topic}: ${why}.`
    throw new IcebridgeError('unavailable', message)
  }
}
