// A worker with no Kafka and no settings: how soon it is ready, and how soon a record is consumed.

import { setTimeout as sleep } from 'node:timers/promises'
import { readBatchHeader, splitBatches } from '../../schemas/kafka/batch.ts'
import { NO_BYTES } from '../../schemas/kafka/codec.ts'
import { batchOf, only, openWire, type Wire } from '../interop/gateway/wire.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { startWorker } from '../support/worker.ts'
import { percentile } from './percentile.ts'
import type { BenchRow } from './run.ts'
import { cpuSeconds, peakMib } from './usage.ts'

const STARTS = 5
const TOPIC = 'orders'
const RECORDS_PER_MS = 10
/** The defaults of Java's producer. */
const LINGER_MS = 5
const MAX_IN_FLIGHT = 5
const WARM_UP_RECORDS = 5000 * RECORDS_PER_MS
/** By default long enough to take in a compaction and a table commit. */
const RECORDS = WARM_UP_RECORDS + wholeNumberIn('BENCH_SECONDS', 60) * 1000 * RECORDS_PER_MS

async function starting(): Promise<BenchRow> {
  const starts = []
  while (starts.length < STARTS) {
    const begunMs = Date.now()
    const worker = await startWorker()
    const { pid } = worker.program.child
    const usage = { cpuMs: cpuSeconds(pid) * 1000, mib: peakMib(pid) }
    await worker.stop()
    const readyAt = /"time":"([^"]+)".* is ready at /.exec(worker.program.log)?.[1]
    starts.push({ ...usage, readyMs: Date.parse(readyAt ?? '') - begunMs })
  }
  const [readyMs, cpuMs] = [starts.map((one) => one.readyMs), starts.map((one) => one.cpuMs)]
  return {
    case: `from spawn to ready, ${STARTS} first starts`,
    'p50 ms': percentile(readyMs, 0.5),
    'max ms': percentile(readyMs, 1),
    'CPU ms': percentile(cpuMs, 0.5),
    'peak RSS MiB': Math.max(...starts.map(({ mib }) => mib)),
  }
}

function order(id: number): string {
  return JSON.stringify({ id, customer: `c-${id % 997}`, cents: id % 9973, note: 'x'.repeat(40) })
}

/** Record N is due N / RECORDS_PER_MS after the start, however far the worker has fallen behind. */
async function produce(wire: Wire, startMs: number): Promise<void> {
  const inFlight: Promise<{ errorCode: number }>[] = []
  const settle = async (): Promise<void> => {
    if ((await inFlight.shift())?.errorCode !== 0) throw new Error('A produce failed.')
  }
  for (let sent = 0; sent < RECORDS; ) {
    await sleep(Math.max(0, startMs + sent / RECORDS_PER_MS + LINGER_MS - performance.now()))
    if (inFlight.length === MAX_IN_FLIGHT) await settle()
    const due = Math.min(Math.ceil((performance.now() - startMs) * RECORDS_PER_MS), RECORDS)
    const values = Array.from({ length: Math.min(due - sent, 5000) }, () => order(sent++))
    if (values.length > 0) inFlight.push(wire.produce(TOPIC, batchOf(...values)))
  }
  while (inFlight.length > 0) await settle()
}

/** Each record's time from when it was due until it arrived. */
async function consume(wire: Wire, startMs: number): Promise<number[]> {
  const delaysMs: number[] = []
  while (delaysMs.length < RECORDS) {
    const { responses } = await wire.fetch({ [TOPIC]: BigInt(delaysMs.length) }, { maxWaitMs: 500 })
    const elapsedMs = performance.now() - startMs
    const { errorCode, records } = only(only(responses).partitions)
    if (errorCode !== 0) throw new Error(`A fetch failed with error ${errorCode}.`)
    const last = splitBatches(records ?? NO_BYTES).at(-1)
    const end = last === undefined ? 0 : Number(readBatchHeader(last).lastOffset) + 1
    while (delaysMs.length < end) delaysMs.push(elapsedMs - delaysMs.length / RECORDS_PER_MS)
  }
  return delaysMs.slice(WARM_UP_RECORDS)
}

async function streaming(): Promise<BenchRow> {
  const worker = await startWorker()
  const { pid } = worker.program.child
  const [producer, consumer] = [await openWire(worker), await openWire(worker)]
  await producer.create(TOPIC)
  const [startMs, cpuBefore] = [performance.now(), cpuSeconds(pid)]
  const [delaysMs] = await Promise.all([consume(consumer, startMs), produce(producer, startMs)])
  return {
    case: `produce to consume, ${RECORDS_PER_MS * 1000} records a second`,
    'p50 ms': percentile(delaysMs, 0.5),
    'p99 ms': percentile(delaysMs, 0.99),
    'max ms': percentile(delaysMs, 1),
    'share of a core': (cpuSeconds(pid) - cpuBefore) / ((performance.now() - startMs) / 1000),
    'peak RSS MiB': peakMib(pid),
  }
}

export default async function standalone(): Promise<BenchRow[]> {
  return process.platform === 'linux' ? [await starting(), await streaming()] : []
}
