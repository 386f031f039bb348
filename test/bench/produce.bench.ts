// What producing costs: through the gateway with Kafka's own perf tool, and in the log alone.
// Compaction is off, and has a benchmark of its own.

import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Dialect } from '../../runtime/services.ts'
import { cleanUp, scratchFolder } from '../support/cleanup.ts'
import { createTopic as createKafkaTopic, kafkaTool, startKafka } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { startWorker } from '../support/worker.ts'
import { batch, from } from '../unit/log/batches.ts'
import { createTopic, freshSite, startLog } from '../unit/log/harness.ts'
import type { BenchRow } from './run.ts'
import { cpuSeconds, peakMib } from './usage.ts'

const RECORD_BYTES = 1024
const PERF_RECORDS = wholeNumberIn('BENCH_RECORDS', 1_000_000)
const FLUSHES = 400

async function withPerfTool(): Promise<BenchRow[]> {
  const kafka = await startKafka()
  const worker = await startWorker({
    'bootstrap.servers': kafka.bootstrapServers,
    roles: 'gateway',
  })
  const { pid } = worker.program.child
  // Left to make up each record, the tool spends its core on random numbers.
  const payloads = join(await scratchFolder(), 'payloads')
  const line = (): string => randomBytes(RECORD_BYTES / 2).toString('hex')
  writeFileSync(payloads, Array.from({ length: 1000 }, line).join('\n'))
  const rows: BenchRow[] = []
  const cases = [
    [4, 1_000_000, 100],
    [16, 262_144, 100],
    [16, 16_384, 5],
    [1, 16_384, 5],
  ] as const
  for (const [partitions, batchBytes, lingerMs] of cases) {
    const topic = `perf-${rows.length}`
    await createKafkaTopic(worker, topic, { partitions, configs: { 'diskless.enable': 'true' } })
    const records = Math.ceil(PERF_RECORDS / (batchBytes > 16_384 ? 1 : partitions > 1 ? 4 : 16))
    const before = cpuSeconds(pid)
    const { status, stdout, stderr } = await kafkaTool(
      'producer-perf-test',
      [
        ...['--topic', topic, '--num-records', `${records}`, '--payload-file', payloads],
        ...[
          '--throughput',
          '-1',
          '--producer-props',
          `bootstrap.servers=${worker.bootstrapServers}`,
        ],
        ...[`batch.size=${batchBytes}`, `linger.ms=${lingerMs}`],
      ],
      { jvmFlags: [] },
    )
    const summary = new RegExp(`^${records} records sent.*\\(([\\d.]+) MB/sec`, 'm').exec(stdout)
    if (status !== 0 || summary === null)
      throw new Error(`The perf tool failed: ${stdout}${stderr}`)
    rows.push({
      case: `perf tool, ${partitions} partitions, batch.size ${batchBytes}, linger.ms ${lingerMs}`,
      'MB per CPU-s': (records * RECORD_BYTES) / 1e6 / (cpuSeconds(pid) - before),
      'MiB/s': Number(summary[1]),
      'peak RSS MiB': peakMib(pid),
    })
  }
  return rows
}

async function logAlone(dialect: Dialect, batchesPerFlush: number): Promise<BenchRow> {
  const worker = await startLog(await freshSite(dialect), { flushBytes: 2 ** 23 })
  const topic = await createTopic(worker)
  const writer = worker.log.writer()
  const values = Array<string>(15).fill('x'.repeat(RECORD_BYTES))
  let sequence = 0
  let cpuMs = 0
  for (let flush = -FLUSHES / 2; flush < FLUSHES; flush++) {
    const appends = Array.from({ length: batchesPerFlush }, () => {
      const records = batch(values, from(1, values.length * sequence++))
      return { topic, partition: 0, records }
    })
    const before = process.cpuUsage()
    const appended = await writer.append(appends)
    const { user, system } = process.cpuUsage(before)
    if (appended.some(({ errorCode }) => errorCode !== 0)) throw new Error('An append failed')
    if (flush >= 0) cpuMs += (user + system) / 1000
  }
  const megabytes = (FLUSHES * batchesPerFlush * values.length * RECORD_BYTES) / 1e6
  return {
    case: `log alone on ${dialect}, ${batchesPerFlush} x 15 KiB a flush`,
    'MB per CPU-s': megabytes / (cpuMs / 1000),
    'CPU ms a commit': cpuMs / FLUSHES,
  }
}

export default async function produce(): Promise<BenchRow[]> {
  const canRunPerfTool = process.platform === 'linux' && PERF_RECORDS > 0 && !lacks('kafka')
  const rows = canRunPerfTool ? await withPerfTool() : []
  await cleanUp()
  rows.push(await logAlone('sqlite', 1), await logAlone('sqlite', 16))
  return rows
}
