// Creating, growing, configuring and deleting a few topics, in any order.
import { ZERO_UUID } from '../../../schemas/kafka/api.ts'
import {
  CreatePartitions,
  CreateTopics,
  DeleteTopics,
  ListConfigResources,
  ListPartitionReassignments,
  Metadata,
} from '../../../schemas/kafka/codec.ts'
import { ConfigResource } from '../../../schemas/kafka/configs.ts'
import { only } from '../../interop/gateway/wire.ts'
import type { Dice } from '../../support/dice.ts'
import type { Client } from '../client.ts'
import { type Move, type Script, shuffle } from '../step.ts'
import { CREATE_BARRIER, kafkasOnly, pickAliases, settled, TIMEOUT_MS } from './admin-changes.ts'
import { alterConfigs, describeConfigs, pickSettings } from './admin-configs.ts'

const UNKNOWN_ID = 'dW5rbm93bi10b3BpYy1pZA'
const STEPS = 80

async function brokerOf(client: Client): Promise<number> {
  return only((await client.call(Metadata, 12, { topics: [] })).brokers).nodeId
}

function* createTopics(dice: Dice): Script {
  const assigned = dice.oneIn(6) ? dice.pick([[0], [1, 0], [1], [0, 0]]) : []
  const isDefault = assigned.length > 0 && !dice.oneIn(4)
  const args = {
    version: dice.between(2, 7),
    aliases: pickAliases(dice),
    numPartitions: isDefault ? -1 : dice.pick([1, 1, 2, 3, -1, -1, 0, -2]),
    replicationFactor: isDefault ? -1 : dice.pick([1, 1, 1, 1, -1, -1, -1, 0]),
    assigned,
    configs: pickSettings(dice),
    validateOnly: dice.oneIn(6),
  }
  // Kafka creates two topics whose names collide if one request has both.
  if (args.aliases.includes('a.b')) args.aliases = args.aliases.filter((one) => one !== 'a_b')
  yield {
    name: 'CreateTopics',
    args,
    async play(client) {
      const { version, aliases, validateOnly } = args
      const brokerIds = [await brokerOf(client)]
      const assignments = assigned.map((partitionIndex) => ({ partitionIndex, brokerIds }))
      const topics = aliases.map((alias) => ({ ...args, name: client.name(alias), assignments }))
      const request = { topics, validateOnly, timeoutMs: TIMEOUT_MS }
      const results = (await client.call(CreateTopics, version, request)).topics
      for (const { name, topicId } of validateOnly ? [] : results) {
        if (topicId !== ZERO_UUID) client.topicIds.set(client.aliasOf(name), topicId)
      }
      const answer = results.map((one) => ({
        ...one,
        topicId: one.topicId !== ZERO_UUID,
        configs: one.configs && kafkasOnly(one.configs),
      }))
      return settled(client, answer)
    },
  }
}

function* deleteTopics(dice: Dice): Script {
  const version = dice.pick([1, 2, 3, 4, 5, 6, 6, 6, 6])
  const by = version < 6 ? 'name' : dice.pick(['name', 'id', 'id', 'id', 'both', 'neither'])
  const aliases = pickAliases(dice)
  yield {
    name: 'DeleteTopics',
    args: { version, by, aliases },
    async play(client) {
      const topics = aliases.map((alias) => ({
        name: by === 'name' || by === 'both' ? client.name(alias) : null,
        topicId:
          by === 'id' || by === 'both' ? (client.topicIds.get(alias) ?? UNKNOWN_ID) : ZERO_UUID,
      }))
      const refs = version < 6 ? { topicNames: aliases.map((one) => client.name(one)) } : { topics }
      const request = { ...refs, timeoutMs: TIMEOUT_MS }
      const { responses } = await client.call(DeleteTopics, version, request)
      // Older versions of CreateTopics do not tell the id.
      const answer = responses.map((one) => ({ ...one, topicId: one.topicId !== ZERO_UUID }))
      return settled(
        client,
        answer.sort((one, other) => one.errorCode - other.errorCode),
      )
    },
  }
}

function* createPartitions(dice: Dice): Script {
  const args = {
    version: dice.between(0, 3),
    aliases: pickAliases(dice),
    count: dice.between(0, 5),
    assigned: dice.pick([null, null, null, 1, 2]),
    validateOnly: dice.oneIn(5),
  }
  yield {
    name: 'CreatePartitions',
    args,
    async play(client) {
      const { version, aliases, count, assigned, validateOnly } = args
      const brokerIds = [await brokerOf(client)]
      const assignments =
        assigned === null ? null : Array.from({ length: assigned }, () => ({ brokerIds }))
      const topics = aliases.map((alias) => ({ name: client.name(alias), count, assignments }))
      const request = { topics, validateOnly, timeoutMs: TIMEOUT_MS }
      return settled(client, await client.call(CreatePartitions, version, request))
    },
  }
}

function* metadata(dice: Dice): Script {
  const aliases = [...new Set(pickAliases(dice))]
  yield {
    name: 'Metadata',
    args: { aliases },
    async play(client) {
      const topics = aliases.map((alias) => ({ name: client.name(alias) }))
      const response = await client.call(Metadata, 9, { topics, allowAutoTopicCreation: false })
      return response.topics.map((one) => ({ ...one, partitions: one.partitions.length }))
    },
  }
}

function* listResources(dice: Dice): Script {
  const resourceTypes = dice.pick([[], [ConfigResource.TOPIC], [ConfigResource.GROUP], [3]])
  yield {
    name: 'ListConfigResources',
    args: { resourceTypes },
    async play(client) {
      const { errorCode, configResources } = await client.call(ListConfigResources, 1, {
        resourceTypes,
      })
      const names = configResources.map(({ resourceName }) => resourceName)
      return { errorCode, names: names.filter((name) => name.startsWith(client.name(''))).sort() }
    },
  }
  yield {
    name: 'ListPartitionReassignments',
    args: {},
    play: (client) => client.call(ListPartitionReassignments, 0, { timeoutMs: TIMEOUT_MS }),
  }
}

const MOVES: readonly Move<undefined>[] = [
  [6, createTopics],
  [2, deleteTopics],
  [2, createPartitions],
  [5, alterConfigs],
  [4, describeConfigs],
  [2, metadata],
  [1, listResources],
]

export function* administration(dice: Dice): Script {
  yield CREATE_BARRIER
  yield* shuffle(dice, undefined, MOVES, STEPS)
}
