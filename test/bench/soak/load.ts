// A modest, steady load that touches everything for which a standalone worker keeps state.
import { setTimeout as sleep } from 'node:timers/promises'
import kafkajs, { type Kafka, type Message, type Producer } from 'kafkajs'
import { atEnd } from '../../support/cleanup.ts'
import { administer, createTopic, kafkaClient } from '../../support/kafka.ts'
import { scrape } from '../../support/metrics.ts'
import type { Worker } from '../../support/worker.ts'

const RETENTION_MS = '60000'
const KEYS = 200
const RECORDS_PER_SEND = 25
const TOPICS = ['orders', 'payments', 'balances']
const QUERY = 'per_customer'
const PARTITIONER = { createPartitioner: kafkajs.Partitioners.DefaultPartitioner }

/** Everything expires, and the caches are full, within a few minutes. */
export const FORGETFUL = {
  'compactor.interval.ms': 5000,
  'compactor.sweep.interval.ms': 60_000,
  'storage.delete.grace.ms': 10_000,
  'producer.id.expiration.ms': 30_000,
  'transactional.id.expiration.ms': 30_000,
  // A member's last heartbeat is kept for twice the longer of these.
  'group.max.session.timeout.ms': 30_000,
  'group.consumer.session.timeout.ms': 30_000,
  'offsets.retention.minutes': 1,
  'offsets.retention.check.interval.ms': 10_000,
  'verify.interval.ms': 60_000,
  'parquet.cache.bytes': 1024 * 1024,
  'wal.cache.bytes': 1024 * 1024,
  'wal.flush.ms': 100,
}
const SNAPSHOTS = { 'iceberg.snapshot.retention.ms': '30000' }
const EXPIRING = {
  ...SNAPSHOTS,
  'retention.ms': RETENTION_MS,
  'iceberg.retention.ms': RETENTION_MS,
}
const COMPACTED = { ...SNAPSHOTS, 'cleanup.policy': 'compact', 'delete.retention.ms': '10000' }

/** Something that is done again and again. */
export interface Chore {
  readonly name: string
  readonly everyMs: number
  run(round: number): Promise<unknown>
}

export interface Load {
  readonly chores: readonly Chore[]
  /** How many records of each topic, the query's too, the lasting group has read. */
  readonly consumed: ReadonlyMap<string, number>
}

function records(round: number): Message[] {
  return Array.from({ length: RECORDS_PER_SEND }, (_, index) => {
    const id = round * RECORDS_PER_SEND + index
    const customer = `c-${id % KEYS}`
    return { key: customer, value: JSON.stringify({ id, customer, note: 'x'.repeat(100) }) }
  })
}

async function startQuery(worker: Worker): Promise<void> {
  const script = `
    CREATE STREAM orders (id BIGINT, customer VARCHAR) WITH ('topic'='orders', 'value.format'='json');
    CREATE TABLE ${QUERY} AS SELECT customer, COUNT(*) AS orders, window_start, window_end
      FROM TUMBLE(orders, SIZE 10 SECONDS) GROUP BY customer, window_start, window_end`
  const { status, stderr } = await worker.cli('sql', '-e', script)
  if (status !== 0) throw new Error(`The query did not start: ${stderr}`)
  const configEntries = Object.entries(EXPIRING).map(([name, value]) => ({ name, value }))
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: QUERY, configEntries }]
  await administer(worker, (admin) => admin.alterConfigs({ validateOnly: false, resources }))
}

async function startGroup(kafka: Kafka): Promise<Map<string, number>> {
  const topics = [...TOPICS, QUERY]
  const consumed = new Map(topics.map((topic) => [topic, 0]))
  const consumer = kafka.consumer({ groupId: 'lasting', maxWaitTimeInMs: 1000 })
  atEnd(() => consumer.disconnect())
  await consumer.subscribe({ topics, fromBeginning: true })
  await consumer.run({
    async eachBatch({ batch: { topic, messages } }) {
      consumed.set(topic, (consumed.get(topic) ?? 0) + messages.length)
    },
  })
  return consumed
}

/** Every fifth transaction is aborted. */
async function transact(producer: Producer, round: number): Promise<void> {
  const transaction = await producer.transaction()
  await transaction.send({ topic: 'payments', messages: records(round) })
  await (round % 5 === 4 ? transaction.abort() : transaction.commit())
}

/** A client with names that were never seen before writes, joins a group, commits and leaves. */
async function visit(worker: Worker, round: number): Promise<void> {
  const name = `visitor-${round}`
  const kafka = kafkaClient(worker.bootstrapServers, { clientId: name })
  const plain = kafka.producer({ ...PARTITIONER, idempotent: true })
  const transactional = kafka.producer({ ...PARTITIONER, idempotent: true, transactionalId: name })
  const consumer = kafka.consumer({ groupId: name, maxWaitTimeInMs: 100 })
  try {
    await Promise.all([plain.connect(), transactional.connect()])
    await plain.send({ topic: 'orders', messages: records(round) })
    await transact(transactional, round)
    await consumer.subscribe({ topics: ['balances'] })
    await consumer.run({ eachBatch: async () => undefined })
    await consumer.commitOffsets([{ topic: 'balances', partition: 0, offset: '0' }])
  } finally {
    await Promise.all([plain, transactional, consumer].map((client) => client.disconnect()))
  }
}

export async function prepareLoad(worker: Worker): Promise<Load> {
  for (const topic of TOPICS) {
    const configs = topic === 'balances' ? COMPACTED : EXPIRING
    await createTopic(worker, topic, { partitions: 3, configs })
  }
  await startQuery(worker)
  const kafka = kafkaClient(worker.bootstrapServers)
  const plain = kafka.producer(PARTITIONER)
  const payer = kafka.producer({ ...PARTITIONER, idempotent: true, transactionalId: 'lasting' })
  for (const producer of [plain, payer]) {
    atEnd(() => producer.disconnect())
    await producer.connect()
  }
  const sendTo = (topic: string) => (round: number) =>
    plain.send({ topic, messages: records(round) })
  const chores: Chore[] = [
    { name: 'plain sends', everyMs: 500, run: sendTo('orders') },
    { name: 'keyed sends', everyMs: 1000, run: sendTo('balances') },
    { name: 'transactions', everyMs: 1000, run: (round) => transact(payer, round) },
    { name: 'visitors', everyMs: 3000, run: (round) => visit(worker, round) },
    { name: 'scrapes', everyMs: 5000, run: () => scrape(worker.url) },
    { name: 'overviews', everyMs: 5000, run: () => worker.get('/monitor/overview') },
  ]
  return { chores, consumed: await startGroup(kafka) }
}

/** Returns the number of rounds. A late round is not made up for, since a burst is not steady. */
export async function repeat(chore: Chore, goesOn: () => boolean): Promise<number> {
  let round = 0
  while (goesOn()) await Promise.all([chore.run(round++), sleep(chore.everyMs)])
  return round
}
