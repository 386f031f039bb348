// Turns a query's rows into record batches, in the sandbox's process.
import type { DuckDBBlobValue } from '@duckdb/node-api'
import { appendBytes, GrowingSink } from '../../../schemas/columns/bytes.ts'
import { BATCH_HEADER_BYTES } from '../../../schemas/kafka/batch.ts'
import { BatchBuilder } from '../../../schemas/kafka/batch-builder.ts'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import type { SqlColumn } from '../../../schemas/sql/types.ts'
import type { Inside } from '../engine/sandbox.ts'
import { avroPart, type Part } from './avro-values.ts'
import { jsonObject } from './json-text.ts'

/** Well within what consumers fetch at once. A larger record gets a batch to itself. */
const TARGET_BATCH_BYTES = 256 * 1024
/** The most that a record takes beside its key and its value. */
const RECORD_OVERHEAD_BYTES = 32

export interface Encoding {
  /** A query with the columns, and `_kafka_partition`, `_kafka_offset`, `_kafka_key`, `_event_ms`. */
  readonly source: string
  readonly columns: readonly SqlColumn[]
  readonly format: 'json' | 'avro'
  readonly partitions: number
  readonly maxBatchBytes: number
}

export interface Encoded {
  readonly batches: { partition: number; bytes: Uint8Array; recordCount: number }[]
  /** The rows that fit in no batch, by their place in the source, from 1. */
  readonly oversized: bigint[]
}

function partsOf({ columns, format }: Encoding): Part[] {
  if (format === 'avro') return columns.map(({ name, type }) => avroPart(type, quoteName(name)))
  const values = columns.map(({ name }) => quoteName(name))
  const write: Part['write'] = (sink, value) => {
    const { bytes } = value as DuckDBBlobValue
    appendBytes(sink, bytes, 0, bytes.length)
  }
  return [{ sql: `encode(${jsonObject(columns, values)})`, write }]
}

class Batcher {
  readonly batches: Encoded['batches'] = []
  readonly #maxBytes: number
  #builder = new BatchBuilder()
  #partition = 0

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  /** False for a record that no batch can hold. */
  add(partition: number, timestamp: bigint, key: Uint8Array | null, value: GrowingSink): boolean {
    const sizeBytes = RECORD_OVERHEAD_BYTES + (key?.length ?? 0) + value.position
    if (BATCH_HEADER_BYTES + sizeBytes > this.#maxBytes) return false
    const roomBytes = Math.min(this.#maxBytes, TARGET_BATCH_BYTES) - this.#builder.position
    if (partition !== this.#partition || sizeBytes > roomBytes) this.finish()
    this.#partition = partition
    const builder = this.#builder
    builder.append(builder.recordCount, timestamp, key, value.buffer.subarray(0, value.position))
    return true
  }

  finish(): void {
    const { recordCount } = this.#builder
    if (recordCount === 0) return
    this.batches.push({ partition: this.#partition, bytes: this.#builder.finish(), recordCount })
    this.#builder = new BatchBuilder()
  }
}

async function encode(encoding: Encoding, { connection }: Inside): Promise<Encoded> {
  const parts = partsOf(encoding)
  const result = await connection.run(`
    SELECT _kafka_row, CAST(coalesce(_kafka_partition, 0) % ${encoding.partitions} AS INTEGER),
      CAST(coalesce(_event_ms, -1) AS BIGINT), CAST(_kafka_key AS BLOB),
      ${parts.map(({ sql }) => sql).join(', ')}
    FROM (SELECT *, row_number() OVER () AS _kafka_row FROM (${encoding.source}))
    ORDER BY 2, _kafka_partition, _kafka_offset, _kafka_row`)
  const batcher = new Batcher(encoding.maxBatchBytes)
  const oversized: bigint[] = []
  const value = new GrowingSink()
  for await (const chunk of result) {
    const places = chunk.getColumnVector(0)
    const partitions = chunk.getColumnVector(1)
    const times = chunk.getColumnVector(2)
    const keys = chunk.getColumnVector(3)
    const columns = parts.map(({ write }, index) => ({
      write,
      vector: chunk.getColumnVector(4 + index),
    }))
    for (let row = 0, { rowCount } = chunk; row < rowCount; row++) {
      value.position = 0
      for (const { write, vector } of columns) write(value, vector.getItem(row))
      const key = (keys.getItem(row) as DuckDBBlobValue | null)?.bytes ?? null
      if (
        !batcher.add(partitions.getItem(row) as number, times.getItem(row) as bigint, key, value)
      ) {
        oversized.push(places.getItem(row) as bigint)
      }
    }
  }
  batcher.finish()
  return { batches: batcher.batches, oversized }
}

export const operations = { encode }
