// Spark Structured Streaming reads a topic of a standalone worker.
import { expect, test } from 'vitest'
import { type Producer, produce } from '../drivers/producer.ts'
import { payment, paymentRecord, paymentsIn, readFrom } from '../support/adoption.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { startJavaCatalog } from '../support/java-catalog.ts'
import { createTopic } from '../support/kafka.ts'
import { startWorker } from '../support/worker.ts'
import { startSparkJob } from './old-jobs.ts'

const TOPIC = 'payments'
const BATCH = 300
const SLOWLY = { timeoutMs: 400_000, intervalMs: 3000 }

test('a streaming job gets every record once, from before its start and after', async () => {
  const [worker, catalog] = await Promise.all([startWorker(), startJavaCatalog()])
  await createTopic(worker, TOPIC, { partitions: 3 })
  const pay = (firstId: number): Promise<Producer> =>
    produce(worker, {
      client: 'kafkajs',
      topic: TOPIC,
      count: BATCH,
      record: (sequence) => paymentRecord(firstId + sequence),
    })
  async function expectPayments(count: number): Promise<void> {
    const rows = await eventually(async () => {
      if (!spark.running) return []
      const table = await readFrom(catalog, 'shop.payments')
      return table.rows.length >= count && table.rows
    }, SLOWLY)
    expect(paymentsIn(rows)).toEqual(Array.from({ length: count }, (_, id) => payment(id)))
  }

  expect((await pay(0)).errors).toEqual([])
  const checkpoint = await scratchFolder('checkpoint')
  const job = { catalogUri: catalog.uri, checkpoint, stallMs: 0, queries: [] }
  const spark = await startSparkJob(worker, job)
  await expectPayments(BATCH)

  expect((await pay(BATCH)).errors).toEqual([])
  await expectPayments(2 * BATCH)
})
