// Asks a broker in Kafka which replicas it holds, and how large they are.
import { DescribeLogDirs } from '../../schemas/kafka/codec.ts'
import { check, Denial } from './answers.ts'
import type { KafkaClient } from './service.ts'

const RIGHT = 'Describe on the cluster'

export interface Replica {
  readonly topic: string
  readonly partition: number
  readonly sizeBytes: number
}

/** Of these partitions, or of all. A copy that is on its way to another disk is left out. */
export async function replicasAt(
  kafka: KafkaClient,
  brokerId: number,
  topics: { topic: string; partitions: number[] }[] | null,
): Promise<Replica[]> {
  const { errorCode, results } = await kafka.call(DescribeLogDirs, { topics }, { brokerId })
  check(errorCode, 'list its logs', RIGHT)
  // Older brokers deny it with an empty answer.
  if (results.length === 0) throw new Denial(RIGHT)
  return results
    .flatMap((folder) => folder.topics)
    .flatMap(({ name, partitions }) =>
      partitions
        .filter(({ isFutureKey }) => !isFutureKey)
        .map(({ partitionIndex, partitionSize }) => ({
          topic: name,
          partition: partitionIndex,
          sizeBytes: Number(partitionSize),
        })),
    )
}
