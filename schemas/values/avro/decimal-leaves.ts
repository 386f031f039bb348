// Avro's decimals: a decimal column where Iceberg has one that fits, and otherwise exact text.
import { type ByteSink, GrowingSink } from '../../columns/bytes.ts'
import {
  decimalText,
  fromTwosComplement,
  hasSignPadding,
  MAX_UNSCALED_BYTES,
  parseDecimal,
  toTwosComplement,
} from '../decimals.ts'
import type { Leaf } from './leaves.ts'
import type { AvroReader } from './reader.ts'
import { writeInt, writeSized } from './writer.ts'

const MAX_PRECISION = 38
const COLUMN_BYTES = 16
/** The most that `Buffer.readIntBE` takes. */
const SMALL_BYTES = 6

const littleEndian = Buffer.alloc(COLUMN_BYTES)

export function decimalLeaf(
  { precision, scale }: { precision: number; scale: number },
  fixedBytes: number | undefined,
): Leaf {
  if (scale >= 0 && scale <= precision && precision >= 1 && precision <= MAX_PRECISION) {
    return decimalColumn(precision, scale, fixedBytes)
  }
  return {
    type: 'string',
    read(reader, column, index) {
      const text = readDecimalText(reader, scale, fixedBytes)
      if (text !== undefined) column.setText(index, text)
    },
    write: (sink, column, index) => writeDecimalText(sink, column.text(index), fixedBytes),
  }
}

/** Takes the unscaled value's bytes, and says whether they are a number that we convert. */
function takeUnscaled(reader: AvroReader, fixedBytes: number | undefined): boolean {
  const start = reader.sized(fixedBytes)
  const isNumber = reader.position > start && reader.position - start <= MAX_UNSCALED_BYTES
  const isPadded = fixedBytes === undefined && hasSignPadding(reader.bytes, start, reader.position)
  if (!isNumber || isPadded) reader.exact = false
  return isNumber
}

function readUnscaled(reader: AvroReader, fixedBytes: number | undefined): bigint | undefined {
  if (!takeUnscaled(reader, fixedBytes)) return undefined
  return fromTwosComplement(reader.bytes, reader.taken, reader.position)
}

export function readDecimalText(
  reader: AvroReader,
  scale: number,
  fixedBytes: number | undefined,
): string | undefined {
  const unscaled = readUnscaled(reader, fixedBytes)
  return unscaled === undefined ? undefined : decimalText({ unscaled, scale })
}

export function writeDecimalText(sink: ByteSink, text: string, fixedBytes?: number): void {
  writeSized(sink, toTwosComplement(parseDecimal(text).unscaled, fixedBytes), fixedBytes)
}

function decimalColumn(precision: number, scale: number, fixedBytes: number | undefined): Leaf {
  const limit = 10n ** BigInt(precision)
  const smallLimit = Number(limit)
  const fits = (bytes: Buffer, paddedStart: number, end: number): boolean => {
    let start = paddedStart
    while (hasSignPadding(bytes, start, end)) start++
    if (end - start <= SMALL_BYTES)
      return Math.abs(bytes.readIntBE(start, end - start)) < smallLimit
    const unscaled = fromTwosComplement(bytes, start, end)
    return unscaled < limit && -unscaled < limit
  }
  return {
    type: `decimal(${precision}, ${scale})`,
    read(reader, column, index) {
      if (!takeUnscaled(reader, fixedBytes)) return column.lose(index)
      const { bytes, taken, position } = reader
      if (!fits(bytes, taken, position)) {
        reader.exact = false
        return column.lose(index)
      }
      if (position - taken <= SMALL_BYTES) {
        column.setSmallDecimal(index, bytes.readIntBE(taken, position - taken))
        return
      }
      const sign = signByte(bytes[taken])
      for (let at = 0; at < COLUMN_BYTES; at++) {
        littleEndian[at] = at < position - taken ? (bytes[position - 1 - at] ?? 0) : sign
      }
      column.setFixed(index, littleEndian, 0)
    },
    write(sink, { values }, index) {
      const start = index * COLUMN_BYTES
      const size = fixedBytes ?? shortestSize(values, start)
      const sign = signByte(values[start + COLUMN_BYTES - 1])
      if (fixedBytes === undefined) writeInt(sink, size)
      sink.reserve(size)
      for (let at = size - 1; at >= 0; at--) {
        sink.buffer[sink.position++] = at < COLUMN_BYTES ? (values[start + at] ?? 0) : sign
      }
    },
  }
}

function signByte(mostSignificant = 0): number {
  return mostSignificant >= 0x80 ? 0xff : 0
}

function shortestSize(values: Buffer, start: number): number {
  let size = COLUMN_BYTES
  while (size > 1 && values[start + size - 1] === signByte(values[start + size - 2])) size--
  return size
}

/** Bytes that hold an unscaled value and then its own scale. */
export const BIG_DECIMAL: Leaf = {
  type: 'string',
  read(reader, column, index) {
    const start = reader.sized()
    const { position: innerEnd, end } = reader
    reader.position = start
    reader.end = innerEnd
    const unscaled = readUnscaled(reader, undefined)
    const scale = reader.int()
    if (reader.position !== innerEnd) reader.exact = false
    reader.position = innerEnd
    reader.end = end
    if (unscaled === undefined) column.lose(index)
    else column.setText(index, decimalText({ unscaled, scale }))
  },
  write(sink, column, index) {
    const { unscaled, scale } = parseDecimal(column.text(index))
    const inner = new GrowingSink(64)
    writeSized(inner, toTwosComplement(unscaled))
    writeInt(inner, scale)
    writeSized(sink, inner.bytes())
  },
}
