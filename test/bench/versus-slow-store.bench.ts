// How long a produce takes when every PUT takes 100 ms more, beside the flush interval plus a PUT.

import { startCountingProxy } from '../support/counting-proxy.ts'
import { scrape } from '../support/metrics.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import type { Worker } from '../support/worker.ts'
import type { BenchRow } from './run.ts'
import { createTopics, produce, steadyLoad, writePayloads } from './versus/clients.ts'
import { medianOfRounds } from './versus/rounds.ts'
import { startIcebridge } from './versus/sides.ts'

const RECORDS_PER_SECOND = wholeNumberIn('BENCH_RATE', 1000)
const FLUSH_MS = 250
const PUT_DELAY_MS = 100
const DURATIONS = 'icebridge_object_store_request_duration_seconds'

/** An idempotent producer has five requests in flight at most, so its records also queue in it. */
const PRODUCERS = {
  idempotent: { 'batch.size': 2 ** 19 },
  'no limit in flight': {
    'enable.idempotence': false,
    'max.in.flight.requests.per.connection': 1000,
  },
}

async function putsOf(worker: Worker): Promise<{ count: number; totalMs: number }> {
  const metrics = await scrape(worker.url)
  const read = (part: string): number =>
    metrics.value(`${DURATIONS}_${part}`, { operation: 'put' }) ?? 0
  return { count: read('count'), totalMs: read('sum') * 1000 }
}

export default async function versusSlowStore(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka', 'postgres', 's3')) return []
  const { worker } = await startIcebridge(
    { roles: 'gateway,tasks', 'wal.flush.ms': FLUSH_MS },
    async (s3) => (await startCountingProxy(s3.port, PUT_DELAY_MS)).endpoint,
  )
  const payloads = await writePayloads()
  const topics = await createTopics(worker, 'slow')
  const rows: BenchRow[] = []
  for (const [producer, properties] of Object.entries(PRODUCERS)) {
    const load = steadyLoad(payloads, RECORDS_PER_SECOND, properties)
    const figures = await medianOfRounds(async () => {
      const before = await putsOf(worker)
      const { p50, p99 } = await produce(worker, topics, load)
      const after = await putsOf(worker)
      const putMs = (after.totalMs - before.totalMs) / (after.count - before.count)
      return {
        'mean PUT ms': putMs,
        'p50 ms': p50,
        'p99 ms': p99,
        'ms over flush plus PUT (goal 25)': p99 - FLUSH_MS - putMs,
      }
    })
    rows.push({ producer, 'flush ms': FLUSH_MS, ...figures })
  }
  return rows
}
