// A change of leader that falls into a cutover, with a producer's batches in flight.
import { describe, expect, test } from 'vitest'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { only, openWire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, startKafka } from '../support/kafka.ts'
import { migrate } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker } from '../support/worker.ts'

function batchAt(baseSequence: number): Buffer {
  const record = { timestamp: BigInt(Date.now()), value: Buffer.alloc(100) }
  return encodeRecords([record], { producerId: 1_000_000n, producerEpoch: 0, baseSequence })
}

describe.skipIf(lacks('kafka'))('a batch behind one that a former leader refused', () => {
  test('is refused alike by the log, so that its producer keeps its epoch', async () => {
    const topic = 'payments'
    const kafka = await startKafka({ brokers: 2 })
    await createTopic(kafka, topic, { partitions: 1, replicas: 2 })
    const worker = await startWorker({ 'bootstrap.servers': kafka.bootstrapServers })
    const { leaderId, replicaNodes } = await eventually(async () =>
      only((await (await openWire(worker)).describe(topic)).partitions),
    )
    const leader = await openWire(worker.gatewayPort + 1 + leaderId)
    const other = only(replicaNodes.filter((id) => id !== leaderId))
    const follower = await openWire(worker.gatewayPort + 1 + other)
    const send = async (wire: typeof leader, sequence: number) =>
      (await wire.produce(topic, batchAt(sequence))).errorCode

    await eventually(async () => (await send(leader, 0)) === ErrorCode.NONE)
    await eventually(async () => (await send(follower, 1)) === ErrorCode.NOT_LEADER_OR_FOLLOWER)
    await migrate(worker, topic)

    expect(await send(follower, 2)).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER)
    expect(await send(leader, 2)).toBe(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER)
    expect([await send(follower, 1), await send(follower, 2)]).toEqual([0, 0])
    expect(await send(follower, 9)).toBe(ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER)
  })
})
