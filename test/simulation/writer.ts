// One producer's identity and sequences. It notes what it sends, and what it is told.
import { InitProducerId, Produce } from '../../schemas/kafka/codec.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { only } from '../interop/gateway/wire.ts'
import type { Dice } from '../support/dice.ts'
import { Client, errorCodesIn } from './client.ts'
import type { Sent } from './judge.ts'
import type { Machine } from './machine.ts'

export const EVENTS = 'events'
/** The compacted topic. */
export const BALANCES = 'balances'
export const PLACES = [EVENTS, BALANCES].flatMap((topic) =>
  [0, 1].map((partition) => ({ topic, partition })),
)
export type Place = (typeof PLACES)[number]

const KEY_COUNT = 12

export interface World {
  readonly machine: Machine
  readonly sent: Sent[]
  /** The offset that each group must have. */
  readonly offsets: Map<string, bigint>
}

export interface Transacting {
  readonly transactionalId: string
  readonly transactionTimeoutMs: number
  /** KIP-890: partitions join by themselves, and each transaction has its own epoch. */
  readonly isVersion2: boolean
}

export class Writer {
  readonly client: Client
  identity = { producerId: -1n, producerEpoch: -1 }
  /** The time of all its records, if that is not to be the present. */
  fixedMs: number | undefined
  readonly #world: World
  readonly #dice: Dice
  readonly #name: string
  readonly #transacting: Transacting | undefined
  readonly #sequences = new Map<Place, number>()
  #count = 0

  constructor(world: World, dice: Dice, name: string, transacting?: Transacting) {
    this.client = new Client(world.machine)
    this.#world = world
    this.#dice = dice
    this.#name = name
    this.#transacting = transacting
  }

  /** Also aborts the transaction that is open, as a successor would. */
  async initialise(): Promise<void> {
    const request = { transactionalId: null, ...this.#transacting }
    this.become(await this.client.call(InitProducerId, 4, request))
  }

  become({ producerId, producerEpoch }: Writer['identity']): void {
    this.identity = { producerId, producerEpoch }
    this.#sequences.clear()
  }

  /** Has up to three batches in flight, and then repeats in order those that were not taken. */
  async write(place: Place): Promise<Sent[]> {
    const version = this.#transacting?.isVersion2 ? 12 : 11
    const flights = Array.from({ length: this.#dice.between(1, 3) }, () => {
      const records = Array.from({ length: this.#dice.between(1, 5) }, () => this.#next(place))
      const request = this.#request(place, records)
      return { records, request, first: this.client.callOnce(Produce, version, request) }
    })
    await Promise.all(flights.map(({ first }) => first))
    for (const { records, request, first } of flights) {
      let answer = await first
      const isOverlooked = this.#dice.oneIn(8)
      if (!answer || errorCodesIn(answer).length > 0 || isOverlooked) {
        answer = await this.client.call(Produce, version, request)
      }
      const { baseOffset } = only(only(answer.responses).partitionResponses)
      for (const [index, record] of records.entries()) record.offset = Number(baseOffset) + index
    }
    return flights.flatMap(({ records }) => records)
  }

  #next(place: Place): Sent {
    const id = `${this.#name}-${this.#count++}`
    const isTombstone = place.topic === BALANCES && this.#dice.oneIn(4)
    const record = {
      ...place,
      id,
      writer: this.#name,
      key: `key-${this.#dice.below(KEY_COUNT)}`,
      value: isTombstone ? null : JSON.stringify({ id }),
      timestampMs: this.fixedMs ?? Date.now(),
      isCommitted: this.#transacting === undefined,
    }
    this.#world.sent.push(record)
    return record
  }

  #request(place: Place, sent: readonly Sent[]) {
    const baseSequence = this.#sequences.get(place) ?? 0
    this.#sequences.set(place, baseSequence + sent.length)
    const records = encodeRecords(
      sent.map(({ id, key, value, timestampMs }) => ({
        timestamp: BigInt(timestampMs),
        key: Buffer.from(key),
        value: value === null ? null : Buffer.from(value),
        headers: [{ key: 'id', value: Buffer.from(id) }],
      })),
      { ...this.identity, baseSequence, isTransactional: this.#transacting !== undefined },
    )
    return {
      acks: -1,
      timeoutMs: 30_000,
      transactionalId: this.#transacting?.transactionalId ?? null,
      topicData: [{ name: place.topic, partitionData: [{ index: place.partition, records }] }],
    }
  }
}
