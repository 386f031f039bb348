// How long after `commitTransaction` returns a read_committed consumer has the records.
import { startTransactor } from '../drivers/transactions/programs.ts'
import { atEnd, cleanUp } from '../support/cleanup.ts'
import { startCluster } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { type Cluster, createTopic, kafkaClient } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import type { BenchRow } from './run.ts'

const COMMITS = Number(process.env.BENCH_COMMITS ?? 200)
const FLUSH_MS = Number(process.env.BENCH_FLUSH_MS ?? 250)
const WARM_UP_COMMITS = 10
const PARTITIONS = [0, 1, 2]
const TOPIC = 'payments'

function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN
}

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

async function measure(version: number): Promise<BenchRow> {
  const cluster = await startCluster({
    kafka: { formatArgs: ['--feature', `transaction.version=${version}`] },
    workers: [{}, {}],
    settings: { 'wal.flush.ms': FLUSH_MS },
  })
  await createTopic(cluster, TOPIC, {
    partitions: PARTITIONS.length,
    configs: { 'diskless.enable': 'true' },
  })
  const arrivedMs = await watchArrivals(cluster)
  const producer = await startTransactor(cluster, 'java', 'bench')
  await producer.run('init')

  const commit = async (name: string) => {
    const writes = PARTITIONS.map((partition) => {
      return { topic: TOPIC, partition, label: `${name}.${partition}` }
    })
    const beganMs = performance.now()
    await producer.run('begin', ...writes, 'commit')
    return { labels: writes.map(({ label }) => label), beganMs, committedMs: performance.now() }
  }
  const visibleMs = async ({ labels }: { labels: string[] }): Promise<number> => {
    await eventually(() => labels.every((label) => arrivedMs.has(label)))
    return Math.max(...labels.map((label) => arrivedMs.get(label) ?? Number.NaN))
  }

  for (let round = 0; round < WARM_UP_COMMITS; round++)
    await visibleMs(await commit(`warm${round}`))
  const commits = []
  for (let round = 0; round < COMMITS; round++) commits.push(await commit(`timed${round}`))
  const delaysMs: number[] = []
  for (const one of commits) delaysMs.push((await visibleMs(one)) - one.committedMs)
  await cleanUp()
  const lengthsMs = commits.map(({ beganMs, committedMs }) => committedMs - beganMs)
  return {
    case: `version ${version}, ${PARTITIONS.length} partitions, back to back, two workers`,
    commits: COMMITS,
    'visible p50 ms': percentile(delaysMs, 0.5),
    'visible p99 ms': percentile(delaysMs, 0.99),
    'target ms': 2 * FLUSH_MS + 100,
    'transaction p50 ms': percentile(lengthsMs, 0.5),
  }
}

export default async function transactions(): Promise<BenchRow[]> {
  if (lacks('kafka', 'postgres', 's3')) return []
  return [await measure(1), await measure(2)]
}
