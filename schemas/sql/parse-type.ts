// Reads a type, as users of other SQL dialects spell it and as DuckDB does.
import { Cursor } from './cursor.ts'
import { mistakeAt } from './mistake.ts'
import { suggest } from './suggest.ts'
import { isSymbol, type Token, tokenize } from './tokens.ts'
import type { Scalar, SqlColumn, SqlType } from './types.ts'

const MAX_TYPE_DEPTH = 32
const MAX_PRECISION = 38

const SPELLINGS: Readonly<Record<Scalar, readonly string[]>> = {
  BOOLEAN: ['boolean', 'bool'],
  TINYINT: ['tinyint'],
  SMALLINT: ['smallint'],
  INTEGER: ['integer', 'int'],
  BIGINT: ['bigint', 'long'],
  FLOAT: ['float', 'real'],
  DOUBLE: ['double'],
  VARCHAR: ['varchar', 'string', 'text', 'char'],
  BYTES: ['bytes', 'varbinary', 'binary', 'blob', 'bytea'],
  UUID: ['uuid'],
  DATE: ['date'],
  TIME: ['time'],
  TIMESTAMP: ['timestamp', 'datetime'],
  TIMESTAMP_LTZ: ['timestamp_ltz', 'timestamptz'],
}
const SCALARS = new Map(
  Object.entries(SPELLINGS).flatMap(([kind, words]) => words.map((word) => [word, kind as Scalar])),
)
const SIZED: readonly Scalar[] = ['VARCHAR', 'BYTES', 'TIME', 'TIMESTAMP', 'TIMESTAMP_LTZ']
const TYPE_WORDS = [...SCALARS.keys(), 'decimal', 'numeric', 'array', 'map', 'struct', 'row']

export function isTypeWord(token: Token | undefined): boolean {
  return token?.kind === 'word' && TYPE_WORDS.includes(token.value)
}

function readScalar(cursor: Cursor, kind: Scalar): SqlType {
  if (kind === 'DOUBLE') cursor.take('precision')
  if (SIZED.includes(kind) && cursor.take('(')) {
    cursor.integer('a length or a precision', 0, 2 ** 31 - 1)
    cursor.expect(')', 'Write it like VARCHAR(20) or TIMESTAMP(3).')
  }
  if (kind !== 'TIMESTAMP' || cursor.take('without', 'time', 'zone')) return { kind }
  const isZoned =
    cursor.take('with', 'time', 'zone') || cursor.take('with', 'local', 'time', 'zone')
  return { kind: isZoned ? 'TIMESTAMP_LTZ' : kind }
}

function readDecimal(cursor: Cursor): SqlType {
  if (!cursor.take('(')) return { kind: 'DECIMAL', precision: 18, scale: 3 }
  const precision = cursor.integer('a precision', 1, MAX_PRECISION)
  const scale = cursor.take(',') ? cursor.integer('a scale', 0, precision) : 0
  cursor.expect(')', 'Write it like DECIMAL(18, 2).')
  return { kind: 'DECIMAL', precision, scale }
}

/** Every value may be null, so the constraint is read and dropped. */
function readMember(cursor: Cursor, depth: number): SqlType {
  const type = readType(cursor, depth)
  if (!cursor.take('not', 'null')) cursor.take('null')
  return type
}

/** Reads a name and a type. `taken` holds the earlier names in lower case, and gains this one. */
export function readColumn(cursor: Cursor, taken: Set<string>, depth = 0): SqlColumn {
  const name = cursor.name('a name and its type')
  if (taken.has(name.value.toLowerCase())) {
    const hint = 'Rename or remove one. Names must differ by more than their letter case.'
    throw mistakeAt(name, `${name.text} is listed twice.`, hint)
  }
  taken.add(name.value.toLowerCase())
  cursor.take(':')
  return { name: name.value, type: readMember(cursor, depth) }
}

function readNested(cursor: Cursor, word: string, depth: number): SqlType {
  const hint = 'Write it like ARRAY<VARCHAR>, MAP<VARCHAR, BIGINT> or STRUCT<town VARCHAR>.'
  const close = cursor.take('(') ? ')' : '>'
  if (close === '>') cursor.expect('<', hint)
  if (word === 'struct' || word === 'row') {
    const taken = new Set<string>()
    return { kind: 'STRUCT', fields: cursor.list(close, () => readColumn(cursor, taken, depth)) }
  }
  const first = readMember(cursor, depth)
  if (word === 'map') cursor.expect(',', hint)
  const value = word === 'map' ? readMember(cursor, depth) : undefined
  cursor.expect(close, hint)
  return value === undefined
    ? { kind: 'ARRAY', element: first }
    : { kind: 'MAP', key: first, value }
}

function readNamed(cursor: Cursor, depth: number): SqlType {
  const token = cursor.next(
    'a type',
    'Write one like BIGINT or VARCHAR.',
    (next) => next.kind === 'word',
  )
  const scalar = SCALARS.get(token.value)
  if (scalar !== undefined) return readScalar(cursor, scalar)
  if (token.value === 'decimal' || token.value === 'numeric') return readDecimal(cursor)
  // What DuckDB gives for a sum of integers.
  if (token.value === 'hugeint') return { kind: 'DECIMAL', precision: MAX_PRECISION, scale: 0 }
  if (isTypeWord(token)) return readNested(cursor, token.value, depth + 1)
  const known = TYPE_WORDS.map((word) => word.toUpperCase())
  throw mistakeAt(token, `There is no type ${token.text}.`, suggest(token.value, known))
}

function checkDepth(cursor: Cursor, depth: number): void {
  if (depth <= MAX_TYPE_DEPTH) return
  const message = `This type is nested more than ${MAX_TYPE_DEPTH} deep.`
  throw mistakeAt(cursor.peek(-1), message, 'Declare the inner part as VARCHAR.')
}

export function readType(cursor: Cursor, depth = 0): SqlType {
  checkDepth(cursor, depth)
  let type = readNamed(cursor, depth)
  for (let levels = depth + 1; cursor.take('[', ']'); levels++) {
    checkDepth(cursor, levels)
    type = { kind: 'ARRAY', element: type }
  }
  return type
}

export function parseType(text: string): SqlType {
  const cursor = new Cursor(tokenize(text))
  const type = readMember(cursor, 0)
  if (cursor.peek() === undefined) return type
  const hint = isSymbol(cursor.peek(), ',')
    ? 'Put several fields in STRUCT<…>.'
    : 'Remove what follows it.'
  throw cursor.expected('the end of the type', hint)
}
