// Cuts runs of tokens at their top level, without reading the expressions in them.
import { quoteName } from '../quoting.ts'
import { depthChange, isSymbol, isWord, type Token } from '../tokens.ts'

export type Run = readonly Token[]

/** The indexes of the tokens outside brackets and CASE, but for fields and aliases. */
export function topLevel(run: Run): number[] {
  const indexes: number[] = []
  let depth = 0
  for (const [index, token] of run.entries()) {
    const before = run[index - 1]
    const isLabel = token.kind === 'word' && (isSymbol(before, '.', '->') || isWord(before, 'as'))
    if (isLabel) continue
    if (depth === 0) indexes.push(index)
    depth += depthChange(token) + Number(isWord(token, 'case')) - Number(isWord(token, 'end'))
  }
  return indexes
}

function cutAt(run: Run, separators: readonly number[]): Run[] {
  const starts = [0, ...separators.map((index) => index + 1)]
  return starts.map((start, part) => run.slice(start, separators[part]))
}

export function splitAt(run: Run, symbol: string): Run[] {
  return cutAt(
    run,
    topLevel(run).filter((index) => isSymbol(run[index], symbol)),
  )
}

/** The index after the bracket that closes the one at `open`. */
export function afterBrackets(run: Run, open: number): number {
  let index = open
  for (let depth = depthChange(run[index++]); depth > 0 && index < run.length; ) {
    depth += depthChange(run[index++])
  }
  return index
}

export function unwrap(run: Run): Run {
  const isWrapped = isSymbol(run[0], '(') && afterBrackets(run, 0) === run.length
  return isWrapped ? unwrap(run.slice(1, -1)) : run
}

/** The conditions that must all hold for this one to. */
export function conjuncts(condition: Run): Run[] {
  const run = unwrap(condition)
  const separators: number[] = []
  let isInBetween = false
  for (const index of topLevel(run)) {
    if (isWord(run[index], 'or')) return [run]
    if (isWord(run[index], 'between')) isInBetween = true
    if (!isWord(run[index], 'and')) continue
    if (!isInBetween) separators.push(index)
    isInBetween = false
  }
  if (separators.length > 0) return cutAt(run, separators).flatMap(conjuncts)
  return run.length > 0 ? [run] : []
}

/** DuckDB ignores the case of names, also in quotes. */
export function isSameName(one: string | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase()
}

export function isNamed(token: Token | undefined, name: string): boolean {
  return (token?.kind === 'word' || token?.kind === 'name') && isSameName(token.value, name)
}

export function mentions(run: Run, name: string): boolean {
  return run.some((token) => isNamed(token, name))
}

/** A quoted name that stands where a user's token did. */
export function nameAt(place: Token, name: string): Token {
  return { ...place, kind: 'name', text: quoteName(name), value: name }
}

export function pathAt(place: Token, alias: string, column: string): Run {
  const dot: Token = { ...place, kind: 'symbol', text: '.', value: '.' }
  return [nameAt(place, alias), dot, nameAt(place, column)]
}

/** As it was typed, but for comments and the width of gaps. */
export function textOf(run: Run): string {
  const gapBefore = (token: Token, before: Token | undefined): string =>
    before && before.offset + before.text.length < token.offset ? ' ' : ''
  return run.map((token, index) => gapBefore(token, run[index - 1]) + token.text).join('')
}
