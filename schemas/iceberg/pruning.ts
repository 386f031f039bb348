// Decides from a manifest's metrics whether a data file may hold a row that meets some conditions.
import type { ByFieldId, ContentFile } from './manifest.ts'

/** A `bigint` for integers, unscaled decimals, days and microseconds; UTF-8 for a string. */
export type Comparable = bigint | number | Uint8Array

export type Operator = '=' | '<' | '<=' | '>' | '>=' | 'is null' | 'is not null'

export interface Condition {
  readonly fieldId: number
  /** In the schema that is read. A file may be from before it was widened. */
  readonly type: string
  readonly operator: Operator
  /** It is enough that the comparison holds for one of them. */
  readonly values: readonly Comparable[]
}

export type Metrics = Pick<
  ContentFile,
  'value_counts' | 'null_value_counts' | 'nan_value_counts' | 'lower_bounds' | 'upper_bounds'
>

/** False only if it is certain that no row meets them all. */
export function mayMatch(file: Metrics, conditions: readonly Condition[]): boolean {
  return conditions.every((condition) => mayMeet(file, condition))
}

function mayMeet(file: Metrics, { fieldId, type, operator, values }: Condition): boolean {
  const own = <V>(metric: ByFieldId<V> | null | undefined): V | undefined =>
    metric?.find(({ key }) => key === fieldId)?.value
  const nullCount = own(file.null_value_counts)
  if (operator === 'is null') return nullCount !== 0n
  if (nullCount !== undefined && nullCount === own(file.value_counts)) return false
  if (operator === 'is not null') return true
  // Bounds leave NaN out, which SQL puts above every number.
  const mayHaveNan = (type === 'float' || type === 'double') && own(file.nan_value_counts) !== 0n
  const lower = boundOf(own(file.lower_bounds), type)
  const upper = boundOf(own(file.upper_bounds), type)
  // A writer that let NaN into one bound may have got the other wrong too.
  if ([lower, upper, ...values].some(Number.isNaN)) return true
  return values.some((value) => {
    const fromLower = lower === undefined ? -1 : compare(lower, value)
    const fromUpper = upper === undefined ? 1 : compare(upper, value)
    if (operator === '=') return fromLower <= 0 && fromUpper >= 0
    if (operator === '<') return fromLower < 0
    if (operator === '<=') return fromLower <= 0
    return mayHaveNan || (operator === '>' ? fromUpper > 0 : fromUpper >= 0)
  })
}

function boundOf(bytes: Buffer | undefined, type: string): Comparable | undefined {
  if (bytes === undefined || type === 'string') return bytes
  if (type.startsWith('decimal')) return bytes.length > 0 ? unscaledOf(bytes) : undefined
  const isFloating = type === 'float' || type === 'double'
  if (bytes.length === 4) return isFloating ? bytes.readFloatLE() : BigInt(bytes.readInt32LE())
  if (bytes.length === 8) return isFloating ? bytes.readDoubleLE() : bytes.readBigInt64LE()
  return undefined
}

/** A decimal's digits, from two's complement with the high byte first. */
export function unscaledOf(bytes: Uint8Array): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x${Buffer.from(bytes).toString('hex')}`))
}

function compare(left: Comparable, right: Comparable): number {
  if (left instanceof Uint8Array) return Buffer.compare(left, right as Uint8Array)
  const other = right as bigint | number
  return Number(left > other) - Number(left < other)
}
