// Reads a datum as a number, a time or bytes. Each gives nothing for one that it would change.
import { parseInstant } from '../../../schemas/values/json/times.ts'
import { DAY_MICROS, type Datum, Digits, Moment } from './datum.ts'

const NUMBER = /^([-+]?\d+)(?:\.(\d+))?(?:[eE]([-+]?\d{1,3}))?$/
const MAX_NUMBER_LENGTH = 400
const NOT_FINITE = /^(?:NaN|-?Infinity)$/
const ISO_TIME =
  /^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d)(:\d\d)?(?:(\.\d{1,6})\d{0,3})? ?(?:[Zz]|([-+]\d\d):?(\d\d)?)?)?$/
const BASE64 = /^[\w+/-]*={0,2}$/
/** The years 1 to 9999. */
const FIRST_MICROS = -62_135_596_800_000_000n
const LAST_MICROS = 253_402_300_799_999_999n

function digitsOf(datum: Datum): string {
  if (datum instanceof Digits) return datum.text
  return typeof datum === 'object' ? '' : String(datum)
}

/** The number times 10 to the power of `scale`, if that is whole. */
export function unscaledOf(datum: Datum, scale: number): bigint | undefined {
  if (scale === 0 && typeof datum === 'bigint') return datum
  if (scale === 0 && typeof datum === 'number' && Number.isSafeInteger(datum)) return BigInt(datum)
  const text = digitsOf(datum)
  const [, whole, fraction = '', exponent = '0'] = NUMBER.exec(text) ?? []
  if (whole === undefined || text.length > MAX_NUMBER_LENGTH) return undefined
  const digits = BigInt(whole + fraction)
  const shift = scale + Number(exponent) - fraction.length
  const factor = 10n ** BigInt(Math.abs(shift))
  if (shift >= 0) return digits * factor
  return digits % factor === 0n ? digits / factor : undefined
}

/** A schema's timestamp counts as milliseconds, and its date as days. */
export function integerOf(datum: Datum, bits: number): bigint | undefined {
  const value = datum instanceof Moment ? countOf(datum) : unscaledOf(datum, 0)
  return value !== undefined && BigInt.asIntN(bits, value) === value ? value : undefined
}

function countOf({ kind, micros }: Moment): bigint {
  return kind === 'date' ? micros / DAY_MICROS : millisecondsOf(micros)
}

export function millisecondsOf(micros: bigint): bigint {
  return (micros < 0n ? micros - 999n : micros) / 1000n
}

export function floatOf(datum: Datum, round: (value: number) => number): number | undefined {
  if (typeof datum === 'number' && Number.isFinite(round(datum))) return datum
  const text = digitsOf(datum)
  const fits = NUMBER.test(text) ? Number.isFinite(round(Number(text))) : NOT_FINITE.test(text)
  return fits ? Number(text) : undefined
}

/** From ISO 8601 text, which is in UTC unless it says otherwise, or from epoch milliseconds. */
export function microsOf(datum: Datum): bigint | undefined {
  if (datum instanceof Moment) return datum.kind === 'time' ? undefined : datum.micros
  const parts = typeof datum === 'string' ? ISO_TIME.exec(datum) : null
  if (parts) {
    const [, date, clock = '00:00', seconds = ':00', fraction = '', hours, minutes = '00'] = parts
    const zone = hours ? `${hours}:${minutes}` : 'Z'
    return parseInstant(`${date}T${clock}${seconds}${fraction}${zone}`)?.micros
  }
  const micros = unscaledOf(datum, 3)
  return micros !== undefined && micros >= FIRST_MICROS && micros <= LAST_MICROS
    ? micros
    : undefined
}

/** A number counts days, as Avro and Kafka Connect write a date. */
export function daysOf(datum: Datum): number | undefined {
  const micros = microsOf(typeof datum === 'number' ? datum * 86_400_000 : datum)
  return micros !== undefined && micros % DAY_MICROS === 0n
    ? Number(micros / DAY_MICROS)
    : undefined
}

export function timeOfDayOf(datum: Datum): bigint | undefined {
  if (datum instanceof Moment) return datum.kind === 'time' ? datum.micros : undefined
  if (datum === '24:00:00') return DAY_MICROS
  const micros = microsOf(typeof datum === 'string' ? `1970-01-01T${datum}` : datum)
  return micros !== undefined && micros >= 0n && micros < DAY_MICROS ? micros : undefined
}

export function bytesOf(datum: Datum): Buffer | undefined {
  if (Buffer.isBuffer(datum)) return datum
  const isBase64 = typeof datum === 'string' && datum.length % 4 !== 1 && BASE64.test(datum)
  return isBase64 ? Buffer.from(datum, 'base64') : undefined
}

export function uuidOf(datum: Datum): bigint | undefined {
  const text = Buffer.isBuffer(datum) ? datum.toString('hex') : digitsOf(datum)
  const hex = text.replaceAll('-', '')
  return /^[\da-f]{32}$/i.test(hex) ? BigInt(`0x${hex}`) : undefined
}
