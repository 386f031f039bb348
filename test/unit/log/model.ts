// Pipelining producers, consumers and a compactor, against a log full of faults. The seed fixes each
// producer's batches and transactions. Where a fault strikes depends on the timing of real I/O too.
import { expect } from 'vitest'
import type { Isolation, Log } from '../../../plugins/diskless/service.ts'
import { DISKLESS, type Topic } from '../../../plugins/topics/service.ts'
import { isKind } from '../../../schemas/errors.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { Dice } from '../../support/dice.ts'
import { consume, type Seen } from './batches.ts'
import { clearFaults, compact, createTopic, type LogWorker, outage, readAll } from './harness.ts'
import { type Expected, ModelProducer, type World } from './model-producer.ts'

/** By partition, its producers. The first two have no transactions. */
const PRODUCERS = [
  ['plain', 'plain'],
  ['plain', 'plain'],
  ['plain', 'v1', 'v2'],
] as const

function inOrder(records: readonly Seen[]): Seen[] {
  return records.toSorted((left, right) => Number(left.offset - right.offset))
}

class Run implements World {
  topic: Topic
  readonly #workers: readonly LogWorker[]
  readonly #seed: number
  readonly #dice: Dice
  #isProducing = true

  constructor(workers: readonly LogWorker[], topic: Topic, seed: number) {
    this.#workers = workers
    this.topic = topic
    this.#seed = seed
    this.#dice = new Dice(seed)
  }

  random(limit: number): number {
    return this.#dice.below(limit)
  }

  anyLog(): Log {
    return this.#anyWorker().log
  }

  async check(): Promise<void> {
    const sometimes = (percent: number) => () => this.random(100) < percent && outage()
    const hooks = { put: 6, get: 6, replay: 6, begin: 3, commit: 8, reply: 15 }
    for (const { faults } of this.#workers) {
      for (const [name, percent] of Object.entries(hooks)) {
        Object.assign(faults, { [name]: sometimes(percent) })
      }
    }
    const partitions = PRODUCERS.map(
      (_, partition): Expected => ({ partition, committed: [], aborted: [], markers: [] }),
    )
    const producers = partitions.flatMap((expected) =>
      PRODUCERS[expected.partition]?.map((kind, id) => {
        const plan = new Dice(this.#seed * 100 + expected.partition * 10 + id)
        const producer = new ModelProducer(this, expected, id, plan)
        return kind === 'plain' ? producer.produce() : producer.transact(kind === 'v2')
      }),
    )
    const [consumed] = await Promise.all([
      Promise.all(partitions.map(({ partition }) => this.#consume(partition))),
      this.#disturb(),
      Promise.all(producers).finally(() => {
        this.#isProducing = false
      }),
    ])
    this.#workers.forEach(clearFaults)
    for (const expected of partitions) {
      await this.#compare(expected, consumed[expected.partition] ?? [])
    }
  }

  async #compare(expected: Expected, consumed: Seen[]): Promise<void> {
    const { partition, markers } = expected
    const committed = inOrder(expected.committed)
    expect(consumed).toEqual(committed.slice(0, consumed.length))
    // Each record and each marker has taken one offset, and nothing else has.
    const end = BigInt(committed.length + expected.aborted.length + markers.length)
    const bounds = (await this.anyLog().bounds(this.topic.id))[partition]
    expect(bounds).toMatchObject({ highWatermark: end, lastStable: end })
    for (const worker of this.#workers) {
      const read = () => readAll(worker, this.topic, partition, 0n, isolationIn(partition))
      expect(await read()).toEqual(committed)
      await compact(worker, this.topic)
      expect(await read()).toEqual(committed)
    }
  }

  #anyWorker(): LogWorker {
    return this.#workers[this.random(this.#workers.length)] as LogWorker
  }

  async #consume(partition: number): Promise<Seen[]> {
    const all: Seen[] = []
    const key = { topicId: this.topic.id, partition, isolation: isolationIn(partition) }
    for (let offset = 0n; this.#isProducing; ) {
      const log = this.anyLog()
      const read = { ...key, offset, maxBytes: this.random(600) }
      await log.waitForData([read], 50, new AbortController().signal)
      const [fetched] = await log.fetch([read], 10_000)
      expect([ErrorCode.NONE, ErrorCode.KAFKA_STORAGE_ERROR]).toContain(fetched?.errorCode)
      const { seen, next } = consume(fetched?.records ?? [], offset, fetched?.aborted)
      all.push(...seen)
      offset = next
    }
    return all
  }

  /** Compacts, deletes what that frees, and moves the route epoch. */
  async #disturb(): Promise<void> {
    while (this.#isProducing) {
      const worker = this.#anyWorker()
      await compact(worker, this.topic, 500 + this.random(3000)).catch((error: unknown) => {
        if (!isKind(error, 'unavailable')) throw error
      })
      if (this.random(5) === 0) this.topic = await worker.topics.reroute(this.topic, DISKLESS)
      await new Promise(setImmediate)
    }
  }
}

function isolationIn(partition: number): Isolation {
  return partition === 0 ? undefined : 'committed'
}

/** Every committed record is read once, in order, at its offset, and nothing else is. */
export async function checkModel(
  workers: readonly [LogWorker, ...LogWorker[]],
  seed: number,
): Promise<void> {
  await new Run(workers, await createTopic(workers[0], PRODUCERS.length), seed).check()
}
