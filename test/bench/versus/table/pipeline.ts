// A running path from a topic to an Iceberg table, and how to see what its table holds.

import { paginateListObjectsV2 } from '@aws-sdk/client-s3'
import { S3_REGION } from '../../../support/aws.ts'
import type { Cluster } from '../../../support/kafka.ts'
import { runPython } from '../../../support/python.ts'
import type { S3Server } from '../../../support/s3.ts'
import { wholeNumberIn } from '../../../support/variables.ts'
import type { Pids } from '../cpu.ts'

/** Every pipeline commits to its table this often. */
export const COMMIT_MS = wholeNumberIn('BENCH_COMMIT_MS', 10_000)
/** Icebridge's default, which the peers use too. */
export const NAMESPACE = 'kafka'

export interface Pipeline {
  readonly cluster: Cluster
  /** The table has the same name. */
  readonly topic: string
  readonly catalogUri: string
  readonly s3: S3Server
  readonly bucket: string
  /** `writer` fills the table. `metadata` is PostgreSQL, or the peers' catalog. */
  readonly pids: Readonly<Record<'brokers' | 'writer' | 'store' | 'metadata', Pids>>
  /** What the topic takes on brokers' disks. */
  replicaBytes(): Promise<number>
  stop(): Promise<void>
}

interface LoadedTable {
  readonly metadata: { readonly snapshots?: { readonly summary: Record<string, string> }[] }
}

/** What the catalog says that the table holds, which is cheap enough to ask during a round. */
export async function committedRows({ catalogUri, topic }: Pipeline): Promise<number> {
  const reply = await fetch(`${catalogUri}/v1/namespaces/${NAMESPACE}/tables/${topic}`)
  const text = await reply.text()
  if (reply.status === 404) return 0
  if (!reply.ok) throw new Error(`Loading the table ${topic} failed: ${text}`)
  const { snapshots = [] } = (JSON.parse(text) as LoadedTable).metadata
  return Math.max(0, ...snapshots.map(({ summary }) => Number(summary['total-records'])))
}

/** Reads the table, fails unless it has each order once, and returns the size of its data files. */
export async function audit(pipeline: Pipeline, rows: number, cents: number): Promise<number> {
  const { catalogUri, s3, topic } = pipeline
  const properties = { uri: catalogUri, 's3.endpoint': s3.endpoint, 's3.region': S3_REGION }
  const args = [`${NAMESPACE}.${topic}`, JSON.stringify(properties)]
  const output = await runPython(new URL('audit.py', import.meta.url), args)
  const found: Record<'rows' | 'ids' | 'cents' | 'fileBytes', number> = JSON.parse(output)
  if (found.rows === rows && found.ids === rows && found.cents === cents) return found.fileBytes
  throw new Error(`${rows} orders of ${cents} cents were sent, but the table has ${output}`)
}

/** With the table's metadata, and the files that only old snapshots or a grace period keep. */
export async function bucketBytes({ s3, bucket }: Pipeline): Promise<number> {
  let bytes = 0
  for await (const page of paginateListObjectsV2({ client: s3.client }, { Bucket: bucket })) {
    for (const { Size = 0 } of page.Contents ?? []) bytes += Size
  }
  return bytes
}
