// Kafka's perf tools, as the clients of either side. Each topic gets clients of its own.

import { randomBytes } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { scratchFolder } from '../../support/cleanup.ts'
import { eventually } from '../../support/eventually.ts'
import { administer, type Cluster, createTopic, kafkaTool } from '../../support/kafka.ts'
import { wholeNumberIn } from '../../support/variables.ts'
import { PARTITIONS, SCALE } from './rounds.ts'

export const RECORD_BYTES = 1024
const STEADY_SECONDS = wholeNumberIn('BENCH_SECONDS', 30)
const PAYLOADS = 1000
const SILENCE_MAX_MS = 180_000

export type Properties = Readonly<Record<string, string | number | boolean>>

/** Few, large requests, with room for those that await their answer. */
export const BULK: Properties = {
  'batch.size': 2 ** 19,
  'linger.ms': 100,
  'max.request.size': 2 ** 23,
  'buffer.memory': 2 ** 27,
}

/** What one producer sends. */
export interface Load {
  readonly payloads: string
  readonly records: number
  /** As fast as it can, unless given. */
  readonly perSecond?: number
  /** So many of the records are left out of the percentiles. */
  readonly warmUpRecords?: number
  readonly properties?: Properties
}

/** In the tools' whole milliseconds, of the client that fared worst. */
export type Latency = { readonly p50: number; readonly p99: number }

/** A file of values. Left to make up each record, the tool spends its core on random numbers. */
export async function writePayloads(
  payload = (_index: number): string => randomBytes(RECORD_BYTES / 2).toString('hex'),
): Promise<string> {
  const path = join(await scratchFolder(), 'payloads')
  await writeFile(path, Array.from({ length: PAYLOADS }, (_, index) => payload(index)).join('\n'))
  return path
}

/** A fixed rate, whose first third warms up the producer's own JVM. */
export function steadyLoad(payloads: string, perSecond: number, properties?: Properties): Load {
  const warmUpRecords = Math.ceil((perSecond * STEADY_SECONDS) / 2)
  const records = warmUpRecords + perSecond * STEADY_SECONDS
  return { payloads, records, perSecond, warmUpRecords, properties }
}

/** One topic for each step of the scale. */
export async function createTopics(cluster: Cluster, prefix: string): Promise<string[]> {
  const topics = Array.from({ length: SCALE }, (_, index) => `${prefix}-${index}`)
  for (const topic of topics) await createTopic(cluster, topic, { partitions: PARTITIONS / SCALE })
  return topics
}

/** Returns the numbers that `summary` captures. A tool may give up and still exit with 0. */
async function runTool(
  name: Parameters<typeof kafkaTool>[0],
  options: Properties,
  summary: RegExp,
  properties: Properties = {},
): Promise<number[]> {
  const args = [
    ...Object.entries(options).flatMap(([key, value]) => [`--${key}`, String(value)]),
    ...(Object.keys(properties).length > 0 ? ['--command-property'] : []),
    ...Object.entries(properties).map(([key, value]) => `${key}=${value}`),
  ]
  const { status, stdout, stderr } = await kafkaTool(name, args, { jvmFlags: [] })
  const found = summary.exec(stdout)
  if (status === 0 && found !== null) return found.slice(1).map(Number)
  throw new Error(`${name} did not finish its work:\n${stdout}${stderr.slice(-4000)}`)
}

async function worstOf(runs: readonly Promise<number[]>[]): Promise<Latency> {
  const all = await Promise.all(runs)
  const worst = (index: number): number => Math.max(...all.map((one) => one[index] ?? Number.NaN))
  return { p50: worst(0), p99: worst(1) }
}

export function produce(cluster: Cluster, topics: readonly string[], load: Load): Promise<Latency> {
  const { records, warmUpRecords = 0 } = load
  const options = {
    'bootstrap-server': cluster.bootstrapServers,
    'payload-file': load.payloads,
    'num-records': records,
    'warmup-records': warmUpRecords,
    throughput: load.perSecond ?? -1,
  }
  const sent = warmUpRecords > 0 ? `${records - warmUpRecords} steady state` : records
  const summary = new RegExp(`^${sent} records sent.* (\\d+) ms 50th.* (\\d+) ms 99th`, 'm')
  const properties = { acks: 'all', ...load.properties }
  return worstOf(
    topics.map((topic) =>
      runTool('producer-perf-test', { ...options, topic }, summary, properties),
    ),
  )
}

/**
 * Resolves once a consumer waits at the end of each of these empty topics, with a function that
 * sends the load and waits until they have read all of it.
 */
export async function awaitAtTail(
  cluster: Cluster,
  topics: readonly string[],
  load: Load,
): Promise<() => Promise<Latency>> {
  const options = {
    'bootstrap-server': cluster.bootstrapServers,
    'num-records': load.records,
    timeout: SILENCE_MAX_MS,
  }
  const summary = new RegExp(`, ${load.records}, `)
  const consumed = Promise.all(
    topics.map((topic) =>
      runTool('consumer-perf-test', { ...options, topic, group: topic }, summary),
    ),
  )
  const joined = administer(cluster, (admin) =>
    eventually(async () => {
      const { groups } = await admin.describeGroups([...topics])
      return groups.every(({ state }) => state === 'Stable')
    }),
  )
  await Promise.race([joined, consumed])
  return async () => (await Promise.all([produce(cluster, topics, load), consumed]))[0]
}

/** One record at a time, from before it is sent until a consumer has it. */
export function endToEnd(
  cluster: Cluster,
  topics: readonly string[],
  records: number,
): Promise<Latency> {
  const options = {
    'bootstrap-server': cluster.bootstrapServers,
    'num-records': records,
    'record-size': RECORD_BYTES,
    'producer-acks': 'all',
  }
  const summary = /50th = (\d+), 99th = (\d+)/
  return worstOf(topics.map((topic) => runTool('e2e-latency', { ...options, topic }, summary)))
}
