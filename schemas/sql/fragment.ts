// Text for DuckDB that knows which parts of it came from which of a user's tokens.
import type { Token } from './tokens.ts'

interface Span {
  readonly start: number
  readonly end: number
  readonly token: Token
}

export interface Fragment {
  readonly text: string
  /** In the order of the text. What lies between them is ours. */
  readonly spans: readonly Span[]
}

/** A string is our own SQL, and goes in as it is: quote what came from a user. */
export type Part = Fragment | string | number | bigint

/** Text that stands for a token, so that a failure in it is reported there. */
export function fragmentAt(token: Token, text: string): Fragment {
  return { text, spans: [{ start: 0, end: text.length, token }] }
}

export function joinFragments(parts: readonly Part[], separator = ''): Fragment {
  let text = ''
  const spans: Span[] = []
  for (const [index, part] of parts.entries()) {
    if (index > 0) text += separator
    if (typeof part !== 'object') {
      text += String(part)
      continue
    }
    for (const { start, end, token } of part.spans) {
      spans.push({ start: start + text.length, end: end + text.length, token })
    }
    text += part.text
  }
  return { text, spans }
}

export function sql(own: TemplateStringsArray, ...parts: Part[]): Fragment {
  return joinFragments(own.flatMap((text, index) => [text, parts[index] ?? '']))
}

/** The token at an index of the text, or else the last one before it, or else the first. */
export function tokenAt(fragment: Fragment, index: number): Token | undefined {
  return (fragment.spans.findLast((span) => span.start <= index) ?? fragment.spans[0])?.token
}

/** The same for a position as DuckDB gives it, in bytes of UTF-8. */
export function tokenAtByte(fragment: Fragment, position: number): Token | undefined {
  return tokenAt(fragment, Buffer.from(fragment.text).toString('utf8', 0, position).length)
}
