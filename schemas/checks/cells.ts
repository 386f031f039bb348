// Reads a cell of a column that is still being filled, as a number, a text or a time.
import type { ColumnBuffer } from '../columns/buffer.ts'
import { decimalOf } from '../columns/types.ts'
import { uuidText } from '../values/framing.ts'
import { spellDate } from '../values/json/times.ts'
import { type Decimal, parseDecimal } from './decimal.ts'

const DAY_MS = 86_400_000
/** The days that a `Date` can hold, on either side of 1970. */
const MAX_DAYS = 100_000_000
const INSTANT = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)$/i

/** Takes an index that is set. Gives nothing for a cell that is not of the wanted kind. */
export type Read<T> = (index: number) => T | undefined

export function isSet({ validity }: ColumnBuffer, index: number): boolean {
  return ((validity[index >> 3] ?? 0) & (1 << (index & 7))) !== 0
}

export function floatReader(buffer: ColumnBuffer): (index: number) => number {
  if (buffer.width === 4) return (index) => buffer.values.readFloatLE(index * 4)
  return (index) => buffer.values.readDoubleLE(index * 8)
}

/** Text counts too: it is how JSON carries money, and numbers that are too long for a double. */
export function decimalReader(buffer: ColumnBuffer): Read<Decimal> {
  const { type } = buffer.column
  if (type === 'string') return (index) => parseDecimal(textAt(buffer, index))
  const isWhole = type === 'int' || type === 'long'
  const scale = isWhole ? 0 : typeof type === 'string' ? decimalOf(type)?.scale : undefined
  if (scale === undefined) return () => undefined
  return (index) => ({ unscaled: integerAt(buffer, index), scale })
}

export function textReader(buffer: ColumnBuffer): Read<string> {
  switch (buffer.column.type) {
    case 'string':
    case 'binary':
      return (index) => textAt(buffer, index)
    case 'int':
    case 'long':
      return (index) => String(integerAt(buffer, index))
    case 'uuid':
      return (index) => uuidText(buffer.values, index * 16)
    case 'date':
      return (index) => {
        const days = Number(integerAt(buffer, index))
        return Math.abs(days) <= MAX_DAYS ? spellDate(days) : undefined
      }
    default:
      return () => undefined
  }
}

/** Milliseconds since 1970, which is also what a plain number is taken for. */
export function timeReader(buffer: ColumnBuffer): Read<number> {
  switch (buffer.column.type) {
    case 'timestamp':
    case 'timestamptz':
      return (index) => Number(integerAt(buffer, index) / 1000n)
    case 'date':
      return (index) => Number(integerAt(buffer, index)) * DAY_MS
    case 'int':
    case 'long':
      return (index) => Number(integerAt(buffer, index))
    case 'double':
      return floatReader(buffer)
    case 'string':
      return (index) => {
        const text = textAt(buffer, index)
        return INSTANT.test(text) ? Date.parse(text) : undefined
      }
    default:
      return () => undefined
  }
}

function textAt({ values, offsets }: ColumnBuffer, index: number): string {
  return values.toString('utf8', offsets[index], offsets[index + 1])
}

function integerAt({ values, width }: ColumnBuffer, index: number): bigint {
  const start = index * width
  if (width === 4) return BigInt(values.readInt32LE(start))
  if (width === 8) return values.readBigInt64LE(start)
  return (values.readBigInt64LE(start + 8) << 64n) | values.readBigUInt64LE(start)
}
