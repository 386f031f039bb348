// Has a sandbox turn a query's output and its rejected rows into record batches.

import { quoteName, quoteText } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { duckType } from '../../../schemas/sql/type-text.ts'
import { kafkaSetting, type Topic } from '../../topics/service.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import type { Encoded, Encoding, operations } from './batching.ts'
import type { OutputBatch } from './commit.ts'
import { jsonObject } from './json-text.ts'
import { liveTopic, type OutputNeeds } from './needs.ts'
import { ensureRejects, MAX_ROW_CHARACTERS, REJECTED_ROWS, rejectedRows } from './rejects.ts'

export type { OutputBatch }

const BATCHING = new URL('./batching.ts', import.meta.url)
/** Kafka's default. */
const MAX_MESSAGE_BYTES = 1_048_588

/** Call before `encodeRejects`: a row that is too large for the topic is added to `rejects`. */
export async function encodeOutput(
  sandbox: Sandbox,
  needs: Pick<OutputNeeds, 'topics'>,
  relation: Relation,
  table = 'output',
): Promise<OutputBatch[]> {
  const topic = await liveTopic(needs.topics, relation.query?.outputTopicId ?? relation.topic)
  const { columns } = relation
  const typed = columns.map(
    ({ name, type }) => `CAST(${quoteName(name)} AS ${duckType(type)}) AS ${quoteName(name)}`,
  )
  const encoding: Encoding = {
    source: `SELECT ${typed.join(', ')}, _kafka_partition, _kafka_offset, _kafka_key, _event_ms
      FROM ${quoteName(table)}`,
    columns,
    format: relation.kind === 'table' ? 'avro' : 'json',
    partitions: topic.partitions,
    maxBatchBytes: Number(kafkaSetting(topic, 'max.message.bytes') ?? MAX_MESSAGE_BYTES),
  }
  const encoded = await encode(sandbox, encoding)
  if (encoded.oversized.length > 0) await sandbox.run(rejection(encoding, encoded, topic))
  return batchesFor(topic, encoded)
}

export async function encodeRejects(
  sandbox: Sandbox,
  needs: OutputNeeds,
  queryName: string,
): Promise<OutputBatch[]> {
  const encoded = await encode(sandbox, {
    source: rejectedRows(queryName, Date.now()),
    columns: REJECTED_ROWS.columns,
    format: 'avro',
    partitions: 1,
    // Whatever the topic says, since these rows have nowhere else to go.
    maxBatchBytes: MAX_MESSAGE_BYTES,
  })
  return encoded.batches.length === 0 ? [] : batchesFor(await ensureRejects(needs), encoded)
}

function encode(sandbox: Sandbox, encoding: Encoding): Promise<Encoded> {
  return sandbox.call<typeof operations, 'encode'>(BATCHING, 'encode', encoding)
}

function batchesFor(topic: Topic, { batches }: Encoded): OutputBatch[] {
  return batches.map(({ partition, bytes, recordCount }) => ({
    topicId: topic.id,
    partition,
    bytes: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    recordCount,
  }))
}

function rejection(encoding: Encoding, { oversized }: Encoded, topic: Topic): string {
  const { columns, source, maxBatchBytes } = encoding
  const message = `The row is too large for ${topic.name}, whose max.message.bytes is ${maxBatchBytes}.`
  const row = jsonObject(
    columns,
    columns.map(({ name }) => quoteName(name)),
  )
  // One character more than is kept, so that the row is marked as cut.
  return `INSERT INTO rejects (reason, message, "partition", "offset", event_ms, "key", "row")
    SELECT 'failed', ${quoteText(message)}, _kafka_partition, _kafka_offset, _event_ms, _kafka_key,
      left(${row}, ${MAX_ROW_CHARACTERS + 1})
    FROM (SELECT *, row_number() OVER () AS _kafka_row FROM (${source}))
    WHERE _kafka_row IN (SELECT unnest([${oversized.join(', ')}]))`
}
