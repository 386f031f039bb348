// A transactional producer that sends one request for each call, to partition 0 of its topics.
import { expect } from 'vitest'
import {
  AddPartitionsToTxn,
  EndTxn,
  FindCoordinator,
  InitProducerId,
  Produce,
} from '../../schemas/kafka/codec.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { only, produceRequest, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'

export class WireProducer {
  readonly transactionalId: string
  producerId = -1n
  producerEpoch = -1
  readonly #wire: Wire
  readonly #isV2: boolean
  #sequences = new Map<string, number>()

  /** The wire's broker must be the only one. */
  static async start(wire: Wire, transactionalId: string, isV2: boolean): Promise<WireProducer> {
    const producer = new WireProducer(wire, transactionalId, isV2)
    await eventually(async () => {
      await wire.call(FindCoordinator, 3, { key: transactionalId, keyType: 1 })
      const request = { transactionalId, transactionTimeoutMs: 600_000 }
      const { errorCode, producerId, producerEpoch } = await wire.call(InitProducerId, 4, request)
      expect(errorCode).toBe(0)
      Object.assign(producer, { producerId, producerEpoch })
    })
    return producer
  }

  private constructor(wire: Wire, transactionalId: string, isV2: boolean) {
    this.#wire = wire
    this.transactionalId = transactionalId
    this.#isV2 = isV2
  }

  /** A copy that speaks on another connection. */
  on(wire: Wire): WireProducer {
    const copy = new WireProducer(wire, this.transactionalId, this.#isV2)
    copy.#sequences = new Map(this.#sequences)
    return Object.assign(copy, this)
  }

  /** Each topic's error code. */
  async add(...names: string[]): Promise<(number | undefined)[]> {
    const { resultsByTopicV3AndBelow: results } = await this.#wire.call(AddPartitionsToTxn, 3, {
      v3AndBelowTransactionalId: this.transactionalId,
      v3AndBelowProducerId: this.producerId,
      v3AndBelowProducerEpoch: this.producerEpoch,
      v3AndBelowTopics: names.map((name) => ({ name, partitions: [0] })),
    })
    return names.map(
      (name) => results.find((one) => one.name === name)?.resultsByPartition[0]?.partitionErrorCode,
    )
  }

  /** What has to come before a transaction's first write to these topics. */
  async join(...names: string[]): Promise<void> {
    if (this.#isV2) return
    await eventually(async () => expect(await this.add(...names)).toEqual(names.map(() => 0)))
  }

  /** Sends at once, and resolves with the error codes. */
  async write(value: string, ...names: string[]): Promise<number[]> {
    const { transactionalId, producerId, producerEpoch } = this
    const batches = names.map((name) => {
      const baseSequence = this.#sequences.get(name) ?? 0
      this.#sequences.set(name, baseSequence + 1)
      const record = { timestamp: BigInt(Date.now()), value: Buffer.from(value) }
      return [
        name,
        encodeRecords([record], { isTransactional: true, producerId, producerEpoch, baseSequence }),
      ]
    })
    const request = { ...produceRequest(Object.fromEntries(batches)), transactionalId }
    const { responses } = await this.#wire.call(Produce, this.#isV2 ? 12 : 11, request)
    return responses.map(({ partitionResponses }) => only(partitionResponses).errorCode)
  }

  async end(committed: boolean): Promise<void> {
    const { transactionalId, producerId, producerEpoch } = this
    const request = { transactionalId, producerId, producerEpoch, committed }
    const response = await this.#wire.call(EndTxn, this.#isV2 ? 5 : 4, request)
    expect(response.errorCode).toBe(0)
    if (!this.#isV2) return
    this.producerEpoch = response.producerEpoch
    this.#sequences.clear()
  }
}
