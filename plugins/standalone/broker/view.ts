// The cluster as the handlers that describe it see it.
import { unlessAborted } from '../../../runtime/waiting.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Topic, Topics } from '../../topics/service.ts'
import { leadersOf, type Roll } from './roll.ts'

const REFRESH_TIMEOUT_MS = 2000
const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/

export interface View {
  readonly clusterId: string
  readonly topics: Topics
  roll(): Roll
}

export interface PartitionView {
  readonly partitionIndex: number
  readonly leaderId: number
  readonly leaderEpoch: number
  readonly replicaNodes: readonly number[]
  readonly isrNodes: readonly number[]
}

/** The gateway puts its own address in. */
export const NO_ADDRESS = { host: '', port: -1, rack: null }

export function partitionsOf(roll: Roll, { id, partitions }: Topic): PartitionView[] {
  const leaderOf = leadersOf(roll, id)
  return Array.from({ length: partitions }, (_, partitionIndex) => {
    const leaderId = leaderOf(partitionIndex)
    const replicas = { replicaNodes: [leaderId], isrNodes: [leaderId] }
    return { partitionIndex, leaderId, leaderEpoch: roll.leaderEpoch, ...replicas }
  })
}

export function liveTopics(topics: Topics): Topic[] {
  return topics.all().filter(({ deleted }) => !deleted)
}

export function liveById(topics: Topics, id: string): Topic | undefined {
  const topic = topics.byId(id)
  return topic?.deleted ? undefined : topic
}

/** Another worker may just have created a topic. False if the database does not say. */
export function catchUp(topics: Topics): Promise<boolean> {
  const signal = AbortSignal.timeout(REFRESH_TIMEOUT_MS)
  return unlessAborted(topics.refresh(), signal, 'Reading the topics').then(
    () => true,
    () => false,
  )
}

/** Only a worker that has caught up may tell a client that a topic does not exist. */
export function absenceOf(name: string, isCaughtUp: boolean): number {
  if (!TOPIC_NAME.test(name)) return ErrorCode.INVALID_TOPIC_EXCEPTION
  return isCaughtUp ? ErrorCode.UNKNOWN_TOPIC_OR_PARTITION : ErrorCode.LEADER_NOT_AVAILABLE
}
