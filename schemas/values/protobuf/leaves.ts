// The messages that are one column each: a timestamp, and any message as JSON text.
import type { ColumnBuffer } from '../../columns/buffer.ts'
import { type ByteSink, GrowingSink, sameBytes } from '../../columns/bytes.ts'
import type { Primitive } from '../../columns/types.ts'
import type { ColumnView } from '../../columns/view.ts'
import { writeVarint } from '../numbers.ts'
import { writeJson } from './from-json.ts'
import { INT32 } from './integers.ts'
import type { Layout, NotingReader } from './layout.ts'
import type { Message } from './schema.ts'
import { readJson } from './to-json.ts'
import { tagOf, Wire } from './wire.ts'

/** Reads up to the reader's end, and writes a message's body. */
export interface Leaf {
  readonly type: Primitive
  readonly read: (reader: NotingReader, column: ColumnBuffer, index: number) => void
  readonly write: (sink: ByteSink, layout: Layout, column: ColumnView, index: number) => void
}

const SECONDS_TAG = tagOf(1, Wire.varint)
const NANOS_TAG = tagOf(2, Wire.varint)
/** The years 1 to 9999, which is all that a `Timestamp` may hold. */
const MIN_SECONDS = -62_135_596_800
const MAX_SECONDS = 253_402_300_799
/** A timestamp's note is its nanoseconds past the microsecond, and these for zeros spelled out. */
const ZERO_SECONDS = 1024
const ZERO_NANOS = 2048

export const TIMESTAMP: Leaf = {
  type: 'timestamptz',
  read(reader, column, index) {
    const ordinal = reader.ordinal++
    let seconds = 0
    let nanos = 0
    let note = 0
    for (let last = 0; reader.position < reader.end; ) {
      const tag = reader.unsigned()
      if (tag <= last) reader.exact = false
      last = tag
      if (tag === SECONDS_TAG) {
        reader.varint()
        seconds = reader.high * 2 ** 32 + (reader.low >>> 0)
        if (seconds === 0) note |= ZERO_SECONDS
      } else if (tag === NANOS_TAG) {
        INT32.read(reader)
        nanos = reader.low
        if (nanos === 0) note |= ZERO_NANOS
      } else reader.drop(tag)
    }
    if (seconds < MIN_SECONDS || seconds > MAX_SECONDS || nanos < 0 || nanos >= 1e9) {
      reader.exact = false
      return column.lose(index)
    }
    note |= nanos % 1000
    if (note !== 0) reader.note(ordinal, [note])
    const micros = Math.floor(nanos / 1000)
    if (Math.abs(seconds) < 2 ** 33) column.setSafeInteger(index, seconds * 1e6 + micros)
    else column.setLong(index, BigInt(seconds) * 1_000_000n + BigInt(micros))
  },
  write(sink, layout, column, index) {
    const note = layout.next()?.[0] ?? 0
    const total = column.long(index)
    const micros = ((total % 1_000_000n) + 1_000_000n) % 1_000_000n
    const seconds = Number((total - micros) / 1_000_000n)
    const nanos = Number(micros) * 1000 + (note % ZERO_SECONDS)
    if (seconds !== 0 || note & ZERO_SECONDS) {
      writeVarint(sink, SECONDS_TAG, 0)
      writeVarint(sink, seconds | 0, Math.floor(seconds / 2 ** 32))
    }
    if (nanos !== 0 || note & ZERO_NANOS) {
      writeVarint(sink, NANOS_TAG, 0)
      writeVarint(sink, nanos, 0)
    }
  },
}

/** The text keeps the order of fields, so it needs no note. Writing it back is the check. */
export function jsonLeaf(message: Message): Leaf {
  return {
    type: 'string',
    read(reader, column, index) {
      const { bytes, position, end } = reader
      const json = readJson(reader, message)
      column.setText(index, json)
      if (!reader.exact) return
      const again = new GrowingSink(end - position + 16)
      writeJson(again, message, json)
      reader.exact = sameBytes(bytes, position, end, again.buffer, 0, again.position)
    },
    write: (sink, _layout, column, index) => writeJson(sink, message, column.text(index)),
  }
}
