// A transactional producer whose every request is a test's own.
import { expect } from 'vitest'
import {
  AddPartitionsToTxn,
  EndTxn,
  FindCoordinator,
  InitProducerId,
  Produce,
} from '../../schemas/kafka/codec.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { readTopic } from '../drivers/consumer.ts'
import { only, produceRequest, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import type { Cluster } from '../support/kafka.ts'

export interface Transactor {
  /** Goes on over another connection. */
  through(wire: Wire): Transactor
  add(): Promise<void>
  write(value: string): Promise<void>
  end(outcome: 'commit' | 'abort'): Promise<void>
  run(value: string, outcome: 'commit' | 'abort'): Promise<void>
}

/** For partition 0, on a cluster of one broker. A record's key is its value. */
export async function transactor(
  first: Wire,
  transactionalId: string,
  topic: string,
): Promise<Transactor> {
  let wire = first
  const { producerId, producerEpoch } = await eventually(async () => {
    await wire.call(FindCoordinator, 3, { key: transactionalId, keyType: 1 })
    const answer = await wire.call(InitProducerId, 1, {
      transactionalId,
      transactionTimeoutMs: 600_000,
    })
    expect(answer.errorCode).toBe(0)
    return answer
  })
  let baseSequence = 0
  const self: Transactor = {
    through(other) {
      wire = other
      return self
    },
    add: () =>
      eventually(async () => {
        const { resultsByTopicV3AndBelow: results } = await wire.call(AddPartitionsToTxn, 3, {
          v3AndBelowTransactionalId: transactionalId,
          v3AndBelowProducerId: producerId,
          v3AndBelowProducerEpoch: producerEpoch,
          v3AndBelowTopics: [{ name: topic, partitions: [0] }],
        })
        expect(only(only(results).resultsByPartition).partitionErrorCode).toBe(0)
      }),
    async write(text) {
      const [key, value] = [Buffer.from(text), Buffer.from(text)]
      const producer = {
        producerId,
        producerEpoch,
        baseSequence: baseSequence++,
        isTransactional: true,
      }
      const batch = encodeRecords([{ timestamp: BigInt(Date.now()), key, value }], producer)
      const { responses } = await wire.call(Produce, 9, {
        ...produceRequest({ [topic]: batch }),
        transactionalId,
      })
      expect(only(only(responses).partitionResponses).errorCode).toBe(0)
    },
    async end(outcome) {
      const request = {
        transactionalId,
        producerId,
        producerEpoch,
        committed: outcome === 'commit',
      }
      expect((await wire.call(EndTxn, 3, request)).errorCode).toBe(0)
    },
    async run(value, outcome) {
      await self.add()
      await self.write(value)
      await self.end(outcome)
    },
  }
  return self
}

export async function committedIn(cluster: Cluster, topic: string): Promise<string[]> {
  const records = await readTopic(cluster, topic, {
    settings: { 'isolation.level': 'read_committed' },
  })
  return records.map(({ value }) => `${value}`)
}
