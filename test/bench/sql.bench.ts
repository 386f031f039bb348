// The shop's pipeline, a join and then windows, on two classic topics: its cost, and the gateway's delay.

import { setTimeout as sleep } from 'node:timers/promises'
import { ApiVersions, Produce } from '../../schemas/kafka/codec.ts'
import { encodeRecords, type NewRecord } from '../../schemas/kafka/records.ts'
import { queriesOf } from '../faults/sql-rig.ts'
import { batchOf, DISKLESS_CONFIG, only, openWire, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, startKafka } from '../support/kafka.ts'
import { statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { SHOP_PIPELINE } from '../support/shop.ts'
import { sqlClient } from '../support/sql.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { percentile } from './percentile.ts'
import type { BenchRow } from './run.ts'
import {
  cpuSeconds,
  familyCpuSeconds,
  familyProportionalMib,
  familyResidentMib,
  mainThreadMs,
  residentMib,
} from './usage.ts'

const KEYS = wholeNumberIn('BENCH_KEYS', 1_000_000)
const CLICKS = 2 * KEYS
const CLICKS_PER_MS = 2
const DISORDER_MS = 10_000
const PARTITIONS = 4
const BATCH_RECORDS = 2000
const START_MS = Date.now() - 24 * 3_600_000
/** Longer than the default `idle.timeout`, so no click waits for the changelog afterwards. */
const IDLE_MS = 15_000
const WAIT = { timeoutMs: 1_800_000, intervalMs: 500 }

function record(timeMs: number, value: object, key?: object): NewRecord {
  const json = (content: object): Buffer => Buffer.from(JSON.stringify(content))
  return { timestamp: BigInt(timeMs), key: key && json(key), value: json(value) }
}

function shopperAt(id: number): NewRecord {
  const [joined, shopper] = [START_MS - DISORDER_MS, `shopper-${id}`]
  const address = { town: `town-${id % 997}`, state: `state-${id % 50}` }
  const tags = [`tag-${id % 13}`, `tag-${id % 101}`]
  return record(joined, { joined, shopper, tags, address }, { shopper })
}

/** Clicks are spread over all keys. Those beyond `CLICKS` only close the last windows. */
function clickAt(index: number): NewRecord {
  const isReal = index < CLICKS
  const shiftMs = isReal ? -((index * 7919) % DISORDER_MS) : 600_000
  const clicktime = START_MS + Math.floor(index / CLICKS_PER_MS) + shiftMs
  const shopper = `shopper-${(index * 611_953) % KEYS}`
  return record(clicktime, { clicktime, shopper, sku: isReal ? `sku-${index % 9973}` : 'test' })
}

/** Each round has one batch for every partition. */
function roundsOf(count: number, recordAt: (index: number) => NewRecord): Buffer[][] {
  const size = PARTITIONS * BATCH_RECORDS
  return Array.from({ length: Math.ceil(count / size) }, (_, round) => {
    const length = Math.min(size, count - round * size)
    const records = Array.from({ length }, (_, index) => recordAt(round * size + index))
    return Array.from({ length: Math.min(PARTITIONS, length) }, (_, partition) =>
      encodeRecords(records.filter((_, index) => index % PARTITIONS === partition)),
    )
  })
}

async function send(wire: Wire, name: string, rounds: readonly Buffer[][]): Promise<void> {
  for (const round of rounds) {
    const partitionData = round.map((records, index) => ({ index, records }))
    const request = { acks: -1, timeoutMs: 60_000, topicData: [{ name, partitionData }] }
    const { partitionResponses } = only((await wire.call(Produce, 12, request)).responses)
    if (partitionResponses.some(({ errorCode }) => errorCode)) throw new Error('A produce failed.')
  }
}

function percentileOf<K extends string>(
  samples: Record<K, number>[],
  key: K,
  share: number,
): number {
  return percentile(
    samples.map((sample) => sample[key]),
    share,
  )
}

/** The probes' own cost is part of the CPU time, and the idle row shows how much that is. */
async function measure(worker: Worker, work: () => Promise<unknown>) {
  const { pid } = worker.program.child
  const [asker, producer] = [await openWire(worker), await openWire(worker)]
  let isDone = false
  const repeat = async <T>(gapMs: number, probe: () => Promise<T>): Promise<T[]> => {
    const values: T[] = []
    for (; !isDone; await sleep(gapMs)) values.push(await probe())
    return values
  }
  const timed = (request: () => Promise<unknown>) => async () => {
    const [thread, askedMs] = [mainThreadMs(pid), performance.now()]
    await request()
    const [ms, { ran, queued }] = [performance.now() - askedMs, mainThreadMs(pid)]
    return { ms, ran: ran - thread.ran, queued: queued - thread.queued }
  }
  const ask = timed(() => asker.call(ApiVersions, 0, {}))
  const produce = timed(() => producer.produce('probe', batchOf('{"probe":true}')))
  const before = { all: familyCpuSeconds(pid), own: cpuSeconds(pid), ms: performance.now() }
  const [asks, produces, resident, proportionalMib] = await Promise.all([
    repeat(50, ask),
    repeat(200, produce),
    repeat(100, async () => ({ all: familyResidentMib(pid), own: residentMib(pid) })),
    repeat(500, () => familyProportionalMib(pid)),
    work().finally(() => {
      isDone = true
    }),
  ])
  return {
    seconds: (performance.now() - before.ms) / 1000,
    'CPU s': familyCpuSeconds(pid) - before.all,
    'of which the worker': cpuSeconds(pid) - before.own,
    'peak RSS MiB, summed': percentileOf(resident, 'all', 1),
    'of the worker alone': percentileOf(resident, 'own', 1),
    'peak PSS MiB': percentile(proportionalMib, 1),
    'ApiVersions p99 ms': percentileOf(asks, 'ms', 0.99),
    'loop running, p99 ms': percentileOf(asks, 'ran', 0.99),
    'loop without a core, p99 ms': percentileOf(asks, 'queued', 0.99),
    'produce p99 ms': percentileOf(produces, 'ms', 0.99),
  }
}

async function untilCounted(worker: Worker): Promise<void> {
  const closingMs = Number(clickAt(CLICKS - 1).timestamp) + DISORDER_MS + 300_000
  await eventually(async () => {
    const { per_town } = await queriesOf(worker)
    return per_town.rows_read === CLICKS && Date.parse(per_town.watermark ?? '') > closingMs
  }, WAIT)
}

async function untilCompacted(worker: Worker): Promise<void> {
  for (const topic of ['located', 'per_town']) {
    await eventually(async () => (await statusOf(worker, topic)).wal_bytes === 0, WAIT)
  }
}

export default async function sql(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka')) return []
  const kafka = await startKafka()
  for (const topic of ['clicks', 'shoppers']) {
    await createTopic(kafka, topic, { partitions: PARTITIONS })
  }
  // Input goes straight to Kafka, so that taking it in is not counted.
  const upstream = await openWire(kafka)
  await send(upstream, 'shoppers', roundsOf(KEYS, shopperAt))
  const clicks = roundsOf(CLICKS + 2 * PARTITIONS, clickAt)
  const worker = await startWorker({ 'bootstrap.servers': kafka.bootstrapServers })
  await (await openWire(worker)).create('probe', DISKLESS_CONFIG)

  const loading = await measure(worker, async () => {
    await sqlClient(worker).run(SHOP_PIPELINE)
    await eventually(async () => (await queriesOf(worker)).located.rows_read === KEYS, WAIT)
  })
  const idle = await measure(worker, () => sleep(IDLE_MS))
  const running = await measure(worker, async () => {
    await send(upstream, 'clicks', clicks)
    await untilCounted(worker)
    await untilCompacted(worker)
  })
  const [{ total }] = await sqlClient(worker).run('SELECT SUM(clicks) AS total FROM per_town')
  if (total !== CLICKS) throw new Error(`The windows hold ${total} of ${CLICKS} clicks.`)

  const rate = (records: number, usage: typeof idle): BenchRow => ({
    records,
    'records per CPU-second': records / usage['CPU s'],
    ...usage,
  })
  return [
    { case: 'starting, and loading the changelog', ...rate(KEYS, loading) },
    { case: 'idle', ...idle },
    { case: 'clicks, until both outputs are Parquet', ...rate(CLICKS, running) },
  ]
}
