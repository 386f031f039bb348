// What transactions and key compaction mean for a migration, and the rights that they take.

import { randomUUID } from 'node:crypto'
import type { SettingTexts } from '../../../runtime/settings.ts'
import {
  CreateTopics,
  DescribeTransactions,
  EndTxn,
  Fetch,
  Produce,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import { markerTopicOf } from '../../transactions/service.ts'
import { probe } from '../fence.ts'
import { tableModeOf } from '../table-mode.ts'
import { cutoverBlocker, type Finding, warning } from './finding.ts'

const TIMEOUT_MS = 5000

export const TRANSACTIONS_WARNING = warning(
  'transactions',
  'it has transactional producers, and the way back to Kafka ends with their first write after the cutover',
  'Run "icebridge verify" while it is still mirroring.',
)

/** `config` has Kafka's settings and ours, with their defaults. */
export function compactionFindings(config: SettingTexts): Finding[] {
  const isShared = tableModeOf(config) === 'shared'
  if (!isShared || !config['cleanup.policy']?.includes('compact')) return []
  return [
    warning(
      'compacted',
      'it is compacted, and a shared table loses history as the log does',
      'For a table that keeps every record, --set iceberg.mode=copy.',
    ),
  ]
}

/** For a topic with transactions. Found only after the cutover, a lack would stop its producers. */
export async function transactionRightFindings(
  kafka: KafkaClient,
  layout: UpstreamTopic,
): Promise<Finding[]> {
  const lacks = (await Promise.all([lacksOnIds(kafka), lacksOnMarkers(kafka, layout)])).flat()
  if (lacks.length === 0) return []
  return [
    cutoverBlocker(
      'transaction-rights',
      `it has transactions, and the worker's principal lacks ${lacks.join(', and ')}`,
      'Grant the ACLs in docs/transactions.md.',
    ),
  ]
}

/** Kafka silently lists only the ids that one may describe, so this asks about one that nobody has. */
async function lacksOnIds(kafka: KafkaClient): Promise<string[]> {
  const transactionalId = randomUUID()
  const nobody = { transactionalId, producerId: -1n, producerEpoch: -1, committed: false }
  const [described, ended] = await Promise.all([
    kafka.call(DescribeTransactions, { transactionalIds: [transactionalId] }),
    kafka.call(EndTxn, nobody, { maxVersion: 3 }),
  ])
  const codes = { Describe: described.transactionStates[0]?.errorCode, Write: ended.errorCode }
  return denied(codes, ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, 'all transactional ids')
}

/** The marker topic does not exist yet, and Kafka checks a right before it looks for a topic. */
async function lacksOnMarkers(kafka: KafkaClient, layout: UpstreamTopic): Promise<string[]> {
  const name = markerTopicOf(layout)
  const topics = [{ name, numPartitions: 1, replicationFactor: 1 }]
  const reads = [
    { topic: name, partitions: [{ partition: 0, fetchOffset: 0n, partitionMaxBytes: 1 }] },
  ]
  const topicData = [{ name, partitionData: [{ index: 0, records: probe() }] }]
  const [created, fetched, produced] = await Promise.all([
    kafka.call(CreateTopics, { topics, validateOnly: true, timeoutMs: TIMEOUT_MS }),
    kafka.call(Fetch, { maxWaitMs: 0, minBytes: 0, topics: reads }, { maxVersion: 12 }),
    kafka.call(Produce, { acks: 1, timeoutMs: TIMEOUT_MS, topicData }, { maxVersion: 11 }),
  ])
  const codes = {
    Create: created.topics[0]?.errorCode,
    Read: fetched.responses[0]?.partitions[0]?.errorCode,
    Write: produced.responses[0]?.partitionResponses[0]?.errorCode,
  }
  return denied(codes, ErrorCode.TOPIC_AUTHORIZATION_FAILED, 'topics with the prefix __icebridge')
}

function denied(
  codes: Readonly<Record<string, number | undefined>>,
  denial: number,
  resource: string,
): string[] {
  const operations = Object.keys(codes).filter((operation) => codes[operation] === denial)
  return operations.length > 0 ? [`${operations.join(', ')} on ${resource}`] : []
}
