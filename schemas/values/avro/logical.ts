// Avro's logical types. One that is unknown or misplaced is ignored, as the specification asks.
import type { Primitive } from '../../columns/types.ts'
import { uuidText } from '../framing.ts'
import { BIG_DECIMAL, decimalLeaf } from './decimal-leaves.ts'
import { fixedLeaf, type Leaf, PLAIN } from './leaves.ts'
import type { Scalar } from './schema.ts'
import { writeLong, writeSafeInteger, writeSized } from './writer.ts'

const DAY_SECONDS = 86_400

/** Text such as `09:30:00.000`, since Spark cannot open a table that has a `time` column. */
function timeOfDay(fractionDigits: number): Leaf {
  const unitsPerSecond = 10 ** fractionDigits
  return {
    type: 'string',
    read(reader, column, index) {
      reader.long()
      const units = reader.approximate()
      if (units < 0 || units >= DAY_SECONDS * unitsPerSecond) {
        reader.exact = false
        return column.lose(index)
      }
      const clock = new Date(Math.floor(units / unitsPerSecond) * 1000).toISOString().slice(11, 19)
      const fraction = String(units % unitsPerSecond).padStart(fractionDigits, '0')
      column.setText(index, `${clock}.${fraction}`)
    },
    write(sink, column, index) {
      const [clock, fraction] = column.text(index).split('.')
      const seconds = Date.parse(`1970-01-01T${clock}Z`) / 1000
      writeSafeInteger(sink, seconds * unitsPerSecond + Number(fraction))
    },
  }
}

function millisecondStamp(type: Primitive): Leaf {
  return {
    type,
    read(reader, column, index) {
      reader.long()
      const micros = reader.approximate() * 1000
      if (Number.isSafeInteger(micros)) return column.setSafeInteger(index, micros)
      const large = reader.bigint() * 1000n
      if (large === BigInt.asIntN(64, large)) return column.setLong(index, large)
      reader.exact = false
      column.lose(index)
    },
    write(sink, column, index) {
      const micros = column.approximate(index)
      if (Number.isSafeInteger(micros)) writeSafeInteger(sink, micros / 1000)
      else writeLong(sink, column.long(index) / 1000n)
    },
  }
}

/** Text, like the `uuid` that annotates a string, and unlike Iceberg's it reads in every engine. */
const FIXED_UUID: Leaf = {
  type: 'string',
  read: (reader, column, index) => column.setText(index, uuidText(reader.bytes, reader.take(16))),
  write: (sink, column, index) =>
    writeSized(sink, Buffer.from(column.text(index).replaceAll('-', ''), 'hex'), 16),
}

/** Iceberg has no interval, so this is ISO 8601 text, such as `P1M2DT3.004S`. */
const DURATION: Leaf = {
  type: 'string',
  read(reader, column, index) {
    const start = reader.take(12)
    const part = (position: number): number => reader.bytes.readUInt32LE(start + position * 4)
    column.setText(index, `P${part(0)}M${part(1)}DT${(part(2) / 1000).toFixed(3)}S`)
  },
  write(sink, column, index) {
    sink.reserve(12)
    for (const [digits] of column.text(index).replace('.', '').matchAll(/\d+/g)) {
      sink.position = sink.buffer.writeUInt32LE(Number(digits), sink.position)
    }
  },
}

/** Nanosecond timestamps are missing on purpose: they stay longs, as microseconds would round. */
const LOGICAL = new Map<string, Leaf>([
  ['int date', { ...PLAIN.int, type: 'date' }],
  ['int time-millis', timeOfDay(3)],
  ['long time-micros', timeOfDay(6)],
  ['long timestamp-millis', millisecondStamp('timestamptz')],
  ['long timestamp-micros', { ...PLAIN.long, type: 'timestamptz' }],
  ['long local-timestamp-millis', millisecondStamp('timestamp')],
  ['long local-timestamp-micros', { ...PLAIN.long, type: 'timestamp' }],
  ['bytes big-decimal', BIG_DECIMAL],
  ['fixed(16) uuid', FIXED_UUID],
  ['fixed(12) duration', DURATION],
])

export function scalarLeaf(type: Scalar): Leaf {
  if (type.kind === 'fixed') {
    if (type.decimal) return decimalLeaf(type.decimal, type.size)
    return LOGICAL.get(`fixed(${type.size}) ${type.logical}`) ?? fixedLeaf(type.size)
  }
  if (type.kind === 'bytes' && type.decimal) return decimalLeaf(type.decimal, undefined)
  return LOGICAL.get(`${type.kind} ${type.logical}`) ?? PLAIN[type.kind]
}
