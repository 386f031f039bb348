// Replaces the brokers' addresses by the gateway's, and answers the APIs that exist to give them.
import { IcebridgeError } from '../../../schemas/errors.ts'
import {
  DescribeCluster,
  DescribeTopicPartitions,
  FindCoordinator,
  Metadata,
  type MetadataResponseTopic,
  type RequestHeader,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { CoordinatorReset } from '../coordinator-reset.ts'
import type { Directions } from '../directory.ts'
import { type Gateway, handler } from '../handler.ts'
import { perSession, type Session } from '../session.ts'
import { grow } from './topic-changes.ts'

interface Caller {
  readonly gateway: Gateway
  readonly session: Session
  readonly header: RequestHeader
}

type Node = { readonly nodeId: number } | { readonly brokerId: number }

function directionsFor(
  { gateway, session, header }: Caller,
  nodes: readonly Node[],
  needsDatabase = false,
): Promise<Directions> {
  const brokerIds = nodes.map(idOf).filter((id) => id >= 0)
  const asker = { session, clientId: header.clientId ?? '', needsDatabase }
  return gateway.directory.directionsFor(asker, brokerIds)
}

export async function readdress<N extends Node>(call: Caller, nodes: readonly N[]): Promise<N[]> {
  return nodes.length === 0 ? [] : follow(await directionsFor(call, nodes), nodes)
}

/** A broker that no gateway has a port for is left out: its own address would bypass us. */
function follow<N extends Node>(directions: Directions, nodes: readonly N[]): N[] {
  return nodes.flatMap((node) => {
    const address = idOf(node) < 0 ? {} : directions.addressOf(idOf(node))
    return address === undefined ? [] : [{ ...node, ...address }]
  })
}

function idOf(node: Node): number {
  return 'nodeId' in node ? node.nodeId : node.brokerId
}

export const metadata = handler(Metadata, { min: 0, max: 13 }, async (call) => {
  const { body, header } = call
  const { standIns } = call.gateway
  const allowAutoTopicCreation =
    body.allowAutoTopicCreation && !body.topics?.some((one) => standIns.has(one))
  const response = await call.forward({ ...body, allowAutoTopicCreation })
  // A subscription by pattern must not match a stand-in.
  if (body.topics === null || (header.apiVersion === 0 && body.topics.length === 0)) {
    response.topics = response.topics.filter((one) => !standIns.has(one))
  }
  // The last broker says this as it stops. librdkafka would forget every address, and never return.
  if (response.brokers.length === 0)
    throw new IcebridgeError('unavailable', 'Kafka has no live broker.')
  const diskless = response.topics.flatMap((shell) => {
    const topic = call.gateway.router.topicOf({ name: shell.name ?? '', topicId: shell.topicId })
    return topic?.writes === 'log' ? [{ shell, topic }] : []
  })
  const directions = await directionsFor(call, response.brokers, diskless.length > 0)
  const brokers = follow(directions, response.brokers)
  const brokerIds = brokers.map((broker) => broker.nodeId).sort((left, right) => left - right)
  for (const { shell, topic } of diskless) {
    // No client may learn of a partition that the log does not have yet.
    await grow(call.gateway, topic, shell.partitions.length)
    lendLeaders(shell, brokerIds)
  }
  // Java's client takes a broker's new address only when its connection to the old one closes.
  if (directions.hasMoved()) call.session.retire()
  const spare = directions.spareFor(brokerIds)
  return { ...response, brokers: spare === undefined ? brokers : [...brokers, spare] }
})

export const describeTopicPartitions = handler(
  DescribeTopicPartitions,
  { min: 0, max: 0 },
  async (call) => {
    const response = await call.forward()
    if (call.body.topics.length > 0) return response
    return { ...response, topics: response.topics.filter((one) => !call.gateway.standIns.has(one)) }
  },
)

/** Any broker's port serves a diskless partition, so it stays available while its shell is not. */
export function lendLeaders(shell: MetadataResponseTopic, brokerIds: readonly number[]): void {
  for (const partition of shell.partitions) {
    const standIn = brokerIds[partition.partitionIndex % brokerIds.length]
    if (standIn === undefined || brokerIds.includes(partition.leaderId)) continue
    partition.leaderId = standIn
    partition.errorCode = ErrorCode.NONE
  }
}

const NO_COORDINATOR = {
  errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE,
  nodeId: -1,
  host: '',
  port: -1,
}

const FRANZ_GO = 'kgo'
const SARAMA = 'sarama'
const LIBRDKAFKA = /rdkafka|^confluent-kafka/
const TRANSACTION_KEY = 1
/** Makes a client read Metadata. */
const UNKNOWN_BROKER = { nodeId: 2 ** 31 - 1 }

const resetOf = perSession<CoordinatorReset>()

/** What to lay over the answer, if it is time to make this client start afresh. */
function resetFor(
  { gateway, session, header }: Caller,
  keyType: number,
): Partial<typeof NO_COORDINATOR> {
  // It takes the address from the answer, and would sleep for two seconds after the error.
  if (session.softwareName === SARAMA) return {}
  const isFranzGo = session.softwareName === FRANZ_GO
  // These are librdkafka's versions. The users of version 0 include admin clients that do not retry.
  if (!isFranzGo && (header.apiVersion < 1 || header.apiVersion > 3)) return {}
  const reset = resetOf(session, () => new CoordinatorReset(session.openedMs))
  const copiesMetadata = keyType === TRANSACTION_KEY && LIBRDKAFKA.test(session.softwareName ?? '')
  if (!reset.isDue(gateway.directory.lostMs, performance.now(), copiesMetadata)) return {}
  return isFranzGo || copiesMetadata ? UNKNOWN_BROKER : NO_COORDINATOR
}

export const findCoordinator = handler(FindCoordinator, { min: 0, max: 6 }, async (call) => {
  // Decided once for all keys, and only after `readdress` has noticed any loss.
  let reset: Partial<typeof NO_COORDINATOR> | undefined
  const located = async <N extends Node & { errorCode: number }>(node: N): Promise<N> => {
    if (node.errorCode !== ErrorCode.NONE) return node
    const [reachable] = await readdress(call, [node])
    if (reachable === undefined) return { ...node, ...NO_COORDINATOR }
    reset ??= resetFor(call, call.body.keyType)
    return { ...reachable, ...reset }
  }
  const response = await call.forward()
  if (call.header.apiVersion < 4) return located(response)
  return { ...response, coordinators: await Promise.all(response.coordinators.map(located)) }
})

export const describeCluster = handler(DescribeCluster, { min: 0, max: 2 }, async (call) => {
  const response = await call.forward()
  return { ...response, brokers: await readdress(call, response.brokers) }
})
