// From a produce until a consumer has the record: a flush every 25 ms to S3, beside three brokers.

import { cleanUp } from '../support/cleanup.ts'
import type { Cluster } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import type { BenchRow } from './run.ts'
import { createTopics, endToEnd } from './versus/clients.ts'
import { medianOfRounds } from './versus/rounds.ts'
import { startBrokers, startIcebridge } from './versus/sides.ts'

/** The tool counts its own first, slow records, so they must be far fewer than one in a hundred. */
const RECORDS = wholeNumberIn('BENCH_RECORDS', 2000)

async function measure(cluster: Cluster): Promise<BenchRow> {
  const topics = await createTopics(cluster, 'latency')
  const { p50, p99 } = await medianOfRounds(() => endToEnd(cluster, topics, RECORDS))
  await cleanUp()
  return { 'p50 ms': p50, 'p99 ms': p99 }
}

export default async function versusEndToEnd(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka', 'postgres', 's3')) return []
  const theirs = await measure(await startBrokers())
  const { worker } = await startIcebridge({ roles: 'gateway,tasks', 'wal.flush.ms': 25 })
  return [
    { side: 'Kafka, replication 3', ...theirs },
    { side: 'Icebridge, 25 ms flush (goal 100 ms at p99)', ...(await measure(worker)) },
  ]
}
