// The limits that only a request to a worker reaches, each with a way to make one of any size.
import {
  type Api,
  CreateTopics,
  DeleteTopics,
  DescribeConfigs,
  DescribeGroups,
  InitProducerId,
  ListGroups,
} from '../../schemas/kafka/codec.ts'
import { errorName } from '../../schemas/kafka/error-codes.ts'
import { openWire } from '../interop/gateway/wire.ts'
import type { Worker } from '../support/worker.ts'
import { type LimitCase, names, x } from './limit-cases.ts'

/** The first error in the answer. */
async function ask(worker: Worker, api: Api, version: number, request: object): Promise<string> {
  const answer = await (await openWire(worker)).call(api, version, request)
  let found = 0
  JSON.stringify(answer, (key, value) => {
    if (key === 'errorCode') found ||= value
    return typeof value === 'bigint' ? 0 : value
  })
  return errorName(found)
}

function create(worker: Worker, name: string, numPartitions: number, configs = {}): unknown {
  const entries = Object.entries(configs).map(([key, value]) => ({ name: key, value }))
  const topics = [{ name, numPartitions, replicationFactor: 1, configs: entries }]
  return ask(worker, CreateTopics, 7, { topics, validateOnly: true })
}

async function post({ url }: Worker, body: string): Promise<number> {
  const headers = { 'content-type': 'application/json' }
  return (await fetch(`${url}/connectors`, { method: 'POST', headers, body })).status
}

export const WORKER_LIMITS: readonly LimitCase[] = [
  [
    'List elements in a request',
    250_000,
    /closed/,
    (size, worker) => ask(worker, ListGroups, 5, { statesFilter: Array(size).fill('') }),
  ],
  ["A topic's name", 249, /INVALID_TOPIC_EXCEPTION/, (size, worker) => create(worker, x(size), 1)],
  [
    'Partitions of a topic',
    10_000,
    /POLICY_VIOLATION/,
    (size, worker) => create(worker, 'wide', size),
  ],
  [
    'Partitions of a topic',
    10_000,
    /POLICY_VIOLATION/,
    (size, worker) => ask(worker, DeleteTopics, 5, { topicNames: names(size) }),
  ],
  [
    'Resources in a DescribeConfigs',
    10_000,
    /INVALID_REQUEST/,
    (size, worker) =>
      ask(worker, DescribeConfigs, 4, {
        resources: names(size).map((resourceName) => ({ resourceType: 2, resourceName })),
      }),
  ],
  [
    'Group ids',
    512,
    /INVALID_GROUP_ID/,
    (size, worker) => ask(worker, DescribeGroups, 5, { groups: [x(size)] }),
  ],
  [
    'A transactional id',
    2048,
    /INVALID_REQUEST/,
    (size, worker) =>
      ask(worker, InitProducerId, 4, { transactionalId: x(size), transactionTimeoutMs: 1000 }),
  ],
  [
    '`value.schema.avro`',
    32_000,
    /INVALID_CONFIG/,
    (size, worker) =>
      create(worker, 'inline', 1, {
        'value.schema.avro': `{"type":"int","doc":"${x(size - 23)}"}`,
      }),
  ],
  ["A request's body", 2 ** 20, /413/, (size, worker) => post(worker, '{}'.padEnd(size)), '1 MiB'],
  [
    "A name in a request's path",
    2048,
    /414/,
    async (size, { url }) => (await fetch(`${url}/connectors/${x(size)}`)).status,
  ],
]
