// Real members under the consumer protocol (KIP-848) come and go on a standalone worker.
import { join as joinPath } from 'node:path'
import Libsql from 'libsql'
import { beforeAll, describe, expect, test } from 'vitest'
import { ConsumerGroupDescribe } from '../../schemas/kafka/codec.ts'
import { check } from '../drivers/checker.ts'
import type { GroupOptions } from '../drivers/client.ts'
import { type Consumer, startConsumer } from '../drivers/consumer.ts'
import { type Producer, startProducer } from '../drivers/producer.ts'
import type { StoredRecord } from '../drivers/records.ts'
import { only, openWire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const PARTITIONS = 6

function forgetGroups({ dataDir }: Worker): void {
  const database = new Libsql(joinPath(dataDir, 'metadata.db'))
  database.exec('delete from standalone_groups')
  database.close()
}

describe.skipIf(lacks('kafka', 'python'))('members with group.protocol=consumer', () => {
  let worker: Worker

  beforeAll(async () => {
    worker = await startWorker({ 'group.consumer.heartbeat.interval.ms': 200 })
  })

  async function startTraffic(topic: string): Promise<Producer> {
    await createTopic(worker, topic, { partitions: PARTITIONS })
    return startProducer(worker, { client: 'kafkajs', topic })
  }

  /** The group has its topic's name. */
  function join(group: string, options: Omit<GroupOptions, 'topics'>, topic = group) {
    return startConsumer(worker, { protocol: 'consumer', group, topics: [topic], ...options })
  }

  /** Waits until the members have so many partitions each, and returns the group's epoch. */
  async function untilShared(group: string, counts: readonly number[]): Promise<number> {
    const wire = await openWire(worker)
    return eventually(async () => {
      const { groups } = await wire.call(ConsumerGroupDescribe, 1, { groupIds: [group] })
      const { groupState, groupEpoch, members } = only(groups)
      const held = members.map(({ assignment }) =>
        assignment.topicPartitions.flatMap(({ partitions }) => partitions),
      )
      expect([groupState, held.map(({ length }) => length)]).toEqual(['Stable', counts])
      return groupEpoch
    })
  }

  async function untilReading(consumers: readonly Consumer[]): Promise<void> {
    for (const { received } of consumers) {
      const before = received.length
      await eventually(() => received.length > before)
    }
  }

  /** By offset, since the members' clocks say nothing about the order across a handover. */
  function receivedBy(consumers: readonly Consumer[]): StoredRecord[] {
    return consumers.flatMap(({ received }) => received).sort((a, b) => Number(a.offset - b.offset))
  }

  test('hand partitions over under traffic, and no record is lost or read twice', async () => {
    const producer = await startTraffic('orders')
    const first = await join('orders', { client: 'java' })
    const second = await join('orders', { client: 'librdkafka' })
    await untilShared('orders', [3, 3])
    await untilReading([first, second])
    const third = await join('orders', { client: 'librdkafka' }, '^ord.rs')
    await untilShared('orders', [2, 2, 2])
    await untilReading([first, second, third])

    await second.stop()
    await untilShared('orders', [3, 3])
    await untilReading([first, third])
    await first.stop()
    await untilShared('orders', [PARTITIONS])
    await producer.stop()

    const all = [first, second, third]
    await eventually(() => expect(check([producer], receivedBy(all))).toEqual({}))
    await third.stop()
    expect(all.flatMap(({ errors }) => errors)).toEqual([])
  })

  test('keep their epoch while a static member restarts, and while the worker does', async () => {
    const producer = await startTraffic('payments')
    const fixed = { client: 'librdkafka', settings: { 'group.instance.id': 'fixed' } } as const
    const first = await join('payments', fixed)
    const other = await join('payments', { client: 'java' })
    const epoch = await untilShared('payments', [3, 3])
    await untilReading([first, other])

    await first.stop()
    const successor = await join('payments', fixed)
    await untilReading([successor, other])
    await producer.stop()
    await worker.kill()
    await worker.restart()
    const later = await startProducer(worker, { client: 'kafkajs', topic: 'payments' })
    await untilReading([successor, other])
    await later.stop()

    const all = [first, other, successor]
    await eventually(() => expect(check([producer, later], receivedBy(all))).toEqual({}))
    expect(await untilShared('payments', [3, 3])).toBe(epoch)
  })

  test('that the worker has never heard of join again, as after a detach', async () => {
    const producer = await startTraffic('refunds')
    const members = [
      await join('refunds', { client: 'java' }),
      await join('refunds', { client: 'librdkafka' }),
    ]
    await untilShared('refunds', [3, 3])
    await producer.stop()
    await worker.kill()
    forgetGroups(worker)
    await worker.restart()

    await untilShared('refunds', [3, 3])
    const later = await startProducer(worker, { client: 'kafkajs', topic: 'refunds' })
    await untilReading(members)
    await later.stop()
    await eventually(() =>
      expect(check([producer, later], receivedBy(members), { mayRedeliver: true })).toEqual({}),
    )
  })
})
