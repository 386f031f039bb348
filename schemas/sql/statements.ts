// Reads a script into statements. A query stays as tokens, which DuckDB parses later.
import { type Declaration, type Derivation, RELATION_KINDS, readCreate, textOf } from './create.ts'
import { Cursor } from './cursor.ts'
import { mistakeAt } from './mistake.ts'
import type { Relation } from './relation.ts'
import { depthChange, isSymbol, isWord, type Token, tokenize } from './tokens.ts'

const MAX_BRACKET_DEPTH = 64
const BRACKETS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' }
const LISTINGS = ['streams', 'changelogs', 'tables', 'queries', 'relations', 'topics'] as const

type Body =
  | Declaration
  | Derivation
  | { readonly kind: 'select'; readonly tokens: readonly Token[] }
  | { readonly kind: 'show'; readonly what: (typeof LISTINGS)[number] }
  | { readonly kind: 'describe'; readonly name: Token; readonly isQuery: boolean }
  | {
      readonly kind: 'drop'
      readonly relationKind: Relation['kind']
      readonly name: Token
      readonly ifExists: boolean
      readonly purge: boolean
    }

/** `text` is as it was typed, without the semicolon. */
export type Statement = Body & { readonly text: string; readonly start: Token }

export type StatementOf<Kind extends Statement['kind']> = Extract<Statement, { kind: Kind }>

/** A query goes inside brackets of our own, which its brackets must never close. */
function checkBrackets(tokens: readonly Token[]): void {
  const open: Token[] = []
  for (const token of tokens) {
    if (depthChange(token) > 0 && open.push(token) > MAX_BRACKET_DEPTH) {
      const message = `Brackets are nested more than ${MAX_BRACKET_DEPTH} deep.`
      throw mistakeAt(token, message, 'Split the query into simpler ones.')
    }
    if (depthChange(token) < 0 && BRACKETS[open.pop()?.value ?? ''] !== token.value) {
      const hint = 'Remove it, or check the brackets before it.'
      throw mistakeAt(token, `This ${token.value} closes nothing that it matches.`, hint)
    }
  }
  const last = open.at(-1)
  if (last === undefined) return
  throw mistakeAt(last, `This ${last.value} is never closed.`, `Add its ${BRACKETS[last.value]}.`)
}

function readDescribe(cursor: Cursor): Body {
  const isQualified =
    cursor.peek(1) !== undefined && isWord(cursor.peek(), 'query', 'relation', ...RELATION_KINDS)
  const isQuery = isQualified && isWord(cursor.peek(), 'query')
  if (isQualified) cursor.index++
  return { kind: 'describe', name: cursor.name('a name'), isQuery }
}

function readDrop(cursor: Cursor): Body {
  const relationKind = cursor.keyword(RELATION_KINDS)
  const ifExists = cursor.take('if', 'exists')
  const name = cursor.name(`the ${relationKind}'s name`)
  const purge = cursor.peek()?.kind === 'word' && cursor.keyword(['purge']) === 'purge'
  return { kind: 'drop', relationKind, name, ifExists, purge }
}

function readBody(cursor: Cursor, script: string): Body {
  const verbs = ['select', 'with', 'create', 'show', 'list', 'describe', 'drop'] as const
  if (cursor.take('desc')) return readDescribe(cursor)
  switch (cursor.take('(') ? 'select' : cursor.keyword(verbs)) {
    case 'select':
    case 'with':
      cursor.index = cursor.tokens.length
      return { kind: 'select', tokens: cursor.tokens }
    case 'create':
      return readCreate(cursor, script)
    case 'show':
    case 'list':
      return { kind: 'show', what: cursor.keyword(LISTINGS) }
    case 'describe':
      return readDescribe(cursor)
    case 'drop':
      return readDrop(cursor)
  }
}

function splitAtSemicolons(tokens: readonly Token[]): Token[][] {
  const groups: Token[][] = [[]]
  for (const token of tokens) {
    if (isSymbol(token, ';')) groups.push([])
    else groups.at(-1)?.push(token)
  }
  return groups
}

export function parseScript(script: string): Statement[] {
  return splitAtSemicolons(tokenize(script)).flatMap((tokens) => {
    const [start] = tokens
    if (start === undefined) return []
    checkBrackets(tokens)
    const cursor = new Cursor(tokens)
    const body = readBody(cursor, script)
    if (cursor.peek() === undefined) return { ...body, text: textOf(script, tokens), start }
    const hint = isSymbol(cursor.peek(), '.', '-')
      ? 'Put a name that holds a dot or a dash in "double quotes".'
      : 'Put a semicolon between statements, and options in WITH (…).'
    throw cursor.expected('the end of the statement', hint)
  })
}
