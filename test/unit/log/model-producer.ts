// The model's producers: idempotent ones, and transactional ones with their coordinator's markers.
import { expect } from 'vitest'
import type { Log, Marker, Permit } from '../../../plugins/diskless/service.ts'
import type { Topic } from '../../../plugins/topics/service.ts'
import { isKind } from '../../../schemas/errors.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Dice } from '../../support/dice.ts'
import { batch, from, type Seen, within } from './batches.ts'

const BATCHES_EACH = 15
const TRANSACTIONS_EACH = 4
const MAX_IN_FLIGHT = 5
const RETRIABLE: number[] = [ErrorCode.KAFKA_STORAGE_ERROR, ErrorCode.NOT_ENOUGH_REPLICAS]

export interface World {
  readonly topic: Topic
  /** A whole number below `limit`. */
  random(limit: number): number
  anyLog(): Log
}

/** What a partition should hold. */
export interface Expected {
  readonly partition: number
  readonly committed: Seen[]
  readonly aborted: Seen[]
  /** As the coordinator has written them, each at its source offset. */
  readonly markers: Marker[]
}

export class ModelProducer {
  readonly #world: World
  readonly #expected: Expected
  readonly #id: number
  /** Its own, so that what it writes does not depend on the others, or on its retries. */
  readonly #plan: Dice
  #epoch = 0
  #sequence = 0
  #lastOffset = -1n

  constructor(world: World, expected: Expected, id: number, plan: Dice) {
    this.#world = world
    this.#expected = expected
    this.#id = id
    this.#plan = plan
  }

  async produce(): Promise<void> {
    this.#expected.committed.push(...(await this.#send(BATCHES_EACH)))
  }

  async transact(isV2: boolean): Promise<void> {
    const { markers, committed, aborted } = this.#expected
    for (let count = 0; count < TRANSACTIONS_EACH; count++) {
      const permit = { markerCursor: BigInt(markers.length), isV2 }
      const sent = await this.#send(this.#plan.between(1, 3), permit)
      const late = batch(['late'], within(this.#id, this.#sequence, this.#epoch))
      const isCommit = this.#plan.oneIn(2)
      ;(isCommit ? committed : aborted).push(...sent)
      if (isV2) [this.#epoch, this.#sequence] = [this.#epoch + 1, 0]
      const producer = { producerId: BigInt(this.#id), producerEpoch: this.#epoch }
      const sourceOffset = BigInt(markers.length)
      markers.push({ ...producer, isCommit, coordinatorEpoch: 0, sourceOffset })
      await Promise.all([this.#drain(), this.#drain()])
      await this.#isRefused(late, permit)
    }
  }

  async #drain(): Promise<void> {
    const { partition, markers } = this.#expected
    for (let isDone = false; !isDone; ) {
      const { topic } = this.#world
      const log = this.#world.anyLog()
      const cursor = Number((await log.markerCursors(topic.id))[partition])
      try {
        await log.appendMarkers([{ topic, partition, markers: markers.slice(cursor) }])
        isDone = true
      } catch (error) {
        if (!isKind(error, 'unavailable')) throw error
      }
    }
  }

  async #isRefused(records: Buffer, permit: Permit): Promise<void> {
    const append = {
      topic: this.#world.topic,
      partition: this.#expected.partition,
      records,
      permit,
    }
    const [appended] = await this.#world.anyLog().writer().append([append])
    const fenced = permit.isV2 ? ErrorCode.INVALID_PRODUCER_EPOCH : ErrorCode.INVALID_TXN_STATE
    expect([...RETRIABLE, fenced]).toContain(appended?.errorCode)
  }

  /** Like Java's client: five requests in flight, and all sent again from the first that failed. */
  async #send(batchCount: number, permit?: Permit): Promise<Seen[]> {
    const world = this.#world
    const { partition } = this.#expected
    const unsent = Array.from({ length: batchCount }, () => {
      const name = (at: number): string => `${this.#id}:${this.#epoch}:${this.#sequence + at}`
      const values = Array.from({ length: this.#plan.between(1, 3) }, (_, at) => name(at))
      const records = batch(values, (permit ? within : from)(this.#id, this.#sequence, this.#epoch))
      this.#sequence += values.length
      return { values, records }
    })
    const acknowledged: Seen[] = []
    let writer = world.anyLog().writer()
    while (unsent.length > 0) {
      if (world.random(4) === 0) writer = world.anyLog().writer()
      const window = unsent.slice(0, MAX_IN_FLIGHT)
      const answers = []
      for (const { records } of window) {
        const answer = writer.append([{ topic: world.topic, partition, records, permit }])
        answers.push(answer)
        // The next request may be read at once, a little later, or only after this one has failed.
        await [undefined, new Promise(setImmediate), answer][world.random(3)]
      }
      let isLost = false
      for (const [index, appended] of (await Promise.all(answers)).flat().entries()) {
        if (appended.errorCode !== ErrorCode.NONE) expect(RETRIABLE).toContain(appended.errorCode)
        isLost ||= appended.errorCode !== ErrorCode.NONE || world.random(12) === 0
        if (isLost) continue
        expect(appended.baseOffset).toBeGreaterThan(this.#lastOffset)
        for (const [at, value] of window[index]?.values.entries() ?? []) {
          this.#lastOffset = appended.baseOffset + BigInt(at)
          acknowledged.push({ offset: this.#lastOffset, value })
        }
        unsent.shift()
      }
    }
    return acknowledged
  }
}
