// Reads and checks the options in WITH (…).
import { Cursor } from './cursor.ts'
import { readDurationMs } from './durations.ts'
import { mistakeAt, SqlMistake } from './mistake.ts'
import { parseType } from './parse-type.ts'
import { quoteText } from './quoting.ts'
import type { ValueEncoding } from './relation.ts'
import { oneOf, suggest } from './suggest.ts'
import { isName, type Token, tokenize } from './tokens.ts'
import type { SqlType } from './types.ts'

const MAX_PARTITIONS = 1000

/** Only what the statement gave. */
export interface Options {
  readonly topic?: string
  readonly valueEncoding?: ValueEncoding
  readonly keyEncoding?: ValueEncoding
  readonly keyType?: SqlType
  readonly timestamp?: Token
  readonly latenessMs?: number
  readonly idleMs?: number
  readonly partitions?: number
  readonly namespace?: string
  readonly tableName?: string
  /** Each value's token, by its key in lower case. */
  readonly places: Readonly<Record<string, Token>>
}

/** Whether the statement declares a topic that exists, or starts a query that writes one. */
export type Use = 'declared' | 'derived'

type Reader = (value: Token) => Omit<Options, 'places'>

const ENCODINGS = new Map<string, ValueEncoding>([
  ['json', 'json'],
  ['avro', 'registry'],
  ['protobuf', 'registry'],
  ['registry', 'registry'],
  ['primitive', 'primitive'],
])

function encodingOf(value: Token): ValueEncoding {
  const encoding = ENCODINGS.get(value.value.trim().toLowerCase())
  if (encoding !== undefined) return encoding
  const hint = suggest(value.value, [...ENCODINGS.keys()].map(quoteText))
  throw mistakeAt(value, `There is no format ${value.text}.`, hint)
}

/** Parses the text inside quotes, and reports its mistakes at the quotes. */
function inside<T>(value: Token, parse: (text: string) => T): T {
  try {
    return parse(value.value)
  } catch (error) {
    throw error instanceof SqlMistake ? mistakeAt(value, error.message, error.hint) : error
  }
}

function whole<T>(value: Token, read: (cursor: Cursor) => T): T {
  return inside(value, (text) => {
    const cursor = new Cursor(tokenize(text))
    const result = read(cursor)
    if (cursor.peek() === undefined) return result
    throw cursor.expected('the end of the value', 'Remove what follows it.')
  })
}

export function isTopicName(name: string): boolean {
  return /^(?!\.\.?$)[\w.-]{1,249}$/.test(name)
}

function nameOf(value: Token): string {
  const name = value.value.trim()
  if (isTopicName(name)) return name
  const hint = 'Use up to 249 letters, digits, dots, dashes and underscores.'
  throw mistakeAt(value, `${value.text} cannot be used as a name here.`, hint)
}

const SHARED: Readonly<Record<string, Reader>> = {
  topic: (value) => ({ topic: nameOf(value) }),
  'value.format': (value) => ({ valueEncoding: encodingOf(value) }),
  timestamp: (value) => ({ timestamp: value }),
  lateness: (value) => ({ latenessMs: whole(value, readDurationMs) }),
  'idle.timeout': (value) => ({ idleMs: whole(value, readDurationMs) }),
}

const READERS: Readonly<Record<Use, Readonly<Record<string, Reader>>>> = {
  declared: {
    ...SHARED,
    'key.format': (value) => ({ keyEncoding: encodingOf(value) }),
    'key.type': (value) => ({ keyType: inside(value, parseType) }),
  },
  derived: {
    ...SHARED,
    'topic.partitions': (value) => ({
      partitions: whole(value, (cursor) => cursor.integer('a count', 1, MAX_PARTITIONS)),
    }),
    'iceberg.rest.catalog.namespace.name': (value) => ({ namespace: nameOf(value) }),
    'iceberg.rest.catalog.table.name': (value) => ({ tableName: nameOf(value) }),
  },
}

function readerOf(key: string, place: Token, use: Use): Reader {
  const reader = Object.hasOwn(READERS[use], key) ? READERS[use][key] : undefined
  if (reader !== undefined) return reader
  const known = Object.keys(READERS[use]).map(quoteText)
  if (Object.values(READERS).some((readers) => Object.hasOwn(readers, key))) {
    const message = `${quoteText(key)} is only for a CREATE ${use === 'declared' ? 'with' : 'without'} AS SELECT.`
    throw mistakeAt(place, message, `Remove it. Here an option can be ${oneOf(known)}.`)
  }
  throw mistakeAt(place, `There is no option ${quoteText(key)}.`, suggest(quoteText(key), known))
}

/** Takes WITH (…) if it comes next. */
export function readOptions(cursor: Cursor, use: Use): Options {
  const places: Record<string, Token> = {}
  if (!cursor.take('with')) return { places }
  const hint = "Write it like WITH ('topic'='clicks', 'value.format'='json')."
  cursor.expect('(', hint)
  const given = cursor.list(')', () => {
    const first = cursor.next('an option', hint, (token) => token.kind === 'text' || isName(token))
    let key = first.value.trim().toLowerCase()
    while (cursor.take('.')) key += `.${cursor.name('an option').value}`
    const read = readerOf(key, first, use)
    if (key in places) throw mistakeAt(first, `${quoteText(key)} is given twice.`, 'Remove one.')
    cursor.expect('=', hint)
    // A bare word would lose its letter case, which matters in the name of a topic.
    const value = cursor.next(
      'a value in quotes',
      hint,
      ({ kind }) => kind !== 'symbol' && kind !== 'word',
    )
    places[key] = value
    return read(value)
  })
  return Object.assign({ places }, ...given)
}
