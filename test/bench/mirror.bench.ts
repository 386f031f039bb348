// What mirroring costs the worker. Compaction is off, and has a benchmark of its own.

import { createTopic, startKafka } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { startWorker } from '../support/worker.ts'
import { askToMigrate, fill, untilMirrored } from './migrating.ts'
import type { BenchRow } from './run.ts'
import { cpuSeconds, peakMib } from './usage.ts'

const MEGABYTES = wholeNumberIn('BENCH_MEGABYTES', 500)

export default async function mirror(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka')) return []
  const kafka = await startKafka()
  const worker = await startWorker({
    'bootstrap.servers': kafka.bootstrapServers,
    roles: 'gateway,tasks',
  })
  const { pid } = worker.program.child
  const rows: BenchRow[] = []
  const cases = [
    [4, 256],
    [48, 16],
    [4, 1],
  ] as const
  for (const [partitions, recordsPerBatch] of cases) {
    const topic = `mirror-${rows.length}`
    await createTopic(kafka, topic, { partitions })
    const megabytes = recordsPerBatch > 1 ? MEGABYTES : MEGABYTES / 10
    const bytes = await fill(kafka, topic, { partitions, recordsPerBatch, megabytes })
    const before = cpuSeconds(pid)
    await askToMigrate(worker, topic, 'mirroring')
    await untilMirrored(worker, topic)
    rows.push({
      case: `${partitions} partitions, batches of ${recordsPerBatch} x 1 KiB`,
      MB: bytes / 1e6,
      'MB per CPU-s': bytes / 1e6 / (cpuSeconds(pid) - before),
      'peak RSS MiB': peakMib(pid),
    })
  }
  return rows
}
