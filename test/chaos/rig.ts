// The servers, workers and clients of a fault run. A proxy stands before each server but Kafka.
import { PutBucketPolicyCommand } from '@aws-sdk/client-s3'
import type { WorkerSettings } from '../../plugins/demo/local-worker.ts'
import { type Consumer, startConsumer } from '../drivers/consumer.ts'
import { type Producer, startProducer } from '../drivers/producer.ts'
import { type Draft, variedRecord } from '../drivers/records.ts'
import {
  type Backing,
  type Stores,
  startBacking,
  startWorkers,
  type WorkerCluster,
  type Workers,
} from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { type FaultProxy, startFaultProxy } from '../support/fault-proxy.ts'
import { type JavaCatalog, startJavaCatalog } from '../support/java-catalog.ts'
import { createTopic } from '../support/kafka.ts'
import { MOVING_TOPICS, type Server } from './schedule.ts'

export const NEEDS = ['kafka', 'python', 'postgres', 's3', 'java-catalog'] as const
export const PATIENCE = { timeoutMs: 180_000, intervalMs: 200 }
/** So short that merged and expired files are freed during the run. */
export const TABLE_SETTINGS = { 'iceberg.snapshot.retention.ms': '3000' }

export interface Retention {
  readonly logMs?: number
  readonly tableMs?: number
}

/** `clicks` and `views` are diskless from the start. */
export const RETENTION: Readonly<Record<string, Retention>> = {
  orders: {},
  payments: {},
  clicks: { logMs: 6000 },
  views: { logMs: 6000, tableMs: 6000 },
}
const TOPICS = Object.keys(RETENTION)

export const WORKER_SETTINGS = {
  'wal.flush.ms': 100,
  'compactor.interval.ms': 2000,
  'compactor.sweep.interval.ms': 2000,
  'storage.delete.grace.ms': 2000,
  'shell.check.interval.ms': 1000,
  // A cutover begins once the mirror is within a quarter of this, which a busy machine must allow.
  'cutover.timeout.ms': 24_000,
  // With one broker, a Java consumer would else bootstrap anew, rebalance, and may read records again.
  'gateway.spare.broker.id': 1000,
}
/** A client notices a frozen worker only by its own timeouts, which are otherwise 30 s or more. */
export const TIMEOUTS = {
  java: { 'request.timeout.ms': 12_000, 'socket.connection.setup.timeout.max.ms': 10_000 },
  librdkafka: { 'socket.timeout.ms': 12_000, 'socket.connection.setup.timeout.ms': 5000 },
}
/** An application that never gives a record up, so that any error is a finding. */
export const DELIVERY = { 'delivery.timeout.ms': 900_000 }

/** Workers at work, with or without Kafka. */
export interface Installation extends Stores, Workers {
  readonly topics: readonly string[]
  /** Every table that has files in the bucket. */
  readonly tables: readonly string[]
  readonly catalog: { readonly uri: string }
  readonly proxies: Readonly<Record<Server, FaultProxy>>
  readonly producers: readonly Producer[]
  /** Each reads the topics of all these producers. */
  readonly consumers: readonly Consumer[]
}

export type Rig = Installation & WorkerCluster

/** JSON, so that a table has typed columns, among tombstones and odd keys and headers. */
function record(sequence: number): Draft {
  const draft = variedRecord(sequence)
  const value = JSON.stringify({ id: sequence, note: 'x'.repeat(sequence % 50) })
  return { ...draft, value: draft.value && Buffer.from(value) }
}

async function startCatalog({ s3, bucket }: Backing): Promise<JavaCatalog> {
  const Resource = `arn:aws:s3:::${bucket.name}/*.metadata.json`
  const Action = ['s3:GetObject', 's3:PutObject', 's3:DeleteObject']
  const Statement = [{ Effect: 'Allow', Principal: '*', Action, Resource }]
  const Policy = JSON.stringify({ Version: '2012-10-17', Statement })
  await s3.client.send(new PutBucketPolicyCommand({ Bucket: bucket.name, Policy }))
  return startJavaCatalog(s3.endpoint)
}

async function createTopics(cluster: WorkerCluster): Promise<void> {
  for (const topic of MOVING_TOPICS) await createTopic(cluster.kafka, topic, { partitions: 3 })
  for (const [topic, { logMs, tableMs = -1 }] of Object.entries(RETENTION)) {
    if (logMs === undefined) continue
    const retention = { 'retention.ms': String(logMs), 'iceberg.retention.ms': String(tableMs) }
    const configs = { 'diskless.enable': 'true', ...retention, ...TABLE_SETTINGS }
    await createTopic(cluster, topic, { partitions: 2, configs })
  }
}

async function startClients(cluster: WorkerCluster): Promise<Pick<Rig, 'producers' | 'consumers'>> {
  const consumers = (['java', 'librdkafka'] as const).map((client) =>
    startConsumer(cluster, { client, topics: TOPICS, settings: TIMEOUTS[client] }),
  )
  const producers = TOPICS.map((topic) => {
    const client = topic === 'orders' ? 'java' : 'librdkafka'
    const settings = { ...TIMEOUTS[client], ...DELIVERY }
    return startProducer(cluster, { topic, client, record, settings, recordsPerSecond: 15 })
  })
  const started = await Promise.all([Promise.all(consumers), Promise.all(producers)])
  return { consumers: started[0], producers: started[1] }
}

/** Proxies before the store and the database, and the settings that lead a worker through them. */
export async function interpose({
  s3,
  postgres,
  settings,
}: Stores): Promise<{ store: FaultProxy; database: FaultProxy; settings: WorkerSettings }> {
  const store = await startFaultProxy(s3.port)
  const database = await startFaultProxy(postgres.port)
  const databaseUrl = new URL(String(settings['metadata.url']))
  databaseUrl.port = String(database.port)
  const detours = { 's3.endpoint': `http://${store.address}`, 'metadata.url': databaseUrl.href }
  return { store, database, settings: detours }
}

export async function startRig(): Promise<Rig> {
  const backing = await startBacking()
  const catalog = await startCatalog(backing)
  const { store, database, settings } = await interpose(backing)
  const proxies = { store, database, catalog: await startFaultProxy(catalog.port) }
  const cluster = await startWorkers(backing, {
    settings: {
      ...WORKER_SETTINGS,
      ...catalog.settings,
      'iceberg.catalog.uri': `http://${proxies.catalog.address}`,
      ...settings,
    },
  })
  await createTopics(cluster)
  return {
    ...cluster,
    topics: TOPICS,
    tables: TOPICS,
    catalog,
    proxies,
    ...(await startClients(cluster)),
  }
}

/** Waits until every producer is answered again, and every consumer has caught up. */
export async function untilFlowing({ workers, producers, consumers }: Installation): Promise<void> {
  const crashed = workers.find(({ program }) => !program.running)
  if (crashed) throw new Error(`${crashed.program.name} has ended by itself.`)
  const marks = producers.map(({ sent }) => sent.length)
  await eventually(() => {
    for (const [at, { name, acknowledged, errors }] of producers.entries()) {
      if ((acknowledged.at(-1)?.sequence ?? -1) >= (marks[at] ?? 0)) continue
      throw new Error(`${name} gets no answers. Last error: ${errors.at(-1) ?? 'none'}`)
    }
  }, PATIENCE)
  await Promise.all(consumers.map((consumer) => consumer.catchUp(producers)))
}
