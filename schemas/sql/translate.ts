// Turns a query's tokens into DuckDB's dialect, rewriting only what that spells differently.
import { Cursor } from './cursor.ts'
import { type Fragment, fragmentAt, joinFragments, type Part, sql } from './fragment.ts'
import { isTypeWord, readType } from './parse-type.ts'
import { quoteName, quoteText } from './quoting.ts'
import { takeTimeTravel } from './time-travel.ts'
import { depthChange, isName, isSymbol, isWord, type Token } from './tokens.ts'
import { duckType } from './type-text.ts'

const TAKES_LAMBDA = /^(?:(?:list|array)_(?:transform|apply|filter)|apply|filter)$/

/** What is known inside one pair of brackets. */
interface Level {
  /** The word before the bracket. */
  readonly call: string
  isSelectList: boolean
}

function spell(token: Token): Fragment {
  if (token.kind === 'name') return fragmentAt(token, quoteName(token.value))
  return fragmentAt(token, token.kind === 'text' ? quoteText(token.value) : token.value)
}

/** Symbols that touch may be one operator. E'…' is kept apart: DuckDB would end it elsewhere. */
function touches(before: Token | undefined, token: Token): boolean {
  if (before === undefined) return true
  if (token.kind === 'text' && before.kind !== 'symbol' && !isWord(before, 'x')) return false
  if (before.kind === 'number' && token.kind !== 'symbol') return false
  if (before.kind === 'name' && token.kind === 'name') return false
  return before.offset + before.text.length === token.offset
}

function takeType(cursor: Cursor, level: Level): Fragment | undefined {
  const start = cursor.peek()
  if (start === undefined || !isTypeWord(start)) return undefined
  const isInCast = /^(?:try_)?cast$/.test(level.call) && isWord(cursor.peek(-1), 'as')
  const isAfterColons = isSymbol(cursor.peek(-1), ':') && isSymbol(cursor.peek(-2), ':')
  return isInCast || isAfterColons ? fragmentAt(start, duckType(readType(cursor))) : undefined
}

function takeFields(cursor: Cursor): Token[] {
  const fields: Token[] = []
  while (isName(cursor.peek(1)) && cursor.take('->')) fields.push(cursor.name('a field'))
  return fields
}

function access(fields: readonly Token[]): Fragment {
  return joinFragments(fields.map((field) => fragmentAt(field, `.${quoteName(field.value)}`)))
}

function takeArrow(cursor: Cursor, level: Level): Fragment | undefined {
  const [before, start] = [cursor.peek(-1), cursor.peek()]
  if (isSymbol(start, '->')) return isName(cursor.peek(1)) ? access(takeFields(cursor)) : undefined
  if (start === undefined || !isName(start) || !isSymbol(cursor.peek(1), '->')) return undefined
  if (TAKES_LAMBDA.test(level.call) && isSymbol(before, ',')) {
    cursor.index += 2
    return sql`lambda ${spell(start)}:`
  }
  if (isSymbol(before, '.') || isWord(start, 'end') || !isName(cursor.peek(2))) return undefined
  cursor.index++
  const fields = takeFields(cursor)
  // Without the brackets, DuckDB would prefer a table of that name to the column.
  const value = sql`(${spell(start)})${access(fields)}`
  const startsItem = isSymbol(before, ',') || isWord(before, 'select', 'distinct', 'all')
  const endsItem = isSymbol(cursor.peek(), ',') || isWord(cursor.peek(), 'from')
  const last = fields.at(-1)
  if (!level.isSelectList || !startsItem || !endsItem || last === undefined) return value
  return sql`${value} AS ${fragmentAt(last, quoteName(last.value))}`
}

export function translate(tokens: readonly Token[]): Fragment {
  const cursor = new Cursor(tokens)
  const parts: Part[] = []
  const outer: Level[] = []
  let level: Level = { call: '', isSelectList: false }
  for (let token = cursor.peek(); token !== undefined; token = cursor.peek()) {
    const before = cursor.peek(-1)
    if (!touches(before, token)) parts.push(' ')
    const rewritten =
      takeType(cursor, level) ?? takeArrow(cursor, level) ?? takeTimeTravel(cursor, spell)
    if (rewritten !== undefined) {
      parts.push(rewritten, ' ')
      continue
    }
    parts.push(spell(token))
    cursor.index++
    if (isWord(token, 'select')) level.isSelectList = true
    if (isWord(token, 'from') && !isWord(before, 'distinct')) level.isSelectList = false
    if (depthChange(token) < 0) level = outer.pop() ?? level
    if (depthChange(token) > 0) {
      outer.push(level)
      level = { call: before?.kind === 'word' ? before.value : '', isSelectList: false }
    }
  }
  return joinFragments(parts)
}
