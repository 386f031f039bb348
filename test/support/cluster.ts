// Several worker processes that share PostgreSQL and an S3 server, in front of one Kafka or none.
import type { KafkaOptions } from '../../plugins/demo/local-kafka.ts'
import type { WorkerSettings } from '../../plugins/demo/local-worker.ts'
import { type LocalKafka, startKafka } from './kafka.ts'
import { type Postgres, startPostgres } from './postgres.ts'
import { type Bucket, type S3Server, startS3 } from './s3.ts'
import { startWorker, type Worker } from './worker.ts'

export interface Stores {
  readonly postgres: Postgres
  readonly s3: S3Server
  readonly bucket: Bucket
  /** With these, `startWorker` adds a worker to the cluster. */
  readonly settings: WorkerSettings
}

export interface Backing extends Stores {
  readonly kafka: LocalKafka
}

export interface Workers {
  readonly workers: readonly Worker[]
  /** Every worker's gateway. */
  readonly bootstrapServers: string
}

export type WorkerCluster = Backing & Workers

export interface ClusterOptions {
  readonly kafka?: KafkaOptions
  /** For every worker. */
  readonly settings?: WorkerSettings
  /** Each worker's own settings. By default, three workers with none. */
  readonly workers?: readonly WorkerSettings[]
}

/** The servers of a new standalone installation, with no worker yet. */
export async function startStores(): Promise<Stores> {
  const [postgres, s3] = await Promise.all([startPostgres(), startS3()])
  const bucket = await s3.createBucket()
  const settings = {
    'metadata.url': await postgres.createDatabase(),
    'wal.flush.ms': 25,
    ...bucket.settings,
  }
  return { postgres, s3, bucket, settings }
}

/** The same, with Kafka. */
export async function startBacking(options: KafkaOptions = {}): Promise<Backing> {
  const [kafka, stores] = await Promise.all([startKafka(options), startStores()])
  const settings = { 'bootstrap.servers': kafka.bootstrapServers, ...stores.settings }
  return { ...stores, kafka, settings }
}

/** Starts all the workers at once. `options.settings` may put a proxy before a server. */
export async function startWorkers<Servers extends Stores>(
  backing: Servers,
  options: Omit<ClusterOptions, 'kafka'> = {},
): Promise<Servers & Workers> {
  const settings = { ...backing.settings, ...options.settings }
  const workers = await Promise.all(
    (options.workers ?? [{}, {}, {}]).map((own) => startWorker({ ...settings, ...own })),
  )
  const bootstrapServers = workers.map((worker) => worker.bootstrapServers).join(',')
  return { ...backing, settings, workers, bootstrapServers }
}

/** Needs `kafka`, `postgres` and `s3`. Everything stops at the latest when the test file ends. */
export async function startCluster(options: ClusterOptions = {}): Promise<WorkerCluster> {
  return startWorkers(await startBacking(options.kafka), options)
}

/** Stops the process with SIGSTOP, and returns what thaws it. Its ports still accept connections. */
export function freeze(worker: Worker): () => void {
  const { child } = worker.program
  child.kill('SIGSTOP')
  return () => void child.kill('SIGCONT')
}
