// Reads what follows CREATE.
import type { Cursor } from './cursor.ts'
import { mistakeAt } from './mistake.ts'
import { type Options, readOptions } from './options.ts'
import { readColumn } from './parse-type.ts'
import { isSymbol, isWord, type Token } from './tokens.ts'
import type { SqlColumn } from './types.ts'

export const RELATION_KINDS = ['stream', 'changelog', 'table'] as const

interface Named {
  readonly name: Token
  readonly ifNotExists: boolean
  readonly options: Options
}

interface Shape {
  /** Without them, the columns come from the registry. */
  readonly columns: readonly SqlColumn[] | undefined
  readonly primaryKey: readonly Token[]
}

export interface Declaration extends Named, Shape {
  readonly kind: 'create'
  readonly relationKind: 'stream' | 'changelog'
}

export interface Derivation extends Named {
  readonly kind: 'create-as'
  readonly relationKind: 'stream' | 'table'
  readonly select: readonly Token[]
  readonly selectText: string
}

/** The part of a script from the first of these tokens to the last. */
export function textOf(script: string, tokens: readonly Token[]): string {
  const [first, last] = [tokens[0], tokens.at(-1)]
  return first && last ? script.slice(first.offset, last.offset + last.text.length) : ''
}

function readKey(cursor: Cursor): Token[] {
  cursor.expect('(', 'Write it like PRIMARY KEY (shopper).')
  const names = cursor.list(')', () => cursor.name("a column's name"))
  cursor.take('not', 'enforced')
  return names
}

function readShape(cursor: Cursor): Shape {
  const columns: SqlColumn[] = []
  const keys: Token[][] = []
  const taken = new Set<string>()
  const readItem = (): void => {
    const start = cursor.peek()
    if (cursor.take('primary', 'key')) keys.push(readKey(cursor))
    else {
      columns.push(readColumn(cursor, taken))
      if (start !== undefined && cursor.take('primary', 'key')) keys.push([start])
      cursor.take('not', 'enforced')
    }
  }
  if (cursor.take('(')) cursor.list(')', readItem)
  if (cursor.take('primary', 'key')) keys.push(readKey(cursor))
  if (keys.length > 1) {
    const hint = 'List all its columns in one, like PRIMARY KEY (shop, shopper).'
    throw mistakeAt(keys[1]?.[0], 'There is more than one primary key.', hint)
  }
  return { columns: columns.length > 0 ? columns : undefined, primaryKey: keys[0] ?? [] }
}

function readSelect(cursor: Cursor): Token[] {
  const hint = 'Write it like CREATE STREAM big AS SELECT * FROM orders WHERE total > 100.'
  cursor.expect('as', hint)
  if (!isWord(cursor.peek(), 'select', 'with') && !isSymbol(cursor.peek(), '(')) {
    throw cursor.expected('SELECT', hint)
  }
  const select = cursor.tokens.slice(cursor.index)
  cursor.index = cursor.tokens.length
  return select
}

function checkOutputFormat(kind: Derivation['relationKind'], options: Options): void {
  const format = kind === 'stream' ? 'JSON' : 'Avro'
  const given = options.places['value.format']
  if (given === undefined || given.value.trim().toLowerCase() === format.toLowerCase()) return
  const message = `A ${kind} that a query makes is always written as ${format}.`
  throw mistakeAt(given, message, "Leave 'value.format' out.")
}

/** Looks ahead for AS and a query, since they decide which options may come before. */
function hasQuery({ tokens }: Cursor): boolean {
  return tokens.some(
    (token, index) => isWord(token, 'as') && !isSymbol(tokens[index - 1], '(', ',', '<'),
  )
}

export function readCreate(cursor: Cursor, script: string): Declaration | Derivation {
  const kindToken = cursor.peek()
  const relationKind = cursor.keyword(RELATION_KINDS)
  const ifNotExists = cursor.take('if', 'not', 'exists')
  const name = cursor.name(`the ${relationKind}'s name`)
  if (!hasQuery(cursor)) {
    if (relationKind === 'table') {
      const hint = 'Add AS SELECT, or declare a topic with CREATE STREAM or CREATE CHANGELOG.'
      throw mistakeAt(kindToken, 'A table is made by a query.', hint)
    }
    const shape = readShape(cursor)
    if (relationKind === 'stream' && shape.primaryKey.length > 0) {
      const hint = 'Remove it, or use CREATE CHANGELOG.'
      throw mistakeAt(shape.primaryKey[0], 'A stream has no primary key.', hint)
    }
    const options = readOptions(cursor, 'declared')
    return { kind: 'create', relationKind, name, ifNotExists, ...shape, options }
  }
  if (relationKind === 'changelog') {
    const hint = 'Use CREATE STREAM … AS or CREATE TABLE … AS.'
    throw mistakeAt(kindToken, 'A query cannot make a changelog.', hint)
  }
  if (isSymbol(cursor.peek(), '(')) {
    const hint = 'Remove this list, and name the columns with AS in the SELECT.'
    throw mistakeAt(cursor.peek(), 'The query decides the columns.', hint)
  }
  const options = readOptions(cursor, 'derived')
  checkOutputFormat(relationKind, options)
  const select = readSelect(cursor)
  const selectText = textOf(script, select)
  return { kind: 'create-as', relationKind, name, ifNotExists, options, select, selectText }
}
