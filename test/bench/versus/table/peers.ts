// The stack that Icebridge replaces: three brokers, a REST catalog, and a job that fills a table on S3.

import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { PutBucketPolicyCommand } from '@aws-sdk/client-s3'
import kafkajs from 'kafkajs'
import { kill } from '../../../engines/old-jobs.ts'
import { startJavaCatalog } from '../../../support/java-catalog.ts'
import { administer, createTopic, type LocalKafka } from '../../../support/kafka.ts'
import { type S3Server, startS3 } from '../../../support/s3.ts'
import { wholeNumberIn } from '../../../support/variables.ts'
import { PARTITIONS } from '../rounds.ts'
import { brokerPids, startBrokers } from '../sides.ts'
import type { StartJob } from './jobs.ts'
import type { Format } from './load.ts'
import { NAMESPACE, type Pipeline } from './pipeline.ts'

const BROKER_HEAP_MIB = wholeNumberIn('BENCH_BROKER_HEAP_MIB', 1024)

/** The columns that Icebridge gives the orders. JSON has no timestamps. */
function tableSchema(format: Format): object {
  let lastId = 0
  const struct = (types: Record<string, unknown>): object => ({
    type: 'struct',
    fields: Object.entries(types).map(([name, type]) => ({
      id: ++lastId,
      name,
      type,
      required: false,
    })),
  })
  return struct({
    id: 'long',
    customer: 'string',
    placed_at: format === 'json' ? 'long' : 'timestamptz',
    status: 'string',
    total_cents: 'long',
    coupon: 'string',
    address: struct({ city: 'string', country: 'string' }),
    items: {
      type: 'list',
      'element-id': ++lastId,
      'element-required': false,
      element: struct({ sku: 'string', quantity: 'int' }),
    },
  })
}

async function post(url: string, body: object): Promise<void> {
  const reply = await fetch(url, { method: 'POST', body: JSON.stringify(body) })
  if (!reply.ok) throw new Error(`POST ${url} failed: ${await reply.text()}`)
}

/** The tests' catalog does not sign its requests. */
async function createOpenBucket(s3: S3Server): Promise<string> {
  const { name } = await s3.createBucket()
  const Resource = `arn:aws:s3:::${name}/*`
  const Statement = [{ Effect: 'Allow', Principal: '*', Action: 's3:*Object', Resource }]
  const Policy = JSON.stringify({ Version: '2012-10-17', Statement })
  await s3.client.send(new PutBucketPolicyCommand({ Bucket: name, Policy }))
  return name
}

/** The segments of every replica. Indexes are left out, as an open one is a large sparse file. */
async function segmentBytes(kafka: LocalKafka, topic: string): Promise<number> {
  let bytes = 0
  for (const id of kafka.brokerIds) {
    const type = kafkajs.ConfigResourceTypes.BROKER
    const resources = [{ type, name: String(id), configNames: ['log.dirs'] }]
    const described = await administer(kafka, (admin) =>
      admin.describeConfigs({ resources, includeSynonyms: false }),
    )
    const folder = described.resources[0]?.configEntries[0]?.configValue ?? ''
    for (const path of await readdir(folder, { recursive: true })) {
      if (path.startsWith(`${topic}-`) && path.endsWith('.log')) {
        bytes += (await stat(join(folder, path))).size
      }
    }
  }
  return bytes
}

export type StartPeer = (topic: string, format: Format, startJob: StartJob) => Promise<Pipeline>

/** Starts the servers that the peers use in turn, each with a topic and a bucket of its own. */
export async function startPeerServers(): Promise<StartPeer> {
  const s3 = await startS3()
  const [kafka, catalog] = await Promise.all([
    startBrokers({ heapMib: BROKER_HEAP_MIB }),
    startJavaCatalog(s3.endpoint),
  ])
  const namespaces = `${catalog.uri}/v1/namespaces`
  await post(namespaces, { namespace: [NAMESPACE] })
  return async (topic, format, startJob) => {
    const bucket = await createOpenBucket(s3)
    await createTopic(kafka, topic, { partitions: PARTITIONS })
    await post(`${namespaces}/${NAMESPACE}/tables`, {
      name: topic,
      location: `s3://${bucket}/${topic}`,
      schema: tableSchema(format),
    })
    const route = { cluster: kafka, topic, catalogUri: catalog.uri, s3 }
    const job = await startJob(route, format)
    return {
      ...route,
      bucket,
      pids: {
        brokers: brokerPids(kafka),
        writer: [job.child.pid],
        store: [s3.pid],
        metadata: [catalog.pid],
      },
      replicaBytes: () => segmentBytes(kafka, topic),
      stop: () => kill(job),
    }
  }
}
