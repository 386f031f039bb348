// Asks each leader where its partitions begin and end.
import { IcebridgeError } from '../../schemas/errors.ts'
import { ListOffsets } from '../../schemas/kafka/codec.ts'
import { errorName } from '../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { UpstreamTopic } from '../gateway/service.ts'
import { type Edge, type Led, partitionsByLeader } from './service.ts'

const EARLIEST = -2n
const LATEST = -1n
const CONSUMER = -1
/** Kafka tells this replica id the log's end instead of the high watermark. */
const DEBUGGER = -2

type Share = [topic: string, led: readonly Led[]]

interface Answer {
  readonly name: string
  readonly partitions: readonly { partitionIndex: number; errorCode: number; offset: bigint }[]
}

async function ask(
  kafka: KafkaClient,
  brokerId: number,
  shares: readonly Share[],
  edge: Edge,
): Promise<readonly Answer[]> {
  const topics = shares.map(([name, led]) => ({
    name,
    partitions: led.map(({ partition, leaderEpoch }) => ({
      partitionIndex: partition,
      currentLeaderEpoch: leaderEpoch,
      timestamp: edge === 'start' ? EARLIEST : LATEST,
    })),
  }))
  const request = { replicaId: edge === 'end' ? DEBUGGER : CONSUMER, topics }
  return (await kafka.call(ListOffsets, request, { brokerId, maxVersion: 7 })).topics
}

/** By name, with one request to each leader. A topic is left out if a partition gets no answer. */
export async function kafkaOffsetsOfAll(
  kafka: KafkaClient,
  layouts: readonly UpstreamTopic[],
  edge: Edge,
): Promise<Map<string, bigint[]>> {
  const byLeader = new Map<number, Share[]>()
  for (const layout of layouts) {
    for (const [brokerId, led] of partitionsByLeader(layout)) {
      const shares = byLeader.get(brokerId) ?? []
      shares.push([layout.name, led])
      if (brokerId >= 0) byLeader.set(brokerId, shares)
    }
  }
  const answers = await Promise.all(
    [...byLeader].map(([brokerId, shares]) => ask(kafka, brokerId, shares, edge).catch(() => [])),
  )
  const found = new Map(layouts.map(({ name }) => [name, new Map<number, bigint>()]))
  for (const { name, partitions } of answers.flat()) {
    for (const { partitionIndex, errorCode, offset } of partitions) {
      if (!errorCode) found.get(name)?.set(partitionIndex, offset)
    }
  }
  const complete = new Map<string, bigint[]>()
  for (const { name, partitions } of layouts) {
    const offsets = partitions.flatMap((_, partition) => found.get(name)?.get(partition) ?? [])
    if (offsets.length === partitions.length) complete.set(name, offsets)
  }
  return complete
}

export async function kafkaOffsets(
  kafka: KafkaClient,
  layout: UpstreamTopic,
  edge: Edge,
): Promise<bigint[]> {
  const offsets = new Map<number, bigint>()
  const asked = partitionsByLeader(layout).map(async ([brokerId, led]) => {
    if (brokerId < 0) return
    const topics = await ask(kafka, brokerId, [[layout.name, led]], edge)
    for (const { partitionIndex, errorCode, offset } of topics[0]?.partitions ?? []) {
      if (errorCode) throw noOffset(layout, partitionIndex, errorName(errorCode))
      offsets.set(partitionIndex, offset)
    }
  })
  await Promise.all(asked)
  return layout.partitions.map((_, partition) => {
    const offset = offsets.get(partition)
    if (offset === undefined) throw noOffset(layout, partition, 'it has no leader')
    return offset
  })
}

function noOffset(layout: UpstreamTopic, partition: number, why: string): IcebridgeError {
  const message = `Kafka gave no offset for partition ${partition} of ${layout.name}: ${why}.`
  return new IcebridgeError('unavailable', message)
}
