// What a client learns of the cluster, in every version, and what it is told of an absent topic.
import {
  type Api,
  CreateTopics,
  DeleteRecords,
  DescribeCluster,
  DescribeProducers,
  DescribeTopicPartitions,
  type Draft,
  Fetch,
  FindCoordinator,
  ListOffsets,
  Metadata,
  OffsetForLeaderEpoch,
  Produce,
} from '../../../schemas/kafka/codec.ts'
import { batchOf, only } from '../../interop/gateway/wire.ts'
import type { Dice } from '../../support/dice.ts'
import { eventually } from '../../support/eventually.ts'
import type { Client } from '../client.ts'
import { isFields } from '../normalise.ts'
import { type Script, type Step, shuffle } from '../step.ts'

const TOPICS = ['a', 'b', 'c']
const ABSENT = 'absent'
const UNKNOWN_ID = 'bm8tdG9waWMtaGFzLXRoaQ'
const STEPS = 60
/** Each server has its own. */
const OWN = /^(nodeId|brokerId|controllerId|leaderId|port|clusterId|replicaNodes|isrNodes)$/

/** Keeps only whether a broker, a port or a cluster is named. */
function anonymous(value: unknown, field = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => anonymous(item, field))
  if (isFields(value) && !Buffer.isBuffer(value)) {
    const fields = Object.entries(value).map(([name, one]) => [name, anonymous(one, name)])
    return Object.fromEntries(fields)
  }
  return OWN.test(field) && value !== -1 && value !== null && value !== '' ? 'some' : value
}

function request<Request>(
  dice: Dice,
  api: Api<Request>,
  args: object,
  bodyFor: (client: Client) => Draft<Request>,
  least = api.minVersion,
): Step {
  const version = dice.between(least, api.maxVersion)
  return {
    name: api.name,
    args: { ...args, version },
    play: async (client) => anonymous(await client.call(api, version, bodyFor(client))),
  }
}

function someAliases(dice: Dice): string[] {
  const choices = [...TOPICS, ...TOPICS, ABSENT, 'not a name']
  return Array.from({ length: dice.between(1, 4) }, () => dice.pick(choices))
}

function* create(dice: Dice, alias: string): Script {
  const numPartitions = dice.between(1, 4)
  yield {
    name: 'CreateTopics',
    args: { alias, numPartitions },
    async play(client) {
      const name = client.name(alias)
      const topics = [{ name, numPartitions, replicationFactor: 1 }]
      const created = await client.call(CreateTopics, 7, { topics, timeoutMs: 30_000 })
      client.topicIds.set(alias, only(created.topics).topicId)
      await eventually(async () => {
        const described = await client.call(Metadata, 12, { topics: [{ name }] })
        return only(described.topics).partitions.length === numPartitions
      })
    },
  }
}

function* metadata(dice: Dice): Script {
  const aliases = someAliases(dice)
  const isById = dice.oneIn(4)
  const flags = {
    includeTopicAuthorizedOperations: dice.oneIn(2),
    includeClusterAuthorizedOperations: dice.oneIn(2),
  }
  const refOf = (client: Client, alias: string) =>
    isById
      ? { name: null, topicId: client.topicIds.get(alias) ?? UNKNOWN_ID }
      : { name: client.name(alias) }
  const bodyFor = (client: Client) => ({
    ...flags,
    topics: aliases.map((one) => refOf(client, one)),
  })
  yield request(dice, Metadata, { aliases, isById, ...flags }, bodyFor, isById ? 12 : 0)
}

function* page(dice: Dice): Script {
  const aliases = someAliases(dice)
  const responsePartitionLimit = dice.pick([0, 1, 2, 5, 100])
  const from = dice.oneIn(2) ? undefined : dice.pick([...aliases, 'b'])
  const partitionIndex = dice.between(-1, 4)
  const args = { aliases, responsePartitionLimit, from, partitionIndex }
  yield request(dice, DescribeTopicPartitions, args, (client) => ({
    topics: aliases.map((alias) => ({ name: client.name(alias) })),
    responsePartitionLimit,
    cursor: from === undefined ? null : { topicName: client.name(from), partitionIndex },
  }))
}

function* cluster(dice: Dice): Script {
  const endpointType = dice.pick([1, 1, 2, 3])
  const asked = { endpointType, includeClusterAuthorizedOperations: dice.oneIn(2) }
  yield request(dice, DescribeCluster, asked, () => asked)
  const keys = { keyType: dice.below(2), key: 'one', coordinatorKeys: ['one', ''] }
  yield request(dice, FindCoordinator, keys, () => keys)
}

function* absent(dice: Dice): Script {
  const partition = { index: 0, partition: 0, partitionIndex: 0, records: batchOf('x') }
  const bodyFor = (client: Client) => {
    const partitions = {
      partitions: [partition],
      partitionData: [partition],
      partitionIndexes: [0],
    }
    const topics = [{ ...client.topic(ABSENT), topicId: UNKNOWN_ID, ...partitions }]
    return { topics, topicData: topics, acks: -1, replicaId: -1, timeoutMs: 1000 }
  }
  const apis = [Produce, Fetch, ListOffsets, OffsetForLeaderEpoch, DeleteRecords, DescribeProducers]
  yield request(dice, dice.pick<Api<object>>(apis), {}, bodyFor)
}

export function* discovery(dice: Dice): Script {
  for (const alias of TOPICS) yield* create(dice, alias)
  const moves = [metadata, page, cluster, absent].map((script) => [1, script] as const)
  yield* shuffle(dice, undefined, moves, STEPS)
}
