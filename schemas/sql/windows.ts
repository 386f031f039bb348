// Reads TUMBLE(…) and HOP(…).
import { Cursor } from './cursor.ts'
import { readDurationMs } from './durations.ts'
import { mistakeAt } from './mistake.ts'
import { isSymbol, isWord, type Token } from './tokens.ts'

/** Each row is copied into this many windows at most. */
const MAX_OVERLAP = 1000

export interface Window {
  readonly relation: Token
  readonly sizeMs: number
  /** The same as the size, for TUMBLE. */
  readonly advanceMs: number
  /** The index of the token after the closing bracket. */
  readonly end: number
}

function readLengthMs(cursor: Cursor, words: readonly string[], hint: string): number {
  for (const word of [',', ...words]) cursor.expect(word, hint)
  const start = cursor.peek()
  const ms = readDurationMs(cursor)
  if (ms === 0) throw mistakeAt(start, 'A window needs a length of time above zero.', hint)
  return ms
}

/** The window that starts at `index`, if one does. */
export function parseWindow(tokens: readonly Token[], index: number): Window | undefined {
  const start = tokens[index]
  if (!isWord(start, 'tumble', 'hop') || !isSymbol(tokens[index + 1], '(')) return undefined
  const isHop = isWord(start, 'hop')
  const hint = isHop
    ? 'Write it like HOP(clicks, SIZE 10 MINUTES, ADVANCE BY 5 MINUTES).'
    : 'Write it like TUMBLE(clicks, SIZE 5 MINUTES).'
  const cursor = new Cursor(tokens, index + 2)
  const relation = cursor.name("a stream's name")
  const sizeMs = readLengthMs(cursor, ['size'], hint)
  const advanceMs = isHop ? readLengthMs(cursor, ['advance', 'by'], hint) : sizeMs
  cursor.expect(')', hint)
  if (advanceMs > sizeMs) {
    const message = 'This window advances by more than its size, so some rows would be in none.'
    throw mistakeAt(start, message, 'Make ADVANCE BY no longer than SIZE.')
  }
  if (sizeMs > advanceMs * MAX_OVERLAP) {
    const message = `Each row would be in more than ${MAX_OVERLAP} windows.`
    throw mistakeAt(start, message, 'Make ADVANCE BY longer, or SIZE shorter.')
  }
  return { relation, sizeMs, advanceMs, end: cursor.index }
}
