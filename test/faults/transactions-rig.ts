// Two workers before a Kafka of either transaction version, and a diskless and a classic topic.
import { expect } from 'vitest'
import type { WorkerSettings } from '../../plugins/demo/local-worker.ts'
import type { Place, Transaction } from '../drivers/transactions/checker.ts'
import { inspect, startTransactor } from '../drivers/transactions/programs.ts'
import { type Stores, startCluster, type WorkerCluster, type Workers } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { type Cluster, createTopic, kafkaTool } from '../support/kafka.ts'

export const NEEDS = ['kafka', 'python', 'go', 'postgres', 's3'] as const
/** librdkafka speaks version 1 whichever Kafka offers. Java and franz-go follow Kafka. */
export const TRANSACTION_VERSIONS = [1, 2]

/** Standalone workers have no Kafka, and both of a pair's topics are diskless there. */
export type Rig = Stores & Workers & { readonly kafka?: Cluster }

export interface Pair {
  readonly diskless: string
  readonly classic: string
  readonly topics: readonly string[]
  /** The three partitions of the diskless topic, then the two of the classic one. */
  readonly places: readonly Place[]
}

/** With two brokers each client is given both workers, so a transaction's requests go through both. */
export async function startRig(version: number, settings: WorkerSettings): Promise<WorkerCluster> {
  const cluster = await startCluster({
    kafka: {
      brokers: 2,
      formatArgs: ['--feature', `transaction.version=${version}`],
      settings: {
        'transaction.state.log.num.partitions': 2,
        'transaction.abort.timed.out.transaction.cleanup.interval.ms': 500,
      },
    },
    workers: [{}, {}],
    settings,
  })
  const args = ['--bootstrap-server', cluster.bootstrapServers, 'describe']
  const { stdout } = await kafkaTool('features', args)
  expect(stdout).toMatch(new RegExp(`transaction.version.*FinalizedVersionLevel: ${version}`))
  return cluster
}

export async function createPair(cluster: Cluster, name: string): Promise<Pair> {
  const [diskless, classic] = [`${name}_diskless`, `${name}_classic`]
  await createTopic(cluster, diskless, { partitions: 3, configs: { 'diskless.enable': 'true' } })
  await createTopic(cluster, classic, { partitions: 2 })
  const places = [
    ...[0, 1, 2].map((partition) => ({ topic: diskless, partition })),
    ...[0, 1].map((partition) => ({ topic: classic, partition })),
  ]
  return { diskless, classic, topics: [diskless, classic], places }
}

export function writesTo(places: readonly Place[], name: string): Transaction['writes'] {
  return places.map((place, index) => ({ ...place, label: `${name}.${index}` }))
}

/** Commits a record to every partition. A reader that has them has read all that came before. */
export async function commitEverywhere(
  cluster: Cluster,
  { places }: Pair,
  producer: string,
): Promise<Transaction> {
  const writes = writesTo(places, producer)
  const transactor = await startTransactor(cluster, 'franz-go', producer)
  await transactor.run('init', 'begin', ...writes, 'commit')
  await transactor.kill()
  return { producer, writes, outcome: 'committed' }
}

/** Waits until every last stable offset is the high watermark, and no coordinator lists anything as open. */
export async function expectNothingHangs(cluster: Rig, pair: Pair): Promise<void> {
  const check = async (): Promise<void> => {
    expect((await inspect(cluster.kafka ?? cluster, [pair.classic])).open).toEqual([])
    const { partitions } = await inspect(cluster, pair.topics)
    expect(Object.keys(partitions)).toHaveLength(pair.places.length)
    for (const [name, { lastStable, highWatermark }] of Object.entries(partitions)) {
      expect(lastStable, name).toBe(highWatermark)
    }
  }
  await eventually(check, { intervalMs: 500 })
}
