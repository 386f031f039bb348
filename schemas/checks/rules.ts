// A topic's data checks as plain data, and their syntax. Errors complete "The setting X …".
import { compareDecimals, parseDecimal } from './decimal.ts'
import { compilePattern } from './patterns.ts'

const MAX_RULES = 100
const MAX_PATH_LENGTH = 200
/** One `field=/pattern/` with the commas after it. A backslash protects the sign after it. */
const PATTERN_RULE = /([^=,]+)=\s*\/((?:\\.|[^\\/])*)\/\s*(?:,[\s,]*|$)/sy

/** The names that lead to a field, from the top of the value. */
export type Path = readonly string[]

/** Both bounds are decimal numbers, and are inside the range. */
export interface RangeRule {
  readonly path: Path
  readonly min: string | undefined
  readonly max: string | undefined
}

export interface PatternRule {
  readonly path: Path
  readonly pattern: string
}

export interface Checks {
  readonly required: readonly Path[]
  readonly ranges: readonly RangeRule[]
  readonly patterns: readonly PatternRule[]
  readonly lateness?: { readonly path: Path; readonly maxMs: number } | undefined
}

export function parsePath(text: string): Path {
  const path = text.split('.').map((name) => name.trim())
  if (text.length > MAX_PATH_LENGTH || path.some((name) => name === '' || /[=,]/.test(name))) {
    throw new Error(`must name a field as in amount or customer.id, not "${text.trim()}"`)
  }
  return path
}

export function parseRequired(text: string): Path[] {
  return bounded(itemsOf(text)).map(parsePath)
}

export function parseRanges(text: string): RangeRule[] {
  return bounded(itemsOf(text)).map((item) => {
    const [field = '', range = '', ...excess] = item.split('=')
    const bounds = range.split('..').map((bound) => bound.trim() || undefined)
    const [min, max] = bounds
    const numbers = bounds.filter((bound) => bound !== undefined).map(parseDecimal)
    const isShaped = excess.length === 0 && bounds.length === 2 && numbers.length > 0
    if (!isShaped || numbers.includes(undefined)) {
      throw new Error(`must list ranges as in amount=0..99.5, qty=1.., not "${item}"`)
    }
    const [low, high] = numbers
    if (low && high && compareDecimals(low, high) > 0) {
      throw new Error(`has the empty range "${item}". Put the lower bound first`)
    }
    return { path: parsePath(field), min, max }
  })
}

export function parsePatterns(text: string): PatternRule[] {
  const rules: PatternRule[] = []
  for (let position = 0; position < text.length; position = PATTERN_RULE.lastIndex) {
    PATTERN_RULE.lastIndex = position
    const [, field, pattern] = PATTERN_RULE.exec(text) ?? []
    if (field === undefined || pattern === undefined) {
      const form = 'sku=/[A-Z]{2,4}/, with \\/ for a slash'
      throw new Error(`must list patterns as in ${form}, not "${text.slice(position)}"`)
    }
    rules.push({ path: parsePath(field), pattern })
  }
  for (const { pattern } of bounded(rules)) compilePattern(pattern)
  return rules
}

function itemsOf(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || [])
}

function bounded<T>(rules: T[]): T[] {
  if (rules.length <= MAX_RULES) return rules
  throw new Error(`may list ${MAX_RULES} checks at most, not ${rules.length}`)
}
