// Asks the leaders where Kafka's logs start and end, and how large they are.
import { ListOffsets } from '../../../schemas/kafka/codec.ts'
import { check, type KafkaClient, replicasAt } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import type { Ends } from '../lag/types.ts'
import type { Inquiry } from './inquiry.ts'
import { byLeader, type Led, NO_LEADER, partitionsOf, type Share } from './leaders.ts'

const CONSUMER = -1
const LATEST = -1n
const EARLIEST = -2n
const OFFSETS = "Some of Kafka's end offsets"
const SIZES = 'The sizes of some classic topics'

/** By topic name and partition number, with holes where a leader did not answer. */
export async function endsOf(
  inquiry: Inquiry,
  layouts: readonly UpstreamTopic[],
): Promise<Map<string, (Ends | undefined)[]>> {
  const found = new Map(
    layouts.map(({ name, partitions }) => [
      name,
      partitions.map((): Ends | undefined => undefined),
    ]),
  )
  const asked = byLeader(layouts.flatMap(partitionsOf)).map(async ([brokerId, share]) => {
    if (brokerId === NO_LEADER) {
      const cause = `A partition of ${share[0]?.[0].name} has no leader`
      return inquiry.fail(OFFSETS, cause)
    }
    const both = Promise.all([
      offsetsAt(inquiry, brokerId, share, EARLIEST),
      offsetsAt(inquiry, brokerId, share, LATEST),
    ])
    const [starts, ends] = (await inquiry.attempt(OFFSETS, both)) ?? []
    for (const [{ name }, led] of share) {
      const ofTopic = found.get(name) ?? []
      for (const { partition } of led) {
        const start = starts?.get(`${name}/${partition}`)
        const end = ends?.get(`${name}/${partition}`)
        if (start !== undefined && end !== undefined) ofTopic[partition] = { start, end }
      }
    }
  })
  await Promise.all(asked)
  return found
}

async function offsetsAt(
  inquiry: Inquiry,
  brokerId: number,
  share: Share<Led>,
  timestamp: bigint,
): Promise<Map<string, bigint>> {
  const topics = share.map(([{ name }, led]) => ({
    name,
    partitions: led.map(({ partition }) => ({ partitionIndex: partition, timestamp })),
  }))
  const request = { replicaId: CONSUMER, topics }
  const answer = await inquiry.kafka.call(ListOffsets, request, { brokerId, maxVersion: 7 })
  const offsets = new Map<string, bigint>()
  for (const { name, partitions } of answer.topics) {
    for (const { errorCode, partitionIndex, offset } of partitions) {
      const refuse = (): void => check(errorCode, `list those of ${name}`, `Describe on ${name}`)
      if (errorCode) inquiry.judge(OFFSETS, refuse)
      else offsets.set(`${name}/${partitionIndex}`, offset)
    }
  }
  return offsets
}

/** By topic name, the bytes on the leaders' disks. Null unless every leader has answered. */
export async function sizesOf(
  inquiry: Inquiry,
  layouts: readonly UpstreamTopic[],
): Promise<Map<string, number | null>> {
  const sizes = new Map<string, number | null>(layouts.map(({ name }) => [name, 0]))
  const asked = byLeader(layouts.flatMap(partitionsOf)).map(async ([brokerId, share]) => {
    const found =
      brokerId === NO_LEADER
        ? undefined
        : await inquiry.attempt(SIZES, sizesAt(inquiry.kafka, brokerId, share))
    for (const [{ name }] of share) {
      const [before, more] = [sizes.get(name) ?? null, found?.get(name) ?? null]
      sizes.set(name, before === null || more === null ? null : before + more)
    }
  })
  await Promise.all(asked)
  return sizes
}

async function sizesAt(
  kafka: KafkaClient,
  brokerId: number,
  share: Share<Led>,
): Promise<Map<string, number>> {
  const topics = share.map(([{ name }, led]) => ({
    topic: name,
    partitions: led.map(({ partition }) => partition),
  }))
  const sizes = new Map<string, number>()
  for (const { topic, sizeBytes } of await replicasAt(kafka, brokerId, topics)) {
    sizes.set(topic, (sizes.get(topic) ?? 0) + sizeBytes)
  }
  return sizes
}
