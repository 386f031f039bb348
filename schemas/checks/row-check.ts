// Turns a topic's checks into one function of a row that has just been written.
import type { ColumnBuffer } from '../columns/buffer.ts'
import { decimalReader, floatReader, isSet, textReader, timeReader } from './cells.ts'
import { compareDecimals, parseDecimal } from './decimal.ts'
import { compilePattern } from './patterns.ts'
import { type Judge, MISSING, probeField, WRONG } from './probe.ts'
import type { Checks, Path, RangeRule } from './rules.ts'

/** The names of the checks that a row fails, or an empty text. */
export type RowCheck = (row: number) => string

/** `fields` are the value's columns, and `timestamps` the records' own times. */
export function rowCheck(
  { required, ranges, patterns, lateness }: Checks,
  fields: readonly ColumnBuffer[],
  timestamps: ColumnBuffer,
): RowCheck {
  const check = (kind: string, path: Path, judge?: Judge) => ({
    name: `${kind}:${path.join('.')}`,
    probe: probeField(fields, path, judge),
    failure: judge ? WRONG : MISSING,
  })
  const timestampAt = timeReader(timestamps)
  let earliestMs = Number.NEGATIVE_INFINITY
  const punctual: Judge = (buffer) => {
    const timeAt = timeReader(buffer)
    return (index) => (timeAt(index) ?? Number.NaN) >= earliestMs
  }
  const checks = [
    ...required.map((path) => check('required', path)),
    ...ranges.map((rule) => check('range', rule.path, within(rule))),
    ...patterns.map(({ path, pattern }) => check('pattern', path, matching(pattern))),
    ...(lateness ? [check('lateness', lateness.path, punctual)] : []),
  ]
  return (row) => {
    if (lateness) {
      const arrivalMs = isSet(timestamps, row) ? timestampAt(row) : undefined
      earliestMs = (arrivalMs ?? Number.NEGATIVE_INFINITY) - lateness.maxMs
    }
    let failed = ''
    for (const { name, probe, failure } of checks) {
      if (probe(row) & failure) failed += failed === '' ? name : `,${name}`
    }
    return failed
  }
}

function within({ min, max }: RangeRule): Judge {
  const [low, high] = [parseDecimal(min ?? ''), parseDecimal(max ?? '')]
  return (buffer) => {
    const { type } = buffer.column
    if (type === 'float' || type === 'double') {
      // A bound is rounded as the values were, so that 0.1 is within ..0.1.
      const round = type === 'float' ? Math.fround : Number
      const [least, most] = [round(Number(min ?? -Infinity)), round(Number(max ?? Infinity))]
      const floatAt = floatReader(buffer)
      return (index) => floatAt(index) >= least && floatAt(index) <= most
    }
    const decimalAt = decimalReader(buffer)
    return (index) => {
      const value = decimalAt(index)
      if (value === undefined || (low && compareDecimals(value, low) < 0)) return false
      return !high || compareDecimals(value, high) <= 0
    }
  }
}

function matching(pattern: string): Judge {
  const matches = compilePattern(pattern)
  return (buffer) => {
    const textAt = textReader(buffer)
    return (index) => {
      const text = textAt(index)
      return text !== undefined && matches(text)
    }
  }
}
