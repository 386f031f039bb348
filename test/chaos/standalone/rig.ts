// Two standalone workers on a database and a bucket of their own, with their clients and a query.
import pg from 'pg'
import { startConsumer } from '../../drivers/consumer.ts'
import { startProducer } from '../../drivers/producer.ts'
import type { Draft } from '../../drivers/records.ts'
import { type Follower, startFollower } from '../../drivers/transactions/programs.ts'
import { Workload } from '../../drivers/transactions/workload.ts'
import { type Stores, startWorkers, type Workers } from '../../support/cluster.ts'
import { Dice } from '../../support/dice.ts'
import { createTopic } from '../../support/kafka.ts'
import { sqlClient } from '../../support/sql.ts'
import type { Worker } from '../../support/worker.ts'
import {
  DELIVERY,
  type Installation,
  interpose,
  TABLE_SETTINGS,
  TIMEOUTS,
  WORKER_SETTINGS,
} from '../rig.ts'
import {
  BALANCES,
  CLICK_PARTITIONS,
  CLICKS,
  LATENESS_MS,
  LEDGER,
  WINDOW_SIZE_MS,
  WINDOWS,
} from './judge.ts'

export const NEEDS = ['kafka', 'python', 'postgres', 's3'] as const
export type Servers = Pick<Stores, 'postgres' | 's3'>

const TOPICS = [LEDGER, CLICKS, BALANCES, WINDOWS]
const CLIENTS = ['java', 'librdkafka'] as const
const LEDGER_PLACES = [0, 1, 2].map((partition) => ({ topic: LEDGER, partition }))
const ACCOUNTS = 30
const CLEANING = {
  'cleanup.policy': 'compact',
  'min.cleanable.dirty.ratio': '0',
  'delete.retention.ms': '1000',
}
/** No partition is ever idle, so no row is late, and the windows do not depend on the faults. */
const QUERY = `
CREATE STREAM ${CLICKS} (id BIGINT)
  WITH ('timestamp'='id', 'lateness'='${LATENESS_MS} milliseconds', 'idle.timeout'='1 day');
CREATE STREAM ${WINDOWS} AS SELECT MIN(id) AS id, STRING_AGG(id::VARCHAR, ' ' ORDER BY id) AS note
  FROM TUMBLE(${CLICKS}, SIZE ${WINDOW_SIZE_MS} MILLISECONDS) GROUP BY window_start;`

export interface Rig extends Installation {
  /** Past the proxy. */
  readonly databaseUrl: string
  readonly workloads: readonly Workload[]
  readonly follower: Follower
}

const jsonOf = (id: number): Buffer => Buffer.from(JSON.stringify({ id, note: `note ${id}` }))

function balances(dice: Dice): (sequence: number) => Draft {
  return (sequence) => {
    const account = dice.below(ACCOUNTS)
    const value = dice.oneIn(4) ? null : jsonOf(sequence)
    return { partition: account % 2, key: Buffer.from(`account-${account}`), value }
  }
}

async function startClients(
  cluster: Workers,
  dice: Dice,
): Promise<Pick<Rig, 'producers' | 'consumers' | 'workloads' | 'follower'>> {
  const ownDice = (): Dice => new Dice(dice.below(2 ** 32))
  const [following, consuming] = dice.oneIn(2) ? CLIENTS : CLIENTS.toReversed()
  const protocol = dice.pick(['classic', 'consumer'] as const)
  const records = {
    [CLICKS]: (sequence: number): Draft => ({ value: jsonOf(sequence) }),
    [BALANCES]: balances(ownDice()),
  }
  const workloads = CLIENTS.map((client) => new Workload(cluster, client, LEDGER_PLACES, ownDice()))
  for (const workload of workloads) workload.start()
  const settings = { ...TIMEOUTS.librdkafka, ...DELIVERY }
  const [follower, consumer, ...producers] = await Promise.all([
    startFollower(cluster, following, [LEDGER]),
    startConsumer(cluster, {
      client: consuming,
      protocol,
      topics: Object.keys(records),
      settings: TIMEOUTS[consuming],
    }),
    ...Object.entries(records).map(([topic, record]) =>
      startProducer(cluster, {
        client: 'librdkafka',
        topic,
        record,
        settings,
        recordsPerSecond: 15,
      }),
    ),
  ])
  return { producers, consumers: [consumer], workloads, follower }
}

export async function startRig({ postgres, s3 }: Servers, dice: Dice): Promise<Rig> {
  const bucket = await s3.createBucket()
  const databaseUrl = await postgres.createDatabase()
  const stores = {
    postgres,
    s3,
    bucket,
    settings: { ...bucket.settings, 'metadata.url': databaseUrl },
  }
  const { store, database, settings } = await interpose(stores)
  const cluster = await startWorkers(stores, {
    settings: { ...WORKER_SETTINGS, ...settings },
    workers: [{}, {}],
  })
  const [first] = cluster.workers
  const configs = TABLE_SETTINGS
  await createTopic(cluster, LEDGER, { partitions: LEDGER_PLACES.length, configs })
  await createTopic(cluster, CLICKS, { partitions: CLICK_PARTITIONS, configs })
  await createTopic(cluster, BALANCES, { partitions: 2, configs: { ...configs, ...CLEANING } })
  const [clients] = await Promise.all([startClients(cluster, dice), sqlClient(first).run(QUERY)])
  return {
    ...cluster,
    ...clients,
    databaseUrl,
    topics: TOPICS,
    tables: [...TOPICS, 'rejected_rows'],
    catalog: { uri: `${first.url}/iceberg` },
    proxies: { store, database, catalog: database },
  }
}

/** Frees the machine for the next seed. The ports stay taken, so no stray client can reach that. */
export async function stopRig({ workers, consumers, follower, proxies }: Rig): Promise<void> {
  await Promise.all([...consumers, follower, ...workers].map((one) => one.kill()))
  for (const proxy of Object.values(proxies)) proxy.stop()
}

/** Only the database knows which worker has which id. */
export async function whoRunsQuery({ workers, databaseUrl }: Rig): Promise<Worker | undefined> {
  const path = `/connectors/sql-${WINDOWS}/status`
  const { tasks } = await workers[0].get<{ tasks: { worker_id: string }[] }>(path)
  const client = new pg.Client(databaseUrl)
  await client.connect()
  const { rows } = await client
    .query('select entry from gateway_roster where member_id = $1', [tasks[0]?.worker_id])
    .finally(() => client.end())
  return workers.find(({ gatewayPort }) => new RegExp(`\\b${gatewayPort}\\b`).test(rows[0]?.entry))
}
