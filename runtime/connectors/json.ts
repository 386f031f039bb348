// JSON in which a 64-bit number, such as an offset, stays exact.
import { isInteger, parse, stringify } from 'lossless-json'

export function exactNumber(digits: string): number | bigint {
  const value = Number(digits)
  return isInteger(digits) && !Number.isSafeInteger(value) ? BigInt(digits) : value
}

export function parseExact(text: string): unknown {
  return parse(text, null, exactNumber)
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

function withSortedFields(_key: string, value: unknown): unknown {
  if (!isObject(value) || 'toJSON' in value) return value
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
}

/** Equal values give equal text, whatever the order of their fields. */
export function canonical(value: unknown): string {
  return stringify(value, withSortedFields) ?? 'null'
}
