// What a rollback and a finalization ask of Kafka, beside produces.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { DeleteRecords, InitProducerId, Metadata } from '../../../schemas/kafka/codec.ts'
import { type KafkaClient, refuseOn } from '../../classic/service.ts'
import { partitionsByLeader } from '../../mirror/service.ts'
import type { Topic } from '../../topics/service.ts'
import { layoutOf } from '../kafka-view.ts'
import type { Migrations } from '../needs.ts'

/** Kafka's codes, which number the bits of `topicAuthorizedOperations`. */
const OPERATIONS = { Read: 3, Write: 4, Delete: 6, AlterConfigs: 11 }
export type Operation = keyof typeof OPERATIONS

const DELETE_TIMEOUT_MS = 20_000

/** What the worker's own principal may do to the topic. */
export async function rightsOn(kafka: KafkaClient, name: string): Promise<Operation[]> {
  const { topics } = await kafka.call(Metadata, {
    topics: [{ name }],
    allowAutoTopicCreation: false,
    includeTopicAuthorizedOperations: true,
  })
  const bits = topics[0]?.topicAuthorizedOperations ?? 0
  return (Object.keys(OPERATIONS) as Operation[]).filter((key) => bits & (1 << OPERATIONS[key]))
}

export async function newProducerId(kafka: KafkaClient): Promise<bigint> {
  const request = { transactionalId: null, transactionTimeoutMs: 0 }
  const { errorCode, producerId } = await kafka.call(InitProducerId, request, { maxVersion: 4 })
  refuseOn(errorCode, 'give out a producer id')
  return producerId
}

/** Raises the starts of the shell's partitions where `startOf` is higher. */
export async function deleteFromShell(
  { classic, mirror }: Migrations,
  topic: Topic,
  startOf: (partition: number) => bigint,
): Promise<void> {
  const layout = await layoutOf(classic, topic)
  const starts = await mirror.kafkaOffsets(layout, 'start')
  const deletions = partitionsByLeader(layout).map(async ([brokerId, led]) => {
    const partitions = led
      .map(({ partition }) => ({ partitionIndex: partition, offset: startOf(partition) }))
      .filter(({ partitionIndex, offset }) => offset > (starts[partitionIndex] ?? 0n))
    if (partitions.length === 0) return
    const request = { topics: [{ name: layout.name, partitions }], timeoutMs: DELETE_TIMEOUT_MS }
    const { topics } = await classic.call(DeleteRecords, request, { brokerId })
    for (const { partitionIndex, errorCode } of topics.flatMap((one) => one.partitions)) {
      refuseOn(errorCode, `delete records of partition ${partitionIndex}`)
    }
  })
  await Promise.all(deletions)
}

/**
 * The leaders' epochs, in which all replicas have everything below `ends`, or all that the leaders
 * have. A leader gives its offsets only in the epoch that is asked for.
 */
export async function epochsHolding(
  { classic, mirror }: Migrations,
  topic: Topic,
  ends?: readonly bigint[],
): Promise<number[]> {
  const layout = await layoutOf(classic, topic)
  const wanted = ends ?? (await mirror.kafkaOffsets(layout, 'end'))
  const committed = await mirror.kafkaOffsets(layout, 'committed')
  if (wanted.some((end, partition) => (committed[partition] ?? -1n) < end)) {
    throw new IcebridgeError('unavailable', "Kafka's replicas have not caught up.")
  }
  return layout.partitions.map(({ leaderEpoch }) => leaderEpoch)
}

/** What DeleteRecords has removed from the log must not come back with Kafka. */
export async function followLogStarts(services: Migrations, topic: Topic): Promise<void> {
  const starts = (await services.offsets.bounds(topic.id)).map(({ logStart }) => logStart)
  if (starts.some((start) => start > 0n))
    await deleteFromShell(services, topic, (at) => starts[at] ?? 0n)
}
