// Produce and tail consume: a standalone worker on S3, without compaction, beside three brokers.
import { cleanUp } from '../support/cleanup.ts'
import type { Cluster } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import type { BenchRow } from './run.ts'
import { awaitAtTail, BULK, createTopics, RECORD_BYTES, writePayloads } from './versus/clients.ts'
import { cpuDuring, type Pids } from './versus/cpu.ts'
import { medianOfRounds, SCALE, sideBySide, sizeFrom } from './versus/rounds.ts'
import { brokerPids, startBrokers, startIcebridge } from './versus/sides.ts'

const RECORDS = Math.ceil((sizeFrom('BENCH_MEGABYTES', 1000) * 1e6) / RECORD_BYTES)
const MEGABYTES = (SCALE * RECORDS * RECORD_BYTES) / 1e6

async function measure(cluster: Cluster, pids: Record<'servers' | 'store' | 'database', Pids>) {
  const load = { payloads: await writePayloads(), records: RECORDS, properties: BULK }
  return medianOfRounds(async (round) => {
    const send = await awaitAtTail(cluster, await createTopics(cluster, `round-${round}`), load)
    const { cpu, seconds } = await cpuDuring(pids, send)
    return {
      MB: MEGABYTES,
      'MB/s': MEGABYTES / seconds,
      'brokers or worker CPU-s': cpu.servers,
      'store CPU-s': cpu.store,
      'database CPU-s': cpu.database,
      'MB per CPU-s': MEGABYTES / cpu.servers,
      'with store and database': MEGABYTES / (cpu.servers + cpu.store + cpu.database),
    }
  })
}

export default async function versusDiskless(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka', 'postgres', 's3')) return []
  const kafka = await startBrokers()
  const theirs = await measure(kafka, { servers: brokerPids(kafka), store: [], database: [] })
  await cleanUp()
  const { worker, pids } = await startIcebridge({ roles: 'gateway,tasks' })
  const { store, database } = pids
  const ours = await measure(worker, { servers: pids.worker, store, database })
  const compared = ['MB per CPU-s', 'with store and database'] as const
  return sideBySide({ peer: 'Kafka, replication 3', goal: '1.5×', compared }, theirs, ours)
}
