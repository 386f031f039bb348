// Consumers of every client library, with one face, and a reader of whole topics.
import { randomUUID } from 'node:crypto'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import type { Cluster } from '../support/kafka.ts'
import type { ProducerHistory } from './checker.ts'
import type { ClientOptions, GroupOptions } from './client.ts'
import { externalClient, launch } from './external-client.ts'
import { kafkajsClient } from './kafkajs-client.ts'
import type { StoredRecord } from './records.ts'

export interface Consumer {
  readonly name: string
  readonly group: string
  /** In the order in which the application got them. */
  readonly received: readonly StoredRecord[]
  /** When it got each of those. */
  readonly receivedAtMs: readonly number[]
  /** Every error that reached the application. */
  readonly errors: readonly string[]
  /** Each partition that it has given up, as `TOPIC-PARTITION`, as often as it did. */
  readonly revoked: readonly string[]
  /** With `commitsEachPoll`: the last acknowledged commit of each `TOPIC-PARTITION`. */
  readonly committed: ReadonlyMap<string, bigint>
  /** Waits until it has reached every offset that the producers have been told so far. */
  catchUp(producers: readonly ProducerHistory[]): Promise<void>
  /** Commits and leaves the group. */
  stop(): Promise<void>
  /** `kill -9`. KafkaJS, which runs in the test's own process, stops instead. */
  kill(): Promise<void>
}

export interface ReadOptions extends Omit<ClientOptions, 'client'> {
  /** librdkafka unless told otherwise. KafkaJS would lose the order of headers. */
  readonly client?: 'java' | 'librdkafka'
}

/** Starts a member of a group, from the earliest offset, and waits until it has partitions. */
export async function startConsumer(cluster: Cluster, options: GroupOptions): Promise<Consumer> {
  const name = `${options.client}-${options.protocol ?? 'classic'}`
  const group = options.group ?? `${name}-${randomUUID()}`
  const received: StoredRecord[] = []
  const receivedAtMs: number[] = []
  const errors: string[] = []
  const revoked: string[] = []
  const committed = new Map<string, bigint>()
  let hasJoined = false
  const client = options.client === 'kafkajs' ? kafkajsClient : externalClient
  const session = await client.consume(
    cluster.bootstrapServers,
    { ...options, group },
    {
      received: (record) => {
        received.push(record)
        receivedAtMs.push(Date.now())
      },
      failed: (message) => errors.push(message),
      revoked: (topic, partition) => revoked.push(`${topic}-${partition}`),
      committed: (topic, partition, offset) => committed.set(`${topic}-${partition}`, offset),
      joined: () => {
        hasJoined = true
      },
    },
  )
  atEnd(() => session.abandon())

  const complain = (problem: string): never => {
    throw new Error(`${name} ${problem}. Last error: ${errors.at(-1) ?? 'none'}`)
  }
  await eventually(() => hasJoined || complain('has not joined its group'))

  async function catchUp(producers: readonly ProducerHistory[]): Promise<void> {
    const acknowledged = producers.flatMap((producer) => producer.acknowledged)
    const goals = lastOffsets(acknowledged.filter(({ topic }) => options.topics.includes(topic)))
    await eventually(() => {
      const reached = lastOffsets(received)
      for (const [partition, goal] of goals) {
        const offset = reached.get(partition) ?? -1n
        if (offset < goal) complain(`is at offset ${offset} of ${goal} in ${partition}`)
      }
    })
  }
  return {
    name,
    group,
    received,
    receivedAtMs,
    errors,
    revoked,
    committed,
    catchUp,
    stop: () => session.close(),
    kill: () => session.abandon(),
  }
}

/** Reads a topic from its start to its end, byte for byte, checking CRCs, partition by partition. */
export async function readTopic(
  cluster: Cluster,
  topic: string,
  options: ReadOptions = {},
): Promise<StoredRecord[]> {
  const records: StoredRecord[] = []
  const errors: string[] = []
  const settings = {
    'bootstrap.servers': cluster.bootstrapServers,
    'enable.auto.commit': false,
    'allow.auto.create.topics': false,
    ...options.settings,
  }
  const session = await launch(
    ['read', topic],
    { client: 'librdkafka', ...options, settings },
    {
      received: (record) => records.push(record),
      failed: (message) => errors.push(message),
    },
  )
  atEnd(() => session.abandon())
  await session.close()
  if (errors.length > 0) throw new Error(`Reading ${topic} failed: ${errors.join('\n')}`)
  return records.sort((a, b) => a.partition - b.partition)
}

function lastOffsets(records: readonly StoredRecord[]): Map<string, bigint> {
  const offsets = new Map<string, bigint>()
  for (const { topic, partition, offset } of records) {
    const key = `${topic}-${partition}`
    if (offset > (offsets.get(key) ?? -1n)) offsets.set(key, offset)
  }
  return offsets
}
