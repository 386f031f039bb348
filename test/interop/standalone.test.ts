// With nothing but a worker: JSON goes in with KafkaJS, and comes out in a group and as a table.
import { expect, test } from 'vitest'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { kafkaClient } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { readTable } from '../support/table.ts'
import { startWorker } from '../support/worker.ts'

const ORDERS = [
  { id: 1n, item: 'tea' },
  { id: 2n, item: 'rice' },
]
const VALUES = ORDERS.map(({ id, item }) => `{"id":${id},"item":"${item}"}`)

test.skipIf(lacks('python'))('a topic that a producer creates is a log and a table', async () => {
  const worker = await startWorker({
    'compactor.interval.ms': 100,
    'group.initial.rebalance.delay.ms': 0,
  })
  const kafka = kafkaClient(worker.bootstrapServers)
  const producer = kafka.producer({ allowAutoTopicCreation: true })
  await producer.connect()
  await producer.send({ topic: 'orders', messages: VALUES.map((value) => ({ value })) })
  await producer.disconnect()

  const consumer = kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 100 })
  atEnd(() => consumer.disconnect())
  const consumed: string[] = []
  await consumer.subscribe({ topic: 'orders', fromBeginning: true })
  await consumer.run({
    async eachMessage({ message }) {
      consumed[Number(message.offset)] = String(message.value)
    },
  })
  await eventually(() => expect(consumed).toEqual(VALUES))
  await consumer.disconnect()

  await eventually(async () =>
    expect((await readTable(worker, 'kafka.orders')).rows).toMatchObject(ORDERS),
  )
})
