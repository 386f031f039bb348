// How long a cutover pauses producers: by the worker's own clock, and as a client feels it.

import { setTimeout as sleep } from 'node:timers/promises'
import { startProducer } from '../drivers/producer.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, type LocalKafka, startKafka } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import type { Worker } from '../support/worker.ts'
import { askToMigrate, fill } from './migrating.ts'
import type { BenchRow } from './run.ts'
import { startIcebridge } from './versus/sides.ts'

const ROUNDS = wholeNumberIn('BENCH_ROUNDS', 3)
const RECORDS_PER_SECOND = 500
const VALUE = Buffer.alloc(1024, 'x')
const WARM_UP_MS = 1000
/** With less than a job's worth left, the backlog's compaction no longer competes for the CPU. */
const SETTLED_WAL_BYTES = 2 ** 26

interface Status {
  readonly phase: string
  readonly lag?: number
  readonly wal_bytes: number
  readonly migration: { readonly pause_ms: number }
}

interface Pause {
  readonly heldMs: number
  readonly slowestMs: number
  readonly usualMs: number
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN
}

async function migrate(worker: Worker, topic: string, to: string): Promise<Status> {
  await askToMigrate(worker, topic, to)
  return eventually(async () => {
    const status = await worker.get<Status>(`/topics/${topic}`)
    return status.phase === to && (status.lag ?? 0) < RECORDS_PER_SECOND && status
  })
}

async function cutOver(worker: Worker, topic: string): Promise<Pause> {
  await migrate(worker, topic, 'mirroring')
  await eventually(
    async () => (await worker.get<Status>(`/topics/${topic}`)).wal_bytes < SETTLED_WAL_BYTES,
  )
  const producer = await startProducer(worker, {
    client: 'librdkafka',
    topic,
    recordsPerSecond: RECORDS_PER_SECOND,
    record: () => ({ value: VALUE }),
  })
  await sleep(WARM_UP_MS)
  await producer.progress()
  const first = producer.sent.length
  const { migration } = await migrate(worker, topic, 'diskless')
  await producer.progress(RECORDS_PER_SECOND)
  await producer.stop()
  if (producer.errors.length > 0) throw new Error(producer.errors.join('\n'))
  const latenciesMs = producer.acknowledged
    .filter(({ sequence }) => sequence >= first)
    .map(({ latencyMs }) => latencyMs)
  return {
    heldMs: migration.pause_ms,
    slowestMs: Math.max(...latenciesMs),
    usualMs: median(latenciesMs),
  }
}

async function measure(
  kafka: LocalKafka,
  worker: Worker,
  partitions: number,
  megabytes: number,
): Promise<BenchRow> {
  const pauses: Pause[] = []
  for (let round = 0; round < ROUNDS; round++) {
    const topic = `cutover-${partitions}-${megabytes}-${round}`
    await createTopic(kafka, topic, { partitions })
    await fill(kafka, topic, { partitions, megabytes, recordsPerBatch: 64 })
    pauses.push(await cutOver(worker, topic))
  }
  return {
    case: `${partitions} partitions, ${megabytes} MB, ${RECORDS_PER_SECOND} x 1 KiB a second`,
    cutovers: ROUNDS,
    'median held ms': median(pauses.map(({ heldMs }) => heldMs)),
    'longest held ms': Math.max(...pauses.map(({ heldMs }) => heldMs)),
    'slowest produce ms': Math.max(...pauses.map(({ slowestMs }) => slowestMs)),
    'median produce ms': median(pauses.map(({ usualMs }) => usualMs)),
  }
}

export default async function cutover(): Promise<BenchRow[]> {
  if (lacks('kafka', 'python', 'postgres', 's3')) return []
  const kafka = await startKafka()
  const { worker } = await startIcebridge({ 'bootstrap.servers': kafka.bootstrapServers })
  return [
    await measure(kafka, worker, 3, 2),
    await measure(kafka, worker, 3, 200),
    await measure(kafka, worker, 200, 10),
  ]
}
