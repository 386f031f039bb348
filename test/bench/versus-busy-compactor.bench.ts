// How long a produce takes while one thread compacts a backlog of JSON, beside the same when idle.

import { COMPACTOR_CONNECTOR } from '../../plugins/compactor/service.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import type { Worker } from '../support/worker.ts'
import type { BenchRow } from './run.ts'
import { BULK, createTopics, produce, steadyLoad, writePayloads } from './versus/clients.ts'
import { cpuDuring } from './versus/cpu.ts'
import { medianOfRounds, PARTITIONS } from './versus/rounds.ts'
import { startIcebridge } from './versus/sides.ts'

const RECORDS_PER_SECOND = wholeNumberIn('BENCH_RATE', 1000)
/** It must outlast the producer. */
const BACKLOG_RECORDS = wholeNumberIn('BENCH_BACKLOG_RECORDS', 10_000_000)
const BACKLOG = 'backlog'
const PATIENCE = { timeoutMs: 1_800_000, intervalMs: 1000 }

function order(id: number): string {
  const customer = { name: `customer-${id % 97}` }
  return JSON.stringify({ id, customer, cents: id * 7, express: id % 5 === 0, tags: ['web', 'eu'] })
}

async function walBytes(worker: Worker, topic: string): Promise<number> {
  return (await worker.get<{ wal_bytes: number }>(`/topics/${topic}`)).wal_bytes
}

async function tellCompactor(worker: Worker, action: 'pause' | 'resume'): Promise<void> {
  const route = `/connectors/${COMPACTOR_CONNECTOR}`
  const response = await fetch(`${worker.url}${route}/${action}`, { method: 'PUT' })
  if (!response.ok) throw new Error(await response.text())
  const wanted = action === 'pause' ? 'PAUSED' : 'RUNNING'
  await eventually(async () => {
    const { tasks } = await worker.get<{ tasks: { state: string }[] }>(`${route}/status`)
    return tasks.every(({ state }) => state === wanted)
  })
}

export default async function versusBusyCompactor(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka', 'postgres', 's3')) return []
  // A long flush interval would hide what compaction adds.
  const { worker, pids } = await startIcebridge({ 'wal.flush.ms': 25, 'parquet.threads': 1 })
  await createTopic(worker, BACKLOG, {
    partitions: PARTITIONS,
    configs: { 'value.format': 'json' },
  })
  const topics = await createTopics(worker, 'steady')
  const orders = { payloads: await writePayloads(order), records: BACKLOG_RECORDS }
  const load = steadyLoad(await writePayloads(), RECORDS_PER_SECOND, { 'batch.size': 2 ** 17 })
  const measure = () => cpuDuring(pids, () => produce(worker, topics, load))

  const figures = await medianOfRounds(async () => {
    for (const topic of [BACKLOG, ...topics]) {
      await eventually(async () => (await walBytes(worker, topic)) === 0, PATIENCE)
    }
    await tellCompactor(worker, 'pause')
    await produce(worker, [BACKLOG], { ...orders, properties: BULK })
    const idle = await measure()
    const backlogBytes = await walBytes(worker, BACKLOG)
    await tellCompactor(worker, 'resume')
    await eventually(async () => (await walBytes(worker, BACKLOG)) < backlogBytes, PATIENCE)
    const busy = await measure()
    if ((await walBytes(worker, BACKLOG)) === 0) {
      throw new Error('Compaction ended before the producer did. Raise BENCH_BACKLOG_RECORDS.')
    }
    return {
      'idle p99 ms': idle.result.p99,
      'busy p99 ms': busy.result.p99,
      'ratio (goal 2)': busy.result.p99 / idle.result.p99,
      "worker's cores, idle": idle.cpu.worker / idle.seconds,
      "worker's cores, busy": busy.cpu.worker / busy.seconds,
    }
  })
  return [figures]
}
