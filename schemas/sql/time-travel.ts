// Rewrites FOR VERSION AS OF and FOR TIMESTAMP AS OF to DuckDB's AT clause.
import type { Cursor } from './cursor.ts'
import { type Fragment, fragmentAt, sql } from './fragment.ts'
import { quoteText } from './quoting.ts'
import { isName, isWord, type Token } from './tokens.ts'

const CLAUSE_WORDS = [
  ...['where', 'group', 'having', 'window', 'qualify', 'order', 'limit', 'offset', 'fetch'],
  ...['join', 'inner', 'left', 'right', 'full', 'cross', 'natural', 'asof', 'semi', 'anti'],
  ...['positional', 'on', 'using', 'union', 'except', 'intersect', 'tablesample', 'pivot'],
  ...['unpivot', 'select'],
]

function readVersion(cursor: Cursor): Fragment {
  const hint = "Write a snapshot's id, like FOR VERSION AS OF 123."
  const sign = cursor.take('-') ? '-' : ''
  const id = cursor.next("a snapshot's id", hint, (token) => /^\d+$/.test(token.value))
  return fragmentAt(id, `AT (VERSION => ${sign}${id.value})`)
}

function readTime(cursor: Cursor): Fragment {
  const hint = "Write it like FOR TIMESTAMP AS OF '2026-01-31 12:00:00'."
  if (isWord(cursor.peek(), 'timestamp', 'timestamptz', 'timestamp_ltz')) cursor.index++
  const time = cursor.next('a time in quotes', hint, (token) => token.kind === 'text')
  return fragmentAt(time, `AT (TIMESTAMP => ${quoteText(time.value)})`)
}

function takeAlias(cursor: Cursor): Token | undefined {
  const isNamed =
    cursor.take('as') || (isName(cursor.peek()) && !isWord(cursor.peek(), ...CLAUSE_WORDS))
  return isNamed ? cursor.name('an alias') : undefined
}

/** Takes the clause if it comes next, and an alias after it, which DuckDB wants before it. */
export function takeTimeTravel(
  cursor: Cursor,
  spell: (token: Token) => Fragment,
): Fragment | undefined {
  const takes = (word: string): boolean => cursor.take('for', word, 'as', 'of')
  let clause: Fragment
  if (['version', 'system_version'].some(takes)) clause = readVersion(cursor)
  else if (['timestamp', 'system_time'].some(takes)) clause = readTime(cursor)
  else return undefined
  const alias = takeAlias(cursor)
  return alias === undefined ? clause : sql`AS ${spell(alias)} ${clause}`
}
