// Sets up what the demo runs on: a registry, a worker, topics, and Kafka if there is one.
import { randomBytes } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { builtUrl } from '../../runtime/built.ts'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import { createTopicAndWait, kafkaClient, withAdmin } from './kafka-admin.ts'
import { LocalKafka } from './local-kafka.ts'
import { LocalRegistry } from './local-registry.ts'
import { LocalWorker, type WorkerSettings } from './local-worker.ts'
import { reservePorts } from './ports.ts'

export const MAIN = fileURLToPath(builtUrl(new URL('../../runtime/cli/main.ts', import.meta.url)))
export const PARTITIONS = 3

const IMPATIENT = { retry: { retries: 2 } }

export interface Broker {
  readonly nodeId: number
  readonly host: string
  readonly port: number
}

/** The cluster behind the worker. */
export interface Classic {
  readonly address: string
  readonly brokers: readonly Broker[]
  /** The topic that stays on it. */
  readonly clicks: string
}

export interface Stage {
  /** Absent when the worker is standalone. */
  readonly kafka: Classic | undefined
  readonly registry: LocalRegistry
  readonly worker: LocalWorker
  /** The topic that becomes a table. */
  readonly orders: string
  readonly group: string
}

/** The demo's lifetime. */
export interface Run {
  readonly signal: AbortSignal
  /** Cleanups run in reverse, however the demo ends. */
  defer(cleanup: () => unknown): void
}

export async function setStage(run: Run, ownKafka: string | undefined): Promise<Stage> {
  const address = ownKafka ?? (await startKafka(run))
  const brokers = await findBrokers(address)
  const prefix = ownKafka === undefined ? '' : `icebridge-demo-${randomBytes(3).toString('hex')}-`
  const [orders, clicks] = [`${prefix}orders`, `${prefix}clicks`]

  await withAdmin(kafkaClient(address), async (admin) => {
    for (const topic of [orders, clicks]) {
      run.signal.throwIfAborted()
      await createTopicAndWait(admin, topic, { partitions: PARTITIONS })
      if (ownKafka !== undefined) run.defer(() => deleteTopic(ownKafka, topic))
    }
  })

  const servers = await startServers(run, {
    'bootstrap.servers': address,
    // A cluster's broker ids may be anything, so the system picks their ports.
    'gateway.broker.ports': brokers.map(({ nodeId }) => `${nodeId}:0`).join(),
  })
  return { kafka: { address, brokers, clicks }, ...servers, orders, group: `${prefix}shop` }
}

export async function setStandaloneStage(run: Run): Promise<Stage> {
  const servers = await startServers(run, {})
  await withAdmin(kafkaClient(servers.worker.bootstrapServers), (admin) =>
    createTopicAndWait(admin, 'orders', { partitions: PARTITIONS }),
  )
  return { kafka: undefined, ...servers, orders: 'orders', group: 'shop' }
}

async function startServers(
  run: Run,
  settings: WorkerSettings,
): Promise<Pick<Stage, 'registry' | 'worker'>> {
  const registry = await LocalRegistry.start()
  run.defer(() => registry.stop())
  const worker = await startWorker(run, {
    ...settings,
    'schema.registry.url': registry.url,
    // The defaults suit a service, not someone who is watching.
    'compactor.interval.ms': 2000,
    'storage.delete.grace.ms': 2000,
  })
  return { registry, worker }
}

async function startKafka(run: Run): Promise<string> {
  const kafka = await LocalKafka.start()
  run.defer(() => kafka.stop())
  return kafka.bootstrapServers
}

async function findBrokers(address: string): Promise<Broker[]> {
  try {
    const kafka = kafkaClient(address, IMPATIENT)
    return (await withAdmin(kafka, (admin) => admin.describeCluster())).brokers
  } catch (cause) {
    const remedy = 'Check the address. The demo needs a listener without TLS or SASL.'
    const message = `Cannot reach Kafka at ${address} (${messageOf(cause)}). ${remedy}`
    throw new IcebridgeError('unavailable', message, { cause })
  }
}

async function deleteTopic(address: string, topic: string): Promise<void> {
  try {
    const kafka = kafkaClient(address, IMPATIENT)
    await withAdmin(kafka, (admin) => admin.deleteTopics({ topics: [topic], timeout: 30_000 }))
  } catch (cause) {
    const message = `Cannot delete the scratch topic ${topic} (${messageOf(cause)}). Delete it by hand.`
    throw new IcebridgeError('unavailable', message, { cause })
  }
}

async function startWorker(run: Run, settings: WorkerSettings): Promise<LocalWorker> {
  const dataDir = await mkdtemp(join(tmpdir(), 'icebridge-demo-'))
  run.defer(() => rm(dataDir, { recursive: true, force: true }))
  const worker = new LocalWorker({ main: MAIN, dataDir, ports: await reservePorts() }, settings)
  run.defer(() => worker.kill())
  await worker.ready()
  return worker
}
