// Confluent's decimal as exact text. Each value has its own scale, so no decimal column fits.
import type { ByteSink } from '../../columns/bytes.ts'
import {
  decimalText,
  fromTwosComplement,
  hasSignPadding,
  MAX_UNSCALED_BYTES,
  parseDecimal,
  toTwosComplement,
} from '../decimals.ts'
import { writeVarint } from '../numbers.ts'
import { INT32 } from './integers.ts'
import type { Leaf } from './leaves.ts'
import { tagOf, Wire, writeSized } from './wire.ts'

const VALUE_TAG = tagOf(1, Wire.sized)
const PRECISION_TAG = tagOf(2, Wire.varint)
const SCALE_TAG = tagOf(3, Wire.varint)

function digitsOf(unscaled: bigint): number {
  return String(unscaled < 0n ? -unscaled : unscaled).length
}

/** Its note is the precision, where that is not the number of digits. */
export const DECIMAL: Leaf = {
  type: 'string',
  read(reader, column, index) {
    const ordinal = reader.ordinal++
    const { bytes } = reader
    let [start, end, precision, scale] = [0, 0, 0, 0]
    for (let last = 0; reader.position < reader.end; ) {
      const tag = reader.unsigned()
      if (tag <= last) reader.exact = false
      last = tag
      if (tag === VALUE_TAG) [start, end] = [reader.sized(), reader.position]
      else if (tag === PRECISION_TAG || tag === SCALE_TAG) {
        INT32.read(reader)
        if (tag === SCALE_TAG) scale = reader.low
        else precision = reader.low
        if (reader.low === 0) reader.exact = false
      } else reader.drop(tag)
    }
    const isTooLong = end - start > MAX_UNSCALED_BYTES
    if (isTooLong || start === end || precision < 0 || hasSignPadding(bytes, start, end)) {
      reader.exact = false
    }
    if (isTooLong) return column.lose(index)
    const unscaled = fromTwosComplement(bytes, start, end)
    const text = decimalText({ unscaled, scale })
    reader.spend(text.length >> 4)
    column.setText(index, text)
    // A map entry with no value is read as an empty decimal, which must leave no note.
    if (start < end && precision !== digitsOf(unscaled)) reader.note(ordinal, [precision])
  },
  write(sink, layout, column, index) {
    const { unscaled, scale } = parseDecimal(column.text(index))
    const precision = layout.next()?.[0] ?? digitsOf(unscaled)
    writeVarint(sink, VALUE_TAG, 0)
    writeSized(sink, toTwosComplement(unscaled))
    writeUnlessZero(sink, PRECISION_TAG, precision)
    writeUnlessZero(sink, SCALE_TAG, scale)
  },
}

function writeUnlessZero(sink: ByteSink, tag: number, value: number): void {
  if (value === 0) return
  writeVarint(sink, tag, 0)
  writeVarint(sink, value, value >> 31)
}
