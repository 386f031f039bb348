// Turns a failure in DuckDB into a mistake at the user's own line and column.
import { type Fragment, tokenAt, tokenAtByte } from './fragment.ts'
import { mistakeAt, type SqlMistake } from './mistake.ts'
import { oneOf } from './suggest.ts'
import { isName, type Token } from './tokens.ts'

const MAX_MESSAGE_CHARACTERS = 400
const MAX_CANDIDATES = 4
/** Our own columns and tables, and DuckDB's catalog. */
const HIDDEN = /(?:^|\.)(?:_kafka_|_event_ms|_sql_|pg_|duckdb_|sqlite_|pragma_|information_schema)/
/** What DuckDB says of `a AS a` if there is no `a`. A continuous query names every column so. */
const OWN_ALIAS = /^Column (".+") referenced that exists in the SELECT clause.*/

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^Table with name/, 'SHOW RELATIONS lists what there is to read.'],
  [/Function with name/, 'Check its spelling in the SQL reference.'],
  [/must appear in the GROUP BY/, 'Add it to GROUP BY, or put it in an aggregate like ANY_VALUE.'],
  [/^Ambiguous reference/, "Put its relation's name or alias before it, like c.shopper."],
  [/cannot contain aggregates/, 'Put a condition on an aggregate in HAVING.'],
  [/^Cannot extract field/, '-> reads a field of a STRUCT. DESCRIBE shows the types of columns.'],
  [/column|Referenced table/, `DESCRIBE lists the columns. Text goes in 'single quotes'.`],
  [
    /convert|cast|Cannot compare/i,
    'Convert it with CAST, or with TRY_CAST to get NULL on failure.',
  ],
]

interface Failure {
  readonly message: string
  readonly pointed: Token | undefined
}

/** The characters that DuckDB draws two columns wide, near enough. */
const WIDE = /[\u3000-\u9fff\uac00-\ud7a3\uff01-\uff60\p{Emoji_Presentation}]/u

function indexAtWidth(text: string, width: number): number {
  let [index, drawn] = [0, 0]
  for (const character of text) {
    if (drawn >= width) break
    index += character.length
    drawn += WIDE.test(character) ? 2 : 1
  }
  return index
}

/** Plain messages end by quoting a stretch of the SQL, with a caret under the place. */
function readPlain(engineMessage: string, fragment: Fragment): Failure {
  const text = engineMessage.replace(/^[A-Z][A-Za-z ]* Error: /, '')
  const quote = /\n(LINE \d+: (?:\.\.\.)?)(.*?)(?:\.\.\.)?\n( *)\^+\s*$/.exec(text)
  if (quote === null) return { message: text, pointed: undefined }
  const [, label = '', stretch = '', indent = ''] = quote
  const caret = indexAtWidth(stretch, indent.length - label.length)
  // The stretch may reach into SQL that was put around the fragment, so shorter ones are tried.
  for (const reach of [stretch.length, 16, 8, 4]) {
    for (const start of [Math.max(0, caret - reach), caret]) {
      const found = fragment.text.indexOf(stretch.slice(start, caret + reach))
      if (found >= 0)
        return {
          message: text.slice(0, quote.index),
          pointed: tokenAt(fragment, found + caret - start),
        }
    }
  }
  return { message: text.slice(0, quote.index), pointed: undefined }
}

/** What DuckDB says with `errors_as_json`, or from `json_serialize_sql`. */
function readJson(engineMessage: string, fragment: Fragment): Failure | undefined {
  try {
    const fields: Record<string, unknown> = JSON.parse(
      engineMessage.slice(engineMessage.indexOf('{')),
    )
    const message = fields.exception_message ?? fields.error_message
    const position = Number(fields.position ?? -1)
    if (typeof message !== 'string') return undefined
    return { message, pointed: position >= 0 ? tokenAtByte(fragment, position) : undefined }
  } catch {
    return undefined
  }
}

function quotedIn(text: string): string[] {
  return Array.from(text.matchAll(/"([^"]+)"|'([^']+)'/g), (match) => match[1] ?? match[2] ?? '')
}

/** The user's token for the name that the message is about, from a place in the text onwards. */
function tokenNamed(headline: string, fragment: Fragment, from?: Token): Token | undefined {
  const named =
    /(?:with name|precision of|column named|key|column|table|near|field) ["']?([^"'\s]+)/i.exec(
      headline,
    )
  const name = (/column named "(.+)"/.exec(headline) ?? named)?.[1]?.toLowerCase()
  const tokens = fragment.spans.map((span) => span.token)
  // DuckDB points at the start of `c.sku`, which is at most a few tokens before the name.
  const near = from === undefined ? tokens : tokens.slice(tokens.indexOf(from)).slice(0, 3)
  return near.find((token) => token.value.toLowerCase() === name)
}

function hintFor(headline: string, details: readonly string[]): string {
  if (headline.startsWith('No function matches')) {
    const forms = details.filter((line) => line.includes('->')).slice(0, MAX_CANDIDATES)
    if (forms.length > 0) return `CAST the arguments to fit ${oneOf(forms)}.`
  }
  const offered = details.filter((line) => /^(?:Candidate|Did you mean)/.test(line))
  const candidates = offered.flatMap(quotedIn).filter((name) => !HIDDEN.test(name))
  if (candidates.length > 0) return `Did you mean ${oneOf(candidates.slice(0, MAX_CANDIDATES))}?`
  const advice = ADVICE.find(([pattern]) => pattern.test(headline))
  return advice?.[1] ?? 'Check this part of the query against the SQL reference.'
}

function syntaxMistake(token: Token | undefined): SqlMistake {
  const hint = 'Look just before it for a missing or extra comma, bracket or keyword.'
  const more = isName(token) ? ' If it is a name, put it in "double quotes".' : ''
  const shown = token?.text.slice(0, MAX_MESSAGE_CHARACTERS) ?? 'its start'
  return mistakeAt(token, `The query cannot be read at ${shown}.`, hint + more)
}

/** A position in a JSON message must count from the start of the fragment's text. */
export function explainFailure(engineMessage: string, fragment: Fragment): SqlMistake {
  const { message, pointed } =
    readJson(engineMessage, fragment) ?? readPlain(engineMessage, fragment)
  const [headline = '', ...details] = message.split('\n').map((line) => line.trim())
  const token = tokenNamed(headline, fragment, pointed) ?? pointed ?? fragment.spans[0]?.token
  if (headline.startsWith('syntax error')) return syntaxMistake(token)
  const plain = headline.replace(OWN_ALIAS, 'There is no column $1')
  const sentence = plain.slice(0, MAX_MESSAGE_CHARACTERS).replace(/[.!]?$/, '.')
  const worded = sentence.charAt(0).toUpperCase() + sentence.slice(1)
  return mistakeAt(token, worded, hintFor(headline, details))
}
