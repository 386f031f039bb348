// Steps through tokens, and says what was expected where they do not fit.
import { mistakeAt, type SqlMistake } from './mistake.ts'
import { oneOf, suggest } from './suggest.ts'
import { isName, isSymbol, isWord, placeAfter, type Token } from './tokens.ts'

const MAX_SHOWN_CHARACTERS = 40

export class Cursor {
  readonly tokens: readonly Token[]
  index: number

  constructor(tokens: readonly Token[], index = 0) {
    this.tokens = tokens
    this.index = index
  }

  peek(ahead = 0): Token | undefined {
    return this.tokens[this.index + ahead]
  }

  /** Takes these words or symbols if all of them come next. Give words in lower case. */
  take(...values: string[]): boolean {
    const fits = values.every(
      (value, ahead) => isWord(this.peek(ahead), value) || isSymbol(this.peek(ahead), value),
    )
    if (fits) this.index += values.length
    return fits
  }

  expect(value: string, hint: string): void {
    if (!this.take(value)) throw this.expected(value.toUpperCase(), hint)
  }

  keyword<Word extends string>(words: readonly Word[]): Word {
    const found = words.find((word) => this.take(word))
    if (found !== undefined) return found
    const shown = words.map((word) => word.toUpperCase())
    const next = this.peek()
    const hint = next?.kind === 'word' ? suggest(next.value, shown) : `Write ${oneOf(shown)}.`
    throw this.expected(oneOf(shown), hint)
  }

  /** Takes the next token, which must pass a test. */
  next(what: string, hint: string, fits: (token: Token) => boolean): Token {
    const token = this.peek()
    if (token === undefined || !fits(token)) throw this.expected(what, hint)
    this.index++
    return token
  }

  name(what: string): Token {
    const hint = 'A name starts with a letter. Put any other name in "double quotes".'
    return this.next(what, hint, isName)
  }

  integer(what: string, least: number, most: number): number {
    const fits = ({ kind, text }: Token): boolean =>
      kind === 'number' && /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most
    return Number(this.next(what, `Write a whole number from ${least} to ${most}.`, fits).text)
  }

  /** Reads items with commas between them, and the symbol that closes the list. */
  list<Item>(close: string, read: () => Item): Item[] {
    const items = [read()]
    while (this.take(',') && !isSymbol(this.peek(), close)) items.push(read())
    if (this.take(close)) return items
    throw this.expected(
      `a comma or ${close}`,
      `Put commas between items, and ${close} after the last.`,
    )
  }

  expected(what: string, hint: string): SqlMistake {
    const [next, last] = [this.peek(), this.tokens.at(-1)]
    const found = next?.text.slice(0, MAX_SHOWN_CHARACTERS) ?? 'nothing more'
    const place = next ?? (last && placeAfter(last, last.text))
    return mistakeAt(place, `Expected ${what}, but found ${found}.`, hint)
  }
}
