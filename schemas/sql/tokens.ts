// Cuts SQL into tokens that remember where they were typed.
import { mistakeAt, type Place, SqlMistake } from './mistake.ts'

export const MAX_SCRIPT_CHARACTERS = 256 * 1024
/** Parsing runs on the worker's event loop. */
const MAX_TOKENS = 32_768

export interface Token extends Place {
  /** A `word` is a keyword or a bare name. A `name` is quoted, and `text` is a string. */
  readonly kind: 'word' | 'name' | 'text' | 'number' | 'symbol'
  /** As it was typed. A symbol is one character, or `->` or `->>`. */
  readonly text: string
  /** A word in lower case, or a name or a string without its quotes. */
  readonly value: string
  /** Its index in the script. */
  readonly offset: number
}

const PATTERNS = [
  ['blank', /\s+|--[^\r\n]*/y],
  ['word', /[\p{L}_][\p{L}\p{M}\p{N}_]*/uy],
  ['number', /0[xX][\da-fA-F]+|(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?/y],
  ['symbol', /->>?|[-+*/%^<>=!~&|@#?:;,.()[\]{}]/y],
] as const

/** A quote or a comment that more text could close. */
class Unclosed extends SqlMistake {}

function endOfQuote(script: string, start: number, place: Place): number {
  const quote = script.charAt(start)
  for (let at = script.indexOf(quote, start + 1); at >= 0; at = script.indexOf(quote, at + 2)) {
    if (script[at + 1] !== quote) return at + 1
  }
  const hint = `End it with ${quote}. Inside it, write ${quote}${quote} for one ${quote}.`
  throw new Unclosed(place, 'This quote is never closed.', hint)
}

function endOfComment(script: string, start: number, place: Place): number {
  const end = script.indexOf('*/', start + 2)
  if (end < 0) throw new Unclosed(place, 'This comment is never closed.', 'End it with */.')
  return end + 2
}

function scan(script: string, start: number, place: Place): [Token['kind'] | 'blank', number] {
  const first = script.charAt(start)
  if (first === "'") return ['text', endOfQuote(script, start, place)]
  if (first === '"' || first === '`') return ['name', endOfQuote(script, start, place)]
  if (script.startsWith('/*', start)) return ['blank', endOfComment(script, start, place)]
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = start
    if (pattern.test(script)) return [kind, pattern.lastIndex]
  }
  const character = String.fromCodePoint(script.codePointAt(start) ?? 0)
  const hint = `Put text in straight 'single quotes', and unusual names in "double quotes".`
  throw mistakeAt(place, `${JSON.stringify(character)} has no meaning here.`, hint)
}

function meaningOf(kind: Token['kind'], text: string, place: Place): string {
  if (text.includes('\0')) {
    throw mistakeAt(place, 'There is a NUL character in these quotes.', 'Write chr(0) instead.')
  }
  if (kind === 'word') return text.toLowerCase()
  if (kind === 'number' || kind === 'symbol') return text
  if (kind === 'name' && text.length === 2) {
    throw mistakeAt(place, 'A name cannot be empty.', "Write '' for empty text.")
  }
  const quote = text.charAt(0)
  return text.slice(1, -1).replaceAll(quote + quote, quote)
}

/** The place that follows `text`, if it starts at `place`. */
export function placeAfter(place: Place, text: string): Place {
  if (/^[ -~]*$/.test(text)) return { line: place.line, column: place.column + text.length }
  const lines = text.split(/\r\n|\r|\n/)
  const width = Array.from(lines.at(-1) ?? '').length
  return {
    line: place.line + lines.length - 1,
    column: (lines.length > 1 ? 1 : place.column) + width,
  }
}

export function tokenize(script: string): Token[] {
  if (script.length > MAX_SCRIPT_CHARACTERS) {
    const message = `The SQL is longer than ${MAX_SCRIPT_CHARACTERS} characters.`
    throw mistakeAt(undefined, message, 'Send its statements in several parts.')
  }
  const tokens: Token[] = []
  let place: Place = { line: 1, column: 1 }
  for (let offset = script.startsWith('\uFEFF') ? 1 : 0; offset < script.length; ) {
    if (tokens.length > MAX_TOKENS) {
      const message = `The SQL has more than ${MAX_TOKENS} words and symbols.`
      throw mistakeAt(place, message, 'Send its statements in several parts.')
    }
    const [kind, end] = scan(script, offset, place)
    const text = script.slice(offset, end)
    if (kind !== 'blank')
      tokens.push({
        kind,
        text,
        value: meaningOf(kind, text, place),
        offset,
        line: place.line,
        column: place.column,
      })
    place = placeAfter(place, text)
    offset = end
  }
  return tokens
}

/** Whether a prompt should run what it has: it ends in `;`, or no more text can mend it. */
export function isComplete(script: string): boolean {
  try {
    return isSymbol(tokenize(script).at(-1), ';')
  } catch (error) {
    return !(error instanceof Unclosed)
  }
}

/** Give the words in lower case. */
export function isWord(token: Token | undefined, ...words: string[]): boolean {
  return token?.kind === 'word' && words.includes(token.value)
}

export function isSymbol(token: Token | undefined, ...symbols: string[]): boolean {
  return token?.kind === 'symbol' && symbols.includes(token.value)
}

export function isName(token: Token | undefined): boolean {
  return token?.kind === 'word' || token?.kind === 'name'
}

/** How a token changes the depth of brackets. */
export function depthChange(token: Token | undefined): number {
  return Number(isSymbol(token, '(', '[', '{')) - Number(isSymbol(token, ')', ']', '}'))
}
