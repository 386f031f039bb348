// The demo's applications: ordinary KafkaJS clients that know nothing of Icebridge.
import kafkajs, { type Kafka, type Producer } from 'kafkajs'
import { pause } from '../../runtime/waiting.ts'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import { withAdmin } from './kafka-admin.ts'
import { PARTITIONS, type Run } from './stage.ts'
import type { Delivery } from './tally.ts'

const LIVE_BATCH_SIZE = 12
const LIVE_GAP_MS = 20
/** The demo keeps every record in memory, to compare them at the end. */
const MAX_RECORDS = 1_000_000

export class Writer {
  readonly acknowledged: Delivery[] = []
  /** The longest that one send has waited for its answer. The caller may reset it. */
  longestWaitMs = 0
  readonly #topic: string
  readonly #valueOf: (id: number) => Buffer
  readonly #producer: Producer
  readonly #stopped = new AbortController()
  #live: Promise<unknown> = Promise.resolve()

  constructor(kafka: Kafka, topic: string, makeValue: (id: number) => Buffer) {
    this.#topic = topic
    this.#valueOf = makeValue
    this.#producer = kafka.producer({
      idempotent: true,
      maxInFlightRequests: 1,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    })
  }

  async connect(run: Run): Promise<void> {
    run.defer(async () => {
      this.#stopped.abort()
      await this.#producer.disconnect()
    })
    await this.#producer.connect()
  }

  async send(count: number): Promise<void> {
    const messages = Array.from({ length: count }, (_, index) => {
      const id = this.acknowledged.length + index
      return { key: String(id), partition: id % PARTITIONS, value: this.#valueOf(id) }
    })
    const startMs = performance.now()
    const answers = await this.#producer.send({ topic: this.#topic, messages })
    this.longestWaitMs = Math.max(this.longestWaitMs, performance.now() - startMs)

    const offsets = new Map(answers.map((each) => [each.partition, BigInt(each.baseOffset ?? -1)]))
    for (const message of messages) {
      const offset = offsets.get(message.partition) ?? -1n
      this.acknowledged.push({ ...message, offset })
      offsets.set(message.partition, offset + 1n)
    }
  }

  goLive(): void {
    this.#live = this.#keepSending().catch((error: unknown) => error)
  }

  /** Throws if an error has reached the application. */
  async stop(): Promise<void> {
    this.#stopped.abort()
    const cause = await this.#live
    if (cause === undefined) return
    const message = `The producer of ${this.#topic} got an error: ${messageOf(cause)}`
    throw new IcebridgeError('unavailable', message, { cause })
  }

  async #keepSending(): Promise<void> {
    const { signal } = this.#stopped
    while (!signal.aborted && this.acknowledged.length < MAX_RECORDS) {
      await this.send(LIVE_BATCH_SIZE)
      await pause(LIVE_GAP_MS, signal)
    }
  }
}

/** What a consumer group has received of a topic so far. */
export type Received = (topic: string) => readonly Delivery[]

export async function startReader(
  run: Run,
  kafka: Kafka,
  groupId: string,
  topics: string[],
): Promise<Received> {
  const received = new Map(topics.map((topic): [string, Delivery[]] => [topic, []]))
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 200 })
  run.defer(async () => {
    await consumer.disconnect()
    // Kafka expires an empty group by itself, so a refusal is not worth a message.
    await withAdmin(kafka, (admin) => admin.deleteGroups([groupId])).catch(() => undefined)
  })
  await consumer.connect()
  await consumer.subscribe({ topics, fromBeginning: true })
  await consumer.run({
    async eachBatch({ batch: { topic, partition, messages } }) {
      for (const { key, offset, value } of messages) {
        const delivery = { key: String(key), partition, offset: BigInt(offset) }
        received.get(topic)?.push({ ...delivery, value: value ?? Buffer.alloc(0) })
      }
    },
  })
  return (topic) => received.get(topic) ?? []
}
