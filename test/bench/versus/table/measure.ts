// Sends a pipeline its rounds of orders, and measures CPU, memory and the bytes that it stores.

import { setTimeout as sleep } from 'node:timers/promises'
import { eventually } from '../../../support/eventually.ts'
import { wholeNumberIn } from '../../../support/variables.ts'
import { familyProportionalMib } from '../../usage.ts'
import { cpuDuring, type Pids } from '../cpu.ts'
import { medianOfRounds } from '../rounds.ts'
import { type Batch, produce, RECORDS_PER_ROUND } from './load.ts'
import { audit, bucketBytes, committedRows, type Pipeline } from './pipeline.ts'

const SAMPLE_MS = 1000
const CATCH_UP = { timeoutMs: wholeNumberIn('BENCH_CATCH_UP_MS', 300_000), intervalMs: SAMPLE_MS }

/** The highest sum of the processes' PSS during `work`. */
async function peakDuring<Result>(
  pids: Pids,
  work: Promise<Result>,
): Promise<Result & { peakMib: number }> {
  let peakMib = 0
  for (;;) {
    const result = await Promise.race([work, sleep(SAMPLE_MS)])
    let mib = 0
    for (const pid of pids) mib += await familyProportionalMib(pid)
    peakMib = Math.max(peakMib, mib)
    if (result) return { ...result, peakMib }
  }
}

async function fillTable(pipeline: Pipeline, batch: Batch, rows: number) {
  const rate = await produce(pipeline.cluster, pipeline.topic, batch)
  const acknowledgedMs = performance.now()
  await eventually(async () => {
    const committed = await committedRows(pipeline)
    if (committed < rows) throw new Error(`The table has ${committed} of ${rows} rows.`)
  }, CATCH_UP)
  return { rate, lagSeconds: (performance.now() - acknowledgedMs) / 1000 }
}

export async function measure(pipeline: Pipeline, batchOf: (round: number) => Promise<Batch>) {
  const { pids } = pipeline
  let rows = 0
  let cents = 0
  const medians = await medianOfRounds(async (round) => {
    const batch = await batchOf(round)
    rows += RECORDS_PER_ROUND
    cents += batch.cents
    const { cpu, result } = await cpuDuring(pids, () =>
      peakDuring([...pids.brokers, ...pids.writer], fillTable(pipeline, batch, rows)),
    )
    return {
      'records per CPU-s': RECORDS_PER_ROUND / (cpu.brokers + cpu.writer),
      'brokers CPU-s': cpu.brokers,
      'writer CPU-s': cpu.writer,
      'S3 CPU-s': cpu.store,
      'PostgreSQL or catalog CPU-s': cpu.metadata,
      'records/s': result.rate,
      'table lag s': result.lagSeconds,
      'peak PSS MiB': result.peakMib,
    }
  })
  const tableBytes = await audit(pipeline, rows, cents)
  const replicaBytes = await pipeline.replicaBytes()
  return {
    ...medians,
    'stored B/record': (replicaBytes + tableBytes) / rows,
    'replicas B/record': replicaBytes / rows,
    'table B/record': tableBytes / rows,
    'whole bucket B/record': (await bucketBytes(pipeline)) / rows,
  }
}

export type Measured = Awaited<ReturnType<typeof measure>>
