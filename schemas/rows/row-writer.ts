// Fills column buffers from record batches, one row for each record.
import { isUtf8 } from 'node:buffer'
import { ColumnBuffer } from '../columns/buffer.ts'
import { NO_TIMESTAMP } from '../kafka/batch.ts'
import type { RecordCursor } from '../kafka/record-cursor.ts'
import { varintBytes } from '../kafka/varint.ts'
import { maxRowsOf, TOO_MANY_CELLS } from './cell-budget.ts'
import { headerValue, isSchemaIdKey } from './input.ts'
import { childOf, mapKafkaColumns } from './kafka-columns.ts'
import { recordBytes, sizedBytes } from './record-sizes.ts'
import { type ValueRules, ValueWriter } from './value-writer.ts'

/** The years 1 to 9999, which every engine and language can show. */
const MIN_TIMESTAMP_MS = -62_135_596_800_000n
const MAX_TIMESTAMP_MS = 253_402_300_799_999n
/** Up to here, a double holds the microseconds exactly. */
const MAX_NARROW_MS = 9e12
/** Beyond this a varint takes five bytes, of which the last has bits that readers ignore. */
const MAX_PLAIN_OFFSET_DELTA = 2 ** 27

export class RowWriter {
  readonly values: ValueWriter
  /** In the order of the table's columns. */
  readonly buffers: readonly ColumnBuffer[]
  rowCount = 0
  readonly #kafka = mapKafkaColumns((column) => new ColumnBuffer(column))
  readonly #header = childOf(this.#kafka.headers, 0)
  readonly #headerKey = childOf(this.#header, 0)
  readonly #headerValue = childOf(this.#header, 1)
  readonly #maxRows: number
  #schemaIdHeader: Buffer | null = null

  constructor(rules: ValueRules) {
    this.values = new ValueWriter(rules, this.#kafka)
    this.buffers = [...this.values.buffers, ...Object.values(this.#kafka)]
    this.#maxRows = maxRowsOf(this.buffers)
  }

  /** False if replay would spell these records differently, so that their bytes must be kept. */
  addBatch(partition: number, cursor: RecordCursor): boolean {
    const { buffer, header } = cursor
    const kafka = this.#kafka
    const baseOffset = Number(header.baseOffset)
    const baseMs = header.timestampType === 'CreateTime' ? Number(header.baseTimestamp) : Number.NaN
    const isTooLarge = header.recordCount > this.#maxRows
    let isPlain = true
    for (let recordStart = 0; cursor.next(); recordStart = cursor.recordEnd) {
      const row = this.rowCount++
      const { offsetDelta, timestampDelta, keyStart, keyLength, valueStart, valueLength } = cursor
      kafka.partition.setInt(row, partition)
      if (Math.abs(baseOffset) < 2 ** 52) kafka.offset.setSafeInteger(row, baseOffset + offsetDelta)
      else kafka.offset.setLong(row, cursor.offset())
      const ms = baseMs + timestampDelta
      if (ms >= 0 && ms <= MAX_NARROW_MS) kafka.timestamp.setSafeInteger(row, ms * 1000)
      else this.#writeUnusualTimestamp(row, cursor)
      if (keyLength >= 0) kafka.key.setBytes(row, buffer, keyStart, keyStart + keyLength)
      const headersBytes = this.#writeHeaders(row, cursor)
      kafka.tombstone.setBoolean(row, valueLength < 0)
      if (valueLength >= 0 && isTooLarge) {
        this.values.refuse(row, buffer, valueStart, valueStart + valueLength, TOO_MANY_CELLS)
      } else if (valueLength >= 0) {
        this.values.write(row, buffer, valueStart, valueStart + valueLength, this.#schemaIdHeader)
      }
      isPlain &&= isPlainRecord(cursor, recordStart, headersBytes)
    }
    return isPlain
  }

  sizeBytes(): number {
    return this.buffers.reduce((sum, buffer) => sum + buffer.sizeBytes(this.rowCount), 0)
  }

  clear(): void {
    for (const buffer of this.buffers) buffer.truncate(0)
    this.rowCount = 0
  }

  /** Under LogAppendTime a consumer sees the batch's stamp, while the record keeps its own. */
  #writeUnusualTimestamp(row: number, cursor: RecordCursor): void {
    const seen = cursor.timestamp()
    const fits = seen !== NO_TIMESTAMP && seen >= MIN_TIMESTAMP_MS && seen <= MAX_TIMESTAMP_MS
    if (fits) this.#kafka.timestamp.setLong(row, seen * 1000n)
    const own = Number.isNaN(cursor.timestampDelta)
      ? seen
      : BigInt.asIntN(64, cursor.header.baseTimestamp + BigInt(cursor.timestampDelta))
    if (!fits || own !== seen) this.#kafka.rawTimestamp.setLong(row, own)
  }

  /** Returns the size that replay will give the headers. */
  #writeHeaders(row: number, cursor: RecordCursor): number {
    const { buffer } = cursor
    const { headers, rawHeaders } = this.#kafka
    let sizeBytes = varintBytes(cursor.headerCount)
    let hasBinaryKey = false
    this.#schemaIdHeader = null
    headers.openList(row)
    while (cursor.nextHeader()) {
      const { headerKeyStart: keyStart, headerKeyLength: keyLength } = cursor
      const { headerValueStart: valueStart, headerValueLength: valueLength } = cursor
      const index = headers.addElement()
      this.#header.setPresent(index)
      if (isText(buffer, keyStart, keyStart + keyLength)) {
        this.#headerKey.setBytes(index, buffer, keyStart, keyStart + keyLength)
      } else {
        this.#headerKey.setText(index, buffer.toString('utf8', keyStart, keyStart + keyLength))
        hasBinaryKey = true
      }
      if (valueLength >= 0) {
        this.#headerValue.setBytes(index, buffer, valueStart, valueStart + valueLength)
      }
      if (isSchemaIdKey(buffer, keyStart, keyLength)) this.#schemaIdHeader = headerValue(cursor)
      sizeBytes += sizedBytes(keyLength) + sizedBytes(valueLength)
    }
    if (hasBinaryKey) rawHeaders.setBytes(row, buffer, cursor.headersStart, cursor.recordEnd)
    return sizeBytes
  }
}

/** No attributes, and every varint as short as it can be: a longer one makes the record longer. */
function isPlainRecord(cursor: RecordCursor, recordStart: number, headersBytes: number): boolean {
  const { offsetDelta, timestampDelta, keyLength, valueLength } = cursor
  if (Number.isNaN(timestampDelta) || Math.abs(offsetDelta) >= MAX_PLAIN_OFFSET_DELTA) return false
  const sizeBytes = recordBytes(timestampDelta, offsetDelta, keyLength, valueLength, headersBytes)
  const attributesAt = recordStart + varintBytes(sizeBytes)
  return attributesAt + sizeBytes === cursor.recordEnd && cursor.buffer[attributesAt] === 0
}

function isText(bytes: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    if ((bytes[at] ?? 0) > 0x7f) return isUtf8(bytes.subarray(start, end))
  }
  return true
}
