// How long after `commitTransaction` returns a read_committed consumer has the records.

import { randomUUID } from 'node:crypto'
import { startTransactor } from '../drivers/transactions/programs.ts'
import { WireProducer } from '../faults/wire-producer.ts'
import { DISKLESS_CONFIG, openWire } from '../interop/gateway/wire.ts'
import { atEnd, cleanUp } from '../support/cleanup.ts'
import { startCluster, type WorkerCluster } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { type Cluster, createTopic, kafkaClient } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { percentile } from './percentile.ts'
import type { BenchRow } from './run.ts'

const COMMITS = wholeNumberIn('BENCH_COMMITS', 100)
const FLUSH_MS = wholeNumberIn('BENCH_FLUSH_MS', 250)
const WARM_UP_COMMITS = 10
const PARTITIONS = 3
const TOPIC = 'payments'

/** When each label arrived. KafkaJS reads committed records unless told otherwise. */
async function watchArrivals(cluster: Cluster): Promise<Map<string, number>> {
  const arrivedMs = new Map<string, number>()
  const consumer = kafkaClient(cluster.bootstrapServers).consumer({ groupId: 'bench' })
  await consumer.connect()
  atEnd(() => consumer.disconnect())
  await consumer.subscribe({ topic: TOPIC, fromBeginning: true })
  await consumer.run({
    autoCommit: false,
    eachMessage: async ({ message }) => void arrivedMs.set(`${message.value}`, performance.now()),
  })
  return arrivedMs
}

/** Commits a record with each label, and resolves when the commit has returned. */
type Commit = (labels: readonly string[]) => Promise<void>

async function javaProducer(cluster: Cluster): Promise<Commit> {
  const producer = await startTransactor(cluster, 'java', 'java')
  await producer.run('init')
  return (labels) => {
    const writes = labels.map((label, partition) => ({ topic: TOPIC, partition, label }))
    return producer.run('begin', ...writes, 'commit')
  }
}

/** Its EndTxn goes straight to Kafka, which is how it looks when the relaying worker has died. */
async function unseenProducer(cluster: WorkerCluster): Promise<Commit> {
  const producer = await WireProducer.start(await openWire(cluster), 'unseen', false)
  const kafka = await openWire(cluster.kafka)
  return async (labels) => {
    await producer.join(TOPIC)
    await Promise.all(labels.map((label) => producer.write(label, TOPIC)))
    await producer.on(kafka).end(true)
  }
}

async function measure(
  name: string,
  commit: Commit,
  arrivedMs: ReadonlyMap<string, number>,
  isBackToBack: boolean,
): Promise<BenchRow> {
  const delaysMs: Promise<number>[] = []
  const lengthsMs: number[] = []
  for (let round = -WARM_UP_COMMITS; round < COMMITS; round++) {
    const labels = Array.from({ length: PARTITIONS }, () => randomUUID())
    const beganMs = performance.now()
    await commit(labels)
    const committedMs = performance.now()
    const delayMs = eventually(() => labels.every((label) => arrivedMs.has(label))).then(
      () => Math.max(...labels.map((label) => arrivedMs.get(label) ?? Number.NaN)) - committedMs,
    )
    if (round < 0 || !isBackToBack) await delayMs
    if (round < 0) continue
    delaysMs.push(delayMs)
    lengthsMs.push(committedMs - beganMs)
  }
  const visibleMs = await Promise.all(delaysMs)
  return {
    case: name,
    commits: COMMITS,
    'visible p50 ms': percentile(visibleMs, 0.5),
    'visible p99 ms': percentile(visibleMs, 0.99),
    'target ms': 2 * FLUSH_MS + 100,
    'transaction p50 ms': percentile(lengthsMs, 0.5),
  }
}

export default async function transactions(): Promise<BenchRow[]> {
  if (lacks('kafka', 'postgres', 's3')) return []
  const rows: BenchRow[] = []
  for (const version of [1, 2]) {
    const cluster = await startCluster({
      kafka: { formatArgs: ['--feature', `transaction.version=${version}`] },
      workers: [{}, {}],
      settings: { 'wal.flush.ms': FLUSH_MS },
    })
    await createTopic(cluster, TOPIC, { partitions: PARTITIONS, configs: DISKLESS_CONFIG })
    const arrivedMs = await watchArrivals(cluster)
    const java = await javaProducer(cluster)
    rows.push(await measure(`version ${version}, Java, back to back`, java, arrivedMs, true))
    if (version === 1) {
      const unseen = await unseenProducer(cluster)
      rows.push(await measure('version 1, no worker sees the EndTxn', unseen, arrivedMs, false))
    }
    await cleanUp()
  }
  return rows
}
