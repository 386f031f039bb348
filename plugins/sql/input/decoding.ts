// Runs in the sandbox: appends the records of whole batches to a decoded table.
import { type DuckDBAppender, DuckDBDataChunk, type DuckDBValue } from '@duckdb/node-api'
import { LRUCache } from 'lru-cache'
import { splitBatches } from '../../../schemas/kafka/batch.ts'
import { initCompression } from '../../../schemas/kafka/compression.ts'
import { decodeRecords, type KafkaRecord } from '../../../schemas/kafka/records.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { SchemaId } from '../../../schemas/values/framing.ts'
import type { Resolution, TopicSchema } from '../../formats/service.ts'
import type { Inside } from '../engine/sandbox.ts'
import { frameIn, type Part, type Schemas } from './parsing.ts'
import { RowMaker } from './rows.ts'
import { refusing, type SchemaReader, schemaReader } from './schema-reader.ts'

export interface Job {
  readonly relation: Relation
  readonly table: string
  /** Creates the table if it is absent. */
  readonly definition: string
  readonly partitions: readonly { partition: number; offset: bigint; batches: Uint8Array }[]
  readonly topicSchema: TopicSchema | undefined
  readonly answers: ReadonlyMap<SchemaId, Resolution>
  readonly keepsValues: boolean
  readonly maxBytes: number
}

export interface Outcome {
  rowCount: number
  sizeBytes: number
  /** The first record that was left, with its index in `partitions`. */
  stop?: { readonly index: number; readonly offset: bigint }
  /** What the worker must look up before the rest can be decoded. */
  wanted: SchemaId[]
}

/** DuckDB's vector size. */
const CHUNK_ROWS = 2048
const MAX_CHUNK_BYTES = 4 * 2 ** 20
const ROW_OVERHEAD_BYTES = 64
const MAX_WANTED = 1000

/** An id's schema never changes. That an id has none may, so it is not remembered. */
const registered = new LRUCache<SchemaId, SchemaReader>({ max: 256 })
const ofTopics = new LRUCache<number, SchemaReader>({ max: 16 })

class Unresolved extends Error {}

function schemasOf({ topicSchema, answers }: Job): Schemas {
  if (topicSchema && !ofTopics.has(topicSchema.id)) {
    ofTopics.set(topicSchema.id, schemaReader(topicSchema.schema))
  }
  return {
    ofTopic: topicSchema && ofTopics.get(topicSchema.id),
    byId(schemaId) {
      const known = registered.get(schemaId)
      if (known) return known
      const answer = answers.get(schemaId)
      if (answer === undefined) throw new Unresolved()
      if (answer.kind === 'no-registry') return undefined
      if (answer.kind === 'unknown') return refusing(answer.reason)
      const reader = schemaReader(answer.schema)
      registered.set(schemaId, reader)
      return reader
    },
  }
}

/** One batch at a time is decompressed. */
function* recordsOf({
  partitions,
}: Job): Generator<[index: number, partition: number, KafkaRecord]> {
  for (const [index, { partition, offset, batches }] of partitions.entries()) {
    for (const batch of splitBatches(
      Buffer.from(batches.buffer, batches.byteOffset, batches.length),
    )) {
      for (const record of decodeRecords(batch)) {
        if (record.offset >= offset) yield [index, partition, record]
      }
    }
  }
}

function sizeOf({ key, value }: KafkaRecord): number {
  return ROW_OVERHEAD_BYTES + (key?.length ?? 0) + (value?.length ?? 0)
}

/** Looks ahead, so that many new schemas cost one more call and not one each. */
function wantedFrom(job: Job, stop: NonNullable<Outcome['stop']>): SchemaId[] {
  const { key, primaryKey, valueEncoding } = job.relation
  const parts: Part[] = []
  if (valueEncoding !== 'primitive' && !job.topicSchema) parts.push('value')
  if (key ? key.encoding !== 'primitive' : primaryKey.length > 0) parts.push('key')
  const wanted = new Set<SchemaId>()
  let sizeBytes = 0
  for (const [index, , record] of recordsOf({
    ...job,
    partitions: job.partitions.slice(stop.index),
  })) {
    if (index === 0 && record.offset < stop.offset) continue
    for (const part of parts) {
      const schemaId = frameIn(record, part)?.schemaId
      if (schemaId === undefined || job.answers.has(schemaId)) continue
      if (!registered.has(schemaId)) wanted.add(schemaId)
    }
    sizeBytes += sizeOf(record)
    if (wanted.size >= MAX_WANTED || sizeBytes >= job.maxBytes) break
  }
  return [...wanted]
}

function append(appender: DuckDBAppender, rows: readonly DuckDBValue[][]): void {
  if (rows.length === 0) return
  const types = Array.from({ length: appender.columnCount }, (_, index) =>
    appender.columnType(index),
  )
  const chunk = DuckDBDataChunk.create(types, rows.length)
  for (const index of types.keys())
    chunk.setColumnValues(
      index,
      rows.map((row) => row[index] ?? null),
    )
  appender.appendDataChunk(chunk)
  // The collector does not know what a chunk holds, and would free it too late.
  chunk.reset()
}

function fill(appender: DuckDBAppender, job: Job): Outcome {
  const maker = new RowMaker(job.relation, schemasOf(job), job.keepsValues)
  const outcome: Outcome = { rowCount: 0, sizeBytes: 0, wanted: [] }
  const rows: DuckDBValue[][] = []
  let appendedBytes = 0
  for (const [index, partition, record] of recordsOf(job)) {
    if (outcome.sizeBytes >= job.maxBytes) {
      outcome.stop = { index, offset: record.offset }
      break
    }
    try {
      rows.push(maker.make(partition, record))
    } catch (error) {
      if (!(error instanceof Unresolved)) throw error
      outcome.stop = { index, offset: record.offset }
      outcome.wanted = wantedFrom(job, outcome.stop)
      break
    }
    outcome.rowCount++
    outcome.sizeBytes += sizeOf(record)
    if (rows.length === CHUNK_ROWS || outcome.sizeBytes - appendedBytes > MAX_CHUNK_BYTES) {
      append(appender, rows.splice(0))
      appendedBytes = outcome.sizeBytes
    }
  }
  append(appender, rows)
  return outcome
}

export const operations = {
  async decode(job: Job, { connection }: Inside): Promise<Outcome> {
    await Promise.all([initCompression(), connection.run(job.definition)])
    const appender = await connection.createAppender(job.table)
    try {
      return fill(appender, job)
    } finally {
      appender.closeSync()
    }
  },
}
