// Gathers evidence from outside: with librdkafka, with PyIceberg, and by listing the bucket.
import { paginateListObjectsV2 } from '@aws-sdk/client-s3'
import { readTopic } from '../drivers/consumer.ts'
import type { StoredRecord } from '../drivers/records.ts'
import { S3_CREDENTIALS, S3_REGION } from '../support/aws.ts'
import { runPython } from '../support/python.ts'
import type { Evidence, Holdings } from './judge.ts'
import type { Installation } from './rig.ts'

export const PREFIX = 'icebridge/'

interface Printed {
  readonly partition: number
  readonly offset: number
  readonly timestampMs: number
  readonly key: string | null
  readonly value: string | null
  readonly headers: readonly [key: string, value: string | null][]
}

interface Answer {
  readonly tables: Record<string, Printed[]>
  readonly files: string[]
  readonly unreadable: string[]
}

/** PyIceberg's way to the tables, past the proxies. */
export function catalogProperties({ catalog, s3 }: Installation): Record<string, string> {
  return {
    uri: catalog.uri,
    's3.endpoint': s3.endpoint,
    's3.region': S3_REGION,
    's3.access-key-id': S3_CREDENTIALS.accessKeyId,
    's3.secret-access-key': S3_CREDENTIALS.secretAccessKey,
  }
}

export async function listObjects({ s3, bucket }: Installation): Promise<string[]> {
  const keys: string[] = []
  for await (const page of paginateListObjectsV2({ client: s3.client }, { Bucket: bucket.name })) {
    keys.push(...(page.Contents ?? []).map(({ Key = '' }) => Key.replace(PREFIX, '')))
  }
  return keys
}

function recordOf(topic: string, printed: Printed): StoredRecord {
  const bytes = (hex: string | null): Buffer | null =>
    hex === null ? null : Buffer.from(hex, 'hex')
  return {
    topic,
    partition: printed.partition,
    offset: BigInt(printed.offset),
    timestampMs: BigInt(printed.timestampMs),
    key: bytes(printed.key),
    value: bytes(printed.value),
    headers: printed.headers.map(([key, value]) => ({ key, value: bytes(value) })),
  }
}

export async function readHoldings(rig: Installation): Promise<Holdings> {
  const input = JSON.stringify({ topics: rig.tables, properties: catalogProperties(rig) })
  const output = await runPython(new URL('holdings.py', import.meta.url), [], { input })
  const { tables, files, unreadable }: Answer = JSON.parse(output)
  return {
    tables: Object.fromEntries(
      Object.entries(tables).map(([topic, rows]) => [
        topic,
        rows.map((row) => recordOf(topic, row)),
      ]),
    ),
    unreadable,
    referenced: [...new Set(files)].map((url) =>
      url.replace(`s3://${rig.bucket.name}/${PREFIX}`, ''),
    ),
    objects: await listObjects(rig),
  }
}

export async function readLogs(rig: Installation): Promise<Evidence['logs']> {
  const reads = rig.topics.map(async (topic) => [topic, await readTopic(rig, topic)] as const)
  return Object.fromEntries(await Promise.all(reads))
}

export async function gather(
  rig: Installation,
  retention: Evidence['retention'],
): Promise<Evidence> {
  const [logs, holdings] = await Promise.all([readLogs(rig), readHoldings(rig)])
  return {
    retention,
    producers: rig.producers,
    consumers: rig.consumers,
    logs,
    ...holdings,
  }
}
