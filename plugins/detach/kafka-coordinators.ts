// Makes sure that no group or transactional id changes brokers while each broker lists its own.
import { IcebridgeError } from '../../schemas/errors.ts'
import { Metadata } from '../../schemas/kafka/codec.ts'
import type { KafkaClient } from '../classic/service.ts'
import { fromEveryBroker, type Needs } from './needs.ts'

export const COORDINATORS_TOPICS = ['__consumer_offsets', '__transaction_state']

/**
 * While a coordinator moves, the old broker and the new one may both leave its groups out, with no
 * error. So every broker must name the same leaders, before the reading and after it.
 */
export async function whileCoordinatorsStay<T>(
  needs: Pick<Needs, 'classic'>,
  read: () => Promise<T>,
): Promise<T> {
  const before = await fromEveryBroker(needs, leadersAt)
  const value = await read()
  const after = await fromEveryBroker(needs, leadersAt)
  if (new Set([...before, ...after]).size === 1) return value
  throw new IcebridgeError('unavailable', 'Kafka is moving its coordinators between brokers.')
}

async function leadersAt(kafka: KafkaClient, brokerId: number): Promise<string> {
  const named = COORDINATORS_TOPICS.map((name) => ({ name }))
  const request = { topics: named, allowAutoTopicCreation: false }
  const { topics } = await kafka.call(Metadata, request, { brokerId })
  const leaders = topics.flatMap(({ name, partitions }) =>
    partitions.map((one) => `${name} ${one.partitionIndex} ${one.leaderId} ${one.leaderEpoch}`),
  )
  return leaders.sort().join()
}
