// A classic topic at a fixed rate, with a consumer at its tail: through the gateway, and straight.

import type { Cluster } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { startWorker } from '../support/worker.ts'
import type { BenchRow } from './run.ts'
import {
  awaitAtTail,
  createTopics,
  RECORD_BYTES,
  steadyLoad,
  writePayloads,
} from './versus/clients.ts'
import { cpuDuring } from './versus/cpu.ts'
import { medianOfRounds, SCALE } from './versus/rounds.ts'
import { startBrokers } from './versus/sides.ts'

const RECORDS_PER_SECOND = wholeNumberIn('BENCH_RATE', 10_000)
/** Java's default, and one that makes requests ten times as large. */
const LINGERS_MS = [5, 50]
/** Java's default of 16 KiB would end a batch before its lingering is over. */
const BATCH_BYTES = 2 ** 19
/** A median beyond this means that records queue in the producer, and the times compare nothing. */
const SUSTAINED_MS = 100

export default async function versusGateway(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka')) return []
  // Replication would add the same to both sides, and take the cores from them.
  const kafka = await startBrokers({ brokers: 1 })
  const worker = await startWorker({ 'bootstrap.servers': kafka.bootstrapServers })
  const payloads = await writePayloads()
  const rows: BenchRow[] = []
  for (const lingerMs of LINGERS_MS) {
    const producer = { 'batch.size': BATCH_BYTES, 'linger.ms': lingerMs }
    const load = steadyLoad(payloads, RECORDS_PER_SECOND, producer)
    // Each record passes twice: to the broker, and to the consumer.
    const relayedGigabytes = (2 * SCALE * load.records * RECORD_BYTES) / 1e9
    const measure = async (door: Cluster, prefix: string) => {
      const send = await awaitAtTail(door, await createTopics(kafka, `${prefix}-${lingerMs}`), load)
      return cpuDuring({ worker: [worker.program.child.pid] }, send)
    }
    const figures = await medianOfRounds(async (round) => {
      const straight = await measure(kafka, `straight-${round}`)
      const relayed = await measure(worker, `relayed-${round}`)
      return {
        'straight p50 ms': straight.result.p50,
        'gateway p50 ms': relayed.result.p50,
        'straight p99 ms': straight.result.p99,
        'gateway p99 ms': relayed.result.p99,
        'ms more at p99 (goal 3)': relayed.result.p99 - straight.result.p99,
        'CPU-s per GB relayed (goal 2)': relayed.cpu.worker / relayedGigabytes,
      }
    })
    const sustained = figures['straight p50 ms'] < SUSTAINED_MS ? 'yes' : 'no: lower BENCH_RATE'
    const rate = SCALE * RECORDS_PER_SECOND
    rows.push({ 'records a second': rate, 'linger.ms': lingerMs, sustained, ...figures })
  }
  return rows
}
