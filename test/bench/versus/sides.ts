// The servers of the two sides: Kafka as it is run in production, and Icebridge on S3 and PostgreSQL.
import type { KafkaOptions } from '../../../plugins/demo/local-kafka.ts'
import type { WorkerSettings } from '../../../plugins/demo/local-worker.ts'
import { type LocalKafka, startKafka } from '../../support/kafka.ts'
import { startPostgres } from '../../support/postgres.ts'
import { type S3Server, startS3 } from '../../support/s3.ts'
import { startWorker, type Worker } from '../../support/worker.ts'
import type { Pids } from './cpu.ts'

/** The flags of `kafka-run-class.sh`. Those of the tests would turn off the optimizing compiler. */
export const SERVER_JVM = [
  '-server',
  '-XX:+UseG1GC',
  '-XX:MaxGCPauseMillis=20',
  '-XX:InitiatingHeapOccupancyPercent=35',
  '-XX:+ExplicitGCInvokesConcurrent',
  '-XX:MaxInlineLevel=15',
]

/** In KRaft mode, by default three brokers with three replicas, of which two must be in sync. */
export function startBrokers({
  brokers = 3,
  heapMib = 1024,
  settings = {} as KafkaOptions['settings'],
} = {}): Promise<LocalKafka> {
  return startKafka({
    brokers,
    jvmFlags: [...SERVER_JVM, `-Xms${heapMib}m`, `-Xmx${heapMib}m`],
    settings: {
      'min.insync.replicas': Math.min(brokers, 2),
      // Kafka's own defaults, where the tests' would have it work more.
      'leader.imbalance.check.interval.seconds': 300,
      'group.consumer.heartbeat.interval.ms': 5000,
      ...settings,
    },
  })
}

export function brokerPids(kafka: LocalKafka): Pids {
  return kafka.brokerIds.map((id) => kafka.broker(id)?.child.pid)
}

export interface Icebridge {
  readonly worker: Worker
  readonly s3: S3Server
  readonly bucket: string
  readonly pids: Readonly<Record<'worker' | 'store' | 'database', Pids>>
}

/** One worker with its defaults, on MinIO and a PostgreSQL that syncs its commits. */
export async function startIcebridge(
  settings: WorkerSettings = {},
  endpointOf = async (s3: S3Server): Promise<string> => s3.endpoint,
): Promise<Icebridge> {
  const [postgres, s3] = await Promise.all([startPostgres({ fsync: true }), startS3()])
  const bucket = await s3.createBucket()
  const worker = await startWorker({
    'metadata.url': await postgres.createDatabase(),
    ...bucket.settings,
    's3.endpoint': await endpointOf(s3),
    ...settings,
  })
  const pids = { worker: [worker.program.child.pid], store: [s3.pid], database: [postgres.pid] }
  return { worker, s3, bucket: bucket.name, pids }
}
