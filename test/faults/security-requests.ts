// Every request that names a topic and that the gateway may answer itself, for any topic's name.
import {
  AddPartitionsToTxn,
  AlterConfigs,
  CreatePartitions,
  CreateTopics,
  DeleteRecords,
  DeleteTopics,
  DescribeConfigs,
  DescribeProducers,
  IncrementalAlterConfigs,
  OffsetForLeaderEpoch,
} from '../../schemas/kafka/codec.ts'
import { batchOf, entries, only, type Wire } from '../interop/gateway/wire.ts'

type Request = (wire: Wire, name: string) => Promise<{ errorCode: number }>

const timeoutMs = 60_000

function change(api: typeof AlterConfigs, settings: Record<string, string>): Request {
  return async (wire, resourceName) => {
    const resources = [{ resourceType: 2, resourceName, configs: entries(settings) }]
    return only((await wire.call(api, 1, { resources })).responses)
  }
}

function create(settings: Record<string, string>): Request {
  return async (wire, name) => {
    const topics = [{ name, numPartitions: 1, replicationFactor: 1, configs: entries(settings) }]
    return only((await wire.call(CreateTopics, 7, { topics, timeoutMs })).topics)
  }
}

export const REQUESTS = {
  produce: (wire, name) => wire.produce(name, batchOf('intruder')),
  fetch: async (wire, name) => only(only((await wire.fetch({ [name]: 0n })).responses).partitions),
  listOffsets: (wire, name) => wire.latest(name),
  async endOfEpoch(wire, topic) {
    const topics = [{ topic, partitions: [{ partition: 0, leaderEpoch: 0 }] }]
    return only(only((await wire.call(OffsetForLeaderEpoch, 4, { topics })).topics).partitions)
  },
  async trim(wire, name) {
    const topics = [{ name, partitions: [{ partitionIndex: 0, offset: -1n }] }]
    return only(only((await wire.call(DeleteRecords, 2, { topics, timeoutMs })).topics).partitions)
  },
  async describeConfigs(wire, resourceName) {
    const resources = [{ resourceType: 2, resourceName, configurationKeys: null }]
    return only((await wire.call(DescribeConfigs, 4, { resources })).results)
  },
  migrate: change(IncrementalAlterConfigs, { 'diskless.enable': 'true' }),
  migrateBack: change(IncrementalAlterConfigs, { 'diskless.enable': 'false' }),
  changeOurs: change(IncrementalAlterConfigs, { 'value.format': 'bytes' }),
  replaceConfigs: change(AlterConfigs, { 'retention.ms': '1' }),
  create: create({ 'diskless.enable': 'true' }),
  createBadly: create({ 'diskless.enable': 'perhaps' }),
  async grow(wire, name) {
    const topics = [{ name, count: 2, assignments: null }]
    return only((await wire.call(CreatePartitions, 3, { topics, timeoutMs })).results)
  },
  async delete(wire, name) {
    return only((await wire.call(DeleteTopics, 5, { topicNames: [name], timeoutMs })).responses)
  },
  async describeProducers(wire, name) {
    const topics = [{ name, partitionIndexes: [0] }]
    return only(only((await wire.call(DescribeProducers, 0, { topics })).topics).partitions)
  },
  async joinTransaction(wire, name) {
    const { resultsByTopicV3AndBelow } = await wire.call(AddPartitionsToTxn, 3, {
      v3AndBelowTransactionalId: 'transfer',
      v3AndBelowTopics: [{ name, partitions: [0] }],
    })
    return { errorCode: only(only(resultsByTopicV3AndBelow).resultsByPartition).partitionErrorCode }
  },
} satisfies Record<string, Request>
