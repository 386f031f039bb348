// Writes rows back as the records that they came from.
import type { RecordBatch } from 'apache-arrow'
import { withoutFlag } from '../checks/flag-column.ts'
import { viewsOf } from '../columns/arrow.ts'
import { appendBytes, type ByteSink, GrowingSink } from '../columns/bytes.ts'
import type { ColumnView } from '../columns/view.ts'
import { IcebridgeError } from '../errors.ts'
import { BatchField } from '../kafka/batch.ts'
import { varintBytes, writeVarint, writeVarlong } from '../kafka/varint.ts'
import type { Encoder, WriterSchema } from '../values/format.ts'
import { headerFrame, isTopicSchemaId, type SchemaId, writePrefix } from '../values/framing.ts'
import { ANY_JSON, hasJsonLayout } from '../values/json/format.ts'
import { isSchemaIdKey } from './input.ts'
import { childOf, type KafkaColumns, mapKafkaColumns } from './kafka-columns.ts'
import { recordBytes, sizedBytes } from './record-sizes.ts'
import { cachedCodec, type ReplayManifest } from './replay-manifest.ts'

export class RowReader {
  readonly #manifest: ReplayManifest
  readonly #kafka: KafkaColumns<ColumnView>
  readonly #headerKey: ColumnView
  readonly #headerValue: ColumnView
  readonly #values: readonly ColumnView[]
  readonly #encoders = new Map<SchemaId, Encoder>()
  #plainJson: Encoder | undefined
  /** A record starts with its size, so its value is encoded aside first. */
  readonly #value = new GrowingSink()

  constructor(rows: RecordBatch, manifest: ReplayManifest) {
    this.#manifest = manifest
    this.#kafka = mapKafkaColumns((column) => childOf({ children: viewsOf(rows, [column]) }, 0))
    const header = childOf(this.#kafka.headers, 0)
    this.#headerKey = childOf(header, 0)
    this.#headerValue = childOf(header, 1)
    this.#values = viewsOf(rows, withoutFlag(manifest.valueColumns))
  }

  /** Appends the records of the batch with this header, whose rows start at `firstRow`. */
  writeRecords(sink: ByteSink, header: Buffer, firstRow: number): void {
    const { offset, key, tombstone, value } = this.#kafka
    // An offset delta has 32 bits, so the low halves are enough.
    const baseOffset = header.readInt32BE(BatchField.baseOffset + 4)
    const baseTimestamp = header.readBigInt64BE(BatchField.baseTimestamp)
    const baseMs = Number(baseTimestamp)
    const endRow = firstRow + header.readInt32BE(BatchField.recordCount)
    for (let row = firstRow; row < endRow; row++) {
      const isTyped = !tombstone.boolean(row) && !value.has(row)
      const valueLength = isTyped ? this.#encodeValue(row) : lengthOf(value, row)
      const timestampDelta = this.#timestampDelta(row, baseTimestamp, baseMs)
      const offsetDelta = (offset.int(row) - baseOffset) | 0
      const keyLength = lengthOf(key, row)
      const headersBytes = this.#headersBytes(row)
      const size = recordBytes(timestampDelta, offsetDelta, keyLength, valueLength, headersBytes)

      sink.reserve(sizedBytes(size))
      appendVarint(sink, size)
      sink.buffer[sink.position++] = 0
      if (timestampDelta === (timestampDelta | 0)) appendVarint(sink, timestampDelta)
      else sink.position = writeVarlong(sink.buffer, sink.position, BigInt(timestampDelta))
      appendVarint(sink, offsetDelta)
      appendSized(sink, key, row)
      if (isTyped) {
        appendVarint(sink, valueLength)
        appendBytes(sink, this.#value.buffer, 0, valueLength)
      } else {
        appendSized(sink, value, row)
      }
      this.#appendHeaders(sink, row)
    }
  }

  /** Exact, since a batch with a wider delta is kept verbatim. */
  #timestampDelta(row: number, baseTimestamp: bigint, baseMs: number): number {
    const { timestamp, rawTimestamp } = this.#kafka
    if (rawTimestamp.has(row)) {
      return Number(BigInt.asIntN(64, rawTimestamp.long(row) - baseTimestamp))
    }
    // Up to the year 9999 a double is within 16 microseconds.
    return Math.round(timestamp.approximate(row) / 1000) - baseMs
  }

  #headersBytes(row: number): number {
    const { headers, rawHeaders } = this.#kafka
    if (rawHeaders.has(row)) return lengthOf(rawHeaders, row)
    let sizeBytes = varintBytes(lengthOf(headers, row))
    for (let index = headers.start(row); index < headers.end(row); index++) {
      sizeBytes += sizedBytes(lengthOf(this.#headerKey, index))
      sizeBytes += sizedBytes(lengthOf(this.#headerValue, index))
    }
    return sizeBytes
  }

  #appendHeaders(sink: ByteSink, row: number): void {
    const { headers, rawHeaders } = this.#kafka
    if (rawHeaders.has(row)) {
      appendBytes(sink, rawHeaders.values, rawHeaders.start(row), rawHeaders.end(row))
      return
    }
    appendVarint(sink, lengthOf(headers, row))
    for (let index = headers.start(row); index < headers.end(row); index++) {
      appendSized(sink, this.#headerKey, index)
      appendSized(sink, this.#headerValue, index)
    }
  }

  /** Returns the value's length. */
  #encodeValue(row: number): number {
    this.#value.position = 0
    if (!this.#kafka.schemaId.has(row) && hasJsonLayout(this.#kafka.layout, row)) {
      this.#plainJson ??= this.#encoderOf(ANY_JSON, '{}')
      this.#plainJson(row, this.#value)
      return this.#value.position
    }
    const { schemaId } = this.#kafka
    const storedId = schemaId.int(row)
    const isBare = schemaId.has(row) && isTopicSchemaId(storedId)
    const frame = isBare ? undefined : headerFrame(this.#schemaIdHeader(row))
    if (!frame && !isBare) writePrefix(this.#value, storedId)
    this.#encoder(frame?.schemaId ?? storedId)(row, this.#value, frame?.selector)
    return this.#value.position
  }

  #schemaIdHeader(row: number): Buffer | null {
    const { headers } = this.#kafka
    const keys = this.#headerKey
    for (let index = headers.end(row) - 1; index >= headers.start(row); index--) {
      if (!isSchemaIdKey(keys.values, keys.start(index), lengthOf(keys, index))) continue
      return this.#headerValue.has(index) ? this.#headerValue.bytes(index) : null
    }
    return null
  }

  #encoder(schemaId: SchemaId): Encoder {
    return this.#encoders.get(schemaId) ?? this.#compile(schemaId)
  }

  #compile(schemaId: SchemaId): Encoder {
    const schema = this.#manifest.schemas.find(([id]) => id === schemaId)?.[1]
    const encoder = this.#encoderOf(schema, schemaId)
    this.#encoders.set(schemaId, encoder)
    return encoder
  }

  #encoderOf(schema: WriterSchema | undefined, schemaId: SchemaId): Encoder {
    const codec = schema && cachedCodec(schema, this.#manifest.encoderVersions)
    if (!codec) throw new IcebridgeError('corrupt', `It lacks the schema ${schemaId} of a row.`)
    return codec.encoder(this.#values, this.#kafka.layout)
  }
}

function lengthOf(column: ColumnView, index: number): number {
  return column.has(index) ? column.end(index) - column.start(index) : -1
}

function appendVarint(sink: ByteSink, value: number): void {
  sink.position = writeVarint(sink.buffer, sink.position, value)
}

function appendSized(sink: ByteSink, column: ColumnView, index: number): void {
  const length = lengthOf(column, index)
  appendVarint(sink, length)
  if (length > 0) appendBytes(sink, column.values, column.start(index), column.end(index))
}
