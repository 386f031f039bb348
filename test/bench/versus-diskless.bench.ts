// Produce and tail consume: a standalone worker on S3, without compaction, beside three brokers.

import { cleanUp } from '../support/cleanup.ts'
import type { Cluster } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import type { BenchRow } from './run.ts'
import { awaitAtTail, BULK, createTopics, RECORD_BYTES, writePayloads } from './versus/clients.ts'
import { cpuDuring, type Pids, peakMibOf } from './versus/cpu.ts'
import { HAS_PEERS, medianOfRounds, SCALE, sideBySide } from './versus/rounds.ts'
import { brokerPids, startBrokers, startIcebridge } from './versus/sides.ts'

const RECORDS = Math.ceil((wholeNumberIn('BENCH_MEGABYTES', 1000) * 1e6) / RECORD_BYTES)
const MEGABYTES = (SCALE * RECORDS * RECORD_BYTES) / 1e6

async function measure(cluster: Cluster, pids: Record<'servers' | 'store' | 'database', Pids>) {
  const load = { payloads: await writePayloads(), records: RECORDS, properties: BULK }
  const figures = await medianOfRounds(async (round) => {
    const send = await awaitAtTail(cluster, await createTopics(cluster, `round-${round}`), load)
    const { cpu, seconds } = await cpuDuring(pids, send)
    return {
      MB: MEGABYTES,
      seconds,
      'MB/s': MEGABYTES / seconds,
      'brokers or worker CPU-s': cpu.servers,
      'store CPU-s': cpu.store,
      'database CPU-s': cpu.database,
      'MB per CPU-s': MEGABYTES / cpu.servers,
      'with store and database': MEGABYTES / (cpu.servers + cpu.store + cpu.database),
    }
  })
  const peakMib = peakMibOf(pids.servers)
  await cleanUp()
  return { ...figures, 'peak RSS MiB': peakMib }
}

async function measureKafka() {
  const kafka = await startBrokers()
  return measure(kafka, { servers: brokerPids(kafka), store: [], database: [] })
}

export default async function versusDiskless(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka', 'postgres', 's3')) return []
  const theirs = HAS_PEERS ? await measureKafka() : undefined
  const { worker, pids } = await startIcebridge({ roles: 'gateway,tasks' })
  const { store, database } = pids
  const ours = await measure(worker, { servers: pids.worker, store, database })
  const compared = ['MB per CPU-s', 'with store and database'] as const
  return sideBySide({ peer: 'Kafka, replication 3', goal: '1.5×', compared }, theirs, ours)
}
