// A classic topic at a fixed rate, with a consumer at its tail: through the gateway, and straight.
import type { Cluster } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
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
import { medianOfRounds, SCALE, sizeFrom } from './versus/rounds.ts'
import { startBrokers } from './versus/sides.ts'

const RECORDS_PER_SECOND = sizeFrom('BENCH_RATE', 10_000)
/** Java's default of 16 KiB would end a batch before its 5 ms of lingering are over. */
const PRODUCER = { 'batch.size': 2 ** 17 }
/** A median beyond this means that records queue in the producer, and the times compare nothing. */
const SUSTAINED_MS = 100

export default async function versusGateway(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka')) return []
  // Replication would add the same to both sides, and take the cores from them.
  const kafka = await startBrokers({ brokers: 1 })
  const worker = await startWorker({ 'bootstrap.servers': kafka.bootstrapServers })
  const load = steadyLoad(await writePayloads(), RECORDS_PER_SECOND, PRODUCER)
  // Each record passes twice: to the broker, and to the consumer.
  const relayedGigabytes = (2 * SCALE * load.records * RECORD_BYTES) / 1e9

  async function measure(door: Cluster, prefix: string) {
    const send = await awaitAtTail(door, await createTopics(kafka, prefix), load)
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
  return [{ 'records a second': SCALE * RECORDS_PER_SECOND, sustained, ...figures }]
}
