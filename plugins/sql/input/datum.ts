// A key or value that has been parsed, whatever its format, and has no declared type yet.
import { isUtf8 } from 'node:buffer'
import { parse } from 'lossless-json'
import { messageOf } from '../../../schemas/errors.ts'
import { spellDate, spellInstant } from '../../../schemas/values/json/times.ts'

/** A value that breaks its own schema, such as a decimal with too many digits. It fits no type. */
export const LOST = Symbol('lost')

export type Datum =
  | null
  | boolean
  | number
  | bigint
  | string
  | Buffer
  | Digits
  | Moment
  | typeof LOST
  | Datum[]
  | Map<Datum, Datum>
  | Fields

export interface Fields {
  [name: string]: Datum
}

/** A number that a double might change. */
export class Digits {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export const DAY_MICROS = 86_400_000_000n

/** What a schema calls a date, a time of day or a timestamp. */
export class Moment {
  readonly kind: 'date' | 'time' | 'timestamp'
  readonly micros: bigint

  constructor(kind: Moment['kind'], micros: bigint) {
    this.kind = kind
    this.micros = micros
  }

  get text(): string {
    if (this.kind === 'date') return spellDate(Number(this.micros / DAY_MICROS))
    const text = spellInstant({ micros: this.micros, spelling: '6Z' })
    return this.kind === 'time' ? text.slice(11, -1) : text
  }
}

/** Why one record is unparseable. It is no `Error`, since a stack for each would be slow. */
export class Misfit {
  readonly reason: string
  /** The field that it is about, outermost first. */
  readonly path: string[] = []

  constructor(reason: string) {
    this.reason = reason
  }
}

/** A double keeps any number of 15 digits. Text that only looks longer just takes the slow way. */
const LONG_NUMBER = /(?:^|[:,[\s])-?(?:[\d.]{16}|[\d.]+[eE])/
const BYTE_ORDER_MARK = '\ufeff'

export function utf8(bytes: Buffer): string {
  const text = bytes.toString()
  if (text.includes('\ufffd') && !isUtf8(bytes)) throw new Misfit('is not UTF-8')
  return text
}

export function parseJson(bytes: Buffer): Datum {
  const whole = utf8(bytes)
  const text = whole.startsWith(BYTE_ORDER_MARK) ? whole.slice(1) : whole
  try {
    if (!LONG_NUMBER.test(text)) return JSON.parse(text)
    return parse(text, null, {
      parseNumber: (digits) => (LONG_NUMBER.test(digits) ? new Digits(digits) : Number(digits)),
      onDuplicateKey: ({ newValue }) => newValue,
    }) as Datum
  } catch (error) {
    throw new Misfit(`is not JSON (${messageOf(error)})`)
  }
}

export function isFields(datum: Datum): datum is Fields {
  return (
    typeof datum === 'object' && datum !== null && Object.getPrototypeOf(datum) === Object.prototype
  )
}

/** The field of exactly this name, or else the first that differs only in case. */
export function fieldOf(fields: Fields, name: string): Datum | undefined {
  if (Object.hasOwn(fields, name)) return fields[name]
  const lower = name.toLowerCase()
  for (const key in fields) {
    if (key.length === name.length && key.toLowerCase() === lower) return fields[key]
  }
  return undefined
}

/** Text as it is, and anything else as JSON would have it. */
export function textOf(datum: Datum): string {
  if (datum === LOST) throw new Misfit('is out of the range that its schema gives it')
  if (typeof datum !== 'object' || datum === null) return String(datum)
  if (datum instanceof Digits || datum instanceof Moment) return datum.text
  if (Buffer.isBuffer(datum)) return datum.toString('base64')
  if (Array.isArray(datum)) return `[${datum.map(jsonOf).join(',')}]`
  const entries = datum instanceof Map ? [...datum] : Object.entries(datum)
  return `{${entries.map(([key, value]) => `${jsonOf(textOf(key))}:${jsonOf(value)}`).join(',')}}`
}

export function jsonOf(datum: Datum): string {
  const isText = typeof datum === 'string' || datum instanceof Moment || Buffer.isBuffer(datum)
  return isText ? JSON.stringify(textOf(datum)) : textOf(datum)
}
