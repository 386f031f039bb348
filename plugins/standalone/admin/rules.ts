// Kafka's rules for the names and the partitions of topics.
import type { Failure } from '../../../schemas/kafka/failure.ts'
import type { Topic } from '../../topics/service.ts'
import { refusal } from '../broker/refusal.ts'

const MAX_NAME_LENGTH = 249
/** For one topic, and for one request. Kafka has the second bound too. */
export const MAX_PARTITIONS = 10_000
/** Kafka's tools take these for its own topics, whose content is in the database here. */
const INTERNAL = [
  '__cluster_metadata',
  '__consumer_offsets',
  '__transaction_state',
  '__share_group_state',
]

export const DENIED = refusal('TOPIC_AUTHORIZATION_FAILED', 'Authorization failed.')
export const CLUSTER_DENIED = refusal('CLUSTER_AUTHORIZATION_FAILED', 'Authorization failed.')
export const NO_TOPIC = refusal('UNKNOWN_TOPIC_OR_PARTITION', 'The topic does not exist.')
export const REPEATED = refusal('INVALID_REQUEST', 'The request names it more than once.')

/** The first item of each key, and whether there were more. */
export function distinct<T>(
  items: readonly T[],
  keyOf: (item: T) => string,
): [item: T, isRepeated: boolean][] {
  const found = new Map<string, [T, boolean]>()
  for (const item of items) {
    const first = found.get(keyOf(item))
    found.set(keyOf(item), first ? [first[0], true] : [item, false])
  }
  return [...found.values()]
}

export function isInternal(name: string): boolean {
  return INTERNAL.includes(name)
}

export function illegalName(name: string): Failure | undefined {
  const isLegal = /^[\w.-]+$/.test(name) && name.length <= MAX_NAME_LENGTH && !/^\.\.?$/.test(name)
  if (isLegal) return undefined
  const rule = `1 to ${MAX_NAME_LENGTH} ASCII letters, digits, ".", "_" and "-", and not "." or ".."`
  return refusal('INVALID_TOPIC_EXCEPTION', `Topic name is invalid: it must be ${rule}.`)
}

export function nameExists(name: string): Failure {
  return refusal('TOPIC_ALREADY_EXISTS', `Topic '${name}' already exists.`)
}

/** Kafka takes "." and "_" for the same sign, as its metrics do. */
export function unusableName(name: string, live: readonly Topic[]): Failure | undefined {
  if (isInternal(name)) {
    return refusal('INVALID_REQUEST', `Creation of internal topic ${name} is prohibited.`)
  }
  if (live.some((topic) => topic.name === name)) return nameExists(name)
  const unified = name.replaceAll('.', '_')
  const twin = live.find((topic) => topic.name.replaceAll('.', '_') === unified)
  if (twin === undefined) return illegalName(name)
  const message = `Topic '${name}' collides with existing topic: ${twin.name}`
  return refusal('INVALID_TOPIC_EXCEPTION', message)
}

export interface Layout {
  readonly numPartitions: number
  readonly replicationFactor: number
  readonly assignments: readonly {
    readonly partitionIndex: number
    readonly brokerIds: readonly number[]
  }[]
}

export function partitionsOf({ numPartitions, assignments }: Layout, fallback: number): number {
  return assignments.length || (numPartitions === -1 ? fallback : numPartitions)
}

/** The store keeps the copies, so any number of replicas on any brokers will do. */
export function illegalLayout(layout: Layout): Failure | undefined {
  const { numPartitions, replicationFactor, assignments } = layout
  if (assignments.length > 0) {
    if (numPartitions !== -1 || replicationFactor !== -1) {
      const message = 'With an assignment, partitions and replication factor must be -1.'
      return refusal('INVALID_REQUEST', message)
    }
    const numbers = new Set(assignments.map(({ partitionIndex }) => partitionIndex))
    if (assignments.every((_, number) => numbers.has(number))) return illegalReplicas(assignments)
    return refusal('INVALID_REPLICA_ASSIGNMENT', 'Partitions must be numbered from 0, with no gap.')
  }
  if (replicationFactor === 0 || replicationFactor < -1) {
    const message = 'The replication factor must be above 0, or -1 for the default.'
    return refusal('INVALID_REPLICATION_FACTOR', message)
  }
  if (numPartitions > 0 || numPartitions === -1) return undefined
  return refusal('INVALID_PARTITIONS', 'Partitions must be above 0, or -1 for the default.')
}

export function illegalReplicas(
  assignments: readonly { readonly brokerIds: readonly number[] }[],
): Failure | undefined {
  const isLegal = assignments.every(
    ({ brokerIds }) => brokerIds.length > 0 && new Set(brokerIds).size === brokerIds.length,
  )
  if (isLegal) return undefined
  return refusal('INVALID_REPLICA_ASSIGNMENT', 'Each partition needs brokers, each named once.')
}

export function noRoom(added: number, live: readonly Topic[], max: number): Failure | undefined {
  const total = live.reduce((sum, { partitions }) => sum + partitions, added)
  if (total <= max) return undefined
  const message = `The cluster would have ${total} partitions, and max.partitions is ${max}.`
  return refusal('POLICY_VIOLATION', `${message} Delete topics, or raise that setting.`)
}
