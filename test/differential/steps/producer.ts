// A producer as a script sees it, and the Produce step.
import { Produce, type ProduceResponse } from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import { ask, type Script, type Step } from '../step.ts'
import { batchOf, type Contents, pickContents } from './batches.ts'
import { pickPartitions, TOPIC, type Topic } from './topic.ts'

export const SEQUENCE_COUNT = 2 ** 31
const CLOSED = 'the connection closes'

export interface Write extends Contents {
  readonly version: number
  readonly acks: number
  readonly to: readonly { readonly partition: number; readonly sequence: number }[]
  readonly producer?: string
  readonly epoch?: number
  readonly isTransactional?: boolean
  readonly namesTransaction?: boolean
  /** For the table of allowed differences: see `Producer.isShutOut`. */
  readonly isShutOut?: boolean
}

/** What a well-behaved client would remember. */
export class Producer {
  readonly alias: string
  /** 0 without transactions. */
  readonly transactionVersion: 0 | 1 | 2
  readonly acknowledged: Write[] = []
  /** The next one for each partition. */
  readonly sequences = new Map<number, number>()
  /** The partitions in which its transaction has records. */
  readonly open = new Set<number>()
  /** For each other one, the lowest sequence that has tried to begin a transaction there. */
  readonly #lowestTried = new Map<number, number>()
  epoch = 0

  constructor(alias: string, transactionVersion: 0 | 1 | 2) {
    this.alias = alias
    this.transactionVersion = transactionVersion
  }

  moveTo(epoch: number): void {
    if (epoch !== this.epoch) this.sequences.clear()
    this.epoch = epoch
  }

  nextWrite(dice: Dice, topic: Topic, partitions = pickPartitions(dice)): Write {
    const [least, most] = (
      [
        [3, 13],
        [3, 11],
        [12, 13],
      ] as const
    )[this.transactionVersion]
    const isTransactional = this.transactionVersion > 0
    return {
      version: dice.between(least, most),
      acks: -1,
      producer: this.alias,
      epoch: this.epoch,
      to: partitions.map((partition) => ({
        partition,
        sequence: this.sequences.get(partition) ?? 0,
      })),
      ...(isTransactional && { isTransactional, namesTransaction: true }),
      ...pickContents(dice, topic),
    }
  }

  /** After a write that failed to begin a transaction, Kafka takes no higher sequence. */
  isShutOut({ to }: Write): boolean {
    return to.some(
      ({ partition, sequence }) => sequence > (this.#lowestTried.get(partition) ?? Infinity),
    )
  }

  *send(write: Write): Script {
    for (const { partition, sequence } of write.isTransactional ? write.to : []) {
      const lowest = Math.min(sequence, this.#lowestTried.get(partition) ?? sequence)
      if (!this.open.has(partition) || write.epoch !== this.epoch)
        this.#lowestTried.set(partition, lowest)
    }
    const answer = yield* ask(produce(write))
    if (answer === CLOSED) return
    const outcomes = answer.responses.flatMap(({ partitionResponses }) => partitionResponses)
    const taken = write.to.filter(({ partition }) =>
      outcomes.some(({ index, errorCode }) => index === partition && errorCode === 0),
    )
    if (taken.length === 0 || this.acknowledged.includes(write)) return
    this.acknowledged.push(write)
    if (this.transactionVersion === 0) this.moveTo(Math.max(this.epoch, write.epoch ?? 0))
    if (write.epoch !== this.epoch) return
    for (const { partition, sequence } of taken) {
      this.sequences.set(partition, (sequence + write.count) % SEQUENCE_COUNT)
      if (!write.isTransactional) continue
      this.open.add(partition)
      this.#lowestTried.delete(partition)
    }
  }
}

export function produce(write: Write): Step<ProduceResponse | typeof CLOSED> {
  const { version, acks, to, producer = '', epoch, isTransactional, namesTransaction } = write
  return {
    name: 'Produce',
    args: write,
    play(client) {
      const producerId = client.producerIds.get(producer)
      const options = { producerId, producerEpoch: epoch, isTransactional }
      const partitionData = to.map(({ partition, sequence }) => ({
        index: partition,
        records: batchOf(write, { ...options, baseSequence: sequence }),
      }))
      const transactionalId = namesTransaction ? client.name(producer) : null
      const topicData = [{ ...client.topic(TOPIC), partitionData }]
      return client
        .call(Produce, version, { transactionalId, acks, timeoutMs: 60_000, topicData })
        .catch((error: Error) => (error.message === 'closed' ? CLOSED : Promise.reject(error)))
    },
  }
}
