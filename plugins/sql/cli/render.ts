// Results and mistakes as text for a terminal.
import { stringify } from 'lossless-json'

export interface Rows {
  readonly columns: readonly { readonly name: string; readonly type: string }[]
  readonly rows: readonly Readonly<Record<string, unknown>>[]
  readonly truncated?: boolean
  readonly notes?: readonly string[]
}

export interface Refusal {
  readonly message: string
  readonly line?: number | undefined
  readonly column?: number | undefined
  readonly hint?: string | undefined
}

const NUMERIC = /^(?:U?(?:TINY|SMALL|BIG|HUGE)INT|INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\))$/
const WIDE =
  /^[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\p{Emoji_Presentation}]|\p{Emoji}\ufe0f/u
const INVISIBLE = /^[\p{Mark}\p{Format}]+$/u
/** What would move the cursor or reorder the line. */
const CONTROL = /[\p{Control}\p{Bidi_Control}\u2028\u2029]/gu
const ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' }
/** One long value does not make every line as long. */
const MAX_PADDED_WIDTH = 120
const EXCERPT_REACH = 60

const graphemes = new Intl.Segmenter()

/** A record's text must not be able to command the terminal. */
export function printable(text: string): string {
  return text.replace(
    CONTROL,
    (found) => ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length
  let width = 0
  for (const { segment } of graphemes.segment(text.slice(0, 16 * MAX_PADDED_WIDTH))) {
    if (!INVISIBLE.test(segment)) width += WIDE.test(segment) ? 2 : 1
  }
  return width
}

function cellOf(value: unknown): string {
  if (value === null || value === undefined) return 'NULL'
  return printable(typeof value === 'string' ? value : (stringify(value) ?? ''))
}

export function countOfRows(count: number): string {
  return `${count} ${count === 1 ? 'row' : 'rows'}`
}

export function renderTable({ columns, rows }: Rows): string {
  const drawn = columns.map(({ name, type }) => {
    const cells = [printable(name), ...rows.map((row) => cellOf(row[name]))]
    const widest = cells.reduce((most, cell) => Math.max(most, widthOf(cell)), 1)
    const width = Math.min(widest, MAX_PADDED_WIDTH)
    return cells.toSpliced(1, 0, '-'.repeat(width)).map((cell) => {
      const padding = ' '.repeat(Math.max(0, width - widthOf(cell)))
      return NUMERIC.test(type) ? padding + cell : cell + padding
    })
  })
  const lines = (drawn[0] ?? []).map((_, index) => drawn.map((cells) => cells[index]).join('  '))
  return [...lines.map((line) => line.trimEnd()), `(${countOfRows(rows.length)})`].join('\n')
}

/** The line, or the part of it around the column, over a caret. */
function excerpt(source: string, line: number, column: number): string[] {
  const characters = Array.from(source.replaceAll('\t', ' '))
  const [start, end] = [Math.max(0, column - 1 - EXCERPT_REACH), column - 1 + EXCERPT_REACH]
  const part = (from: number, to: number): string => printable(characters.slice(from, to).join(''))
  const before = (start > 0 ? '…' : '') + part(start, column - 1)
  const after = part(column - 1, end) + (end < characters.length ? '…' : '')
  const margin = ' '.repeat(String(line).length)
  return [`  ${line} | ${before}${after}`, `  ${margin} | ${' '.repeat(widthOf(before))}^`]
}

export function renderRefusal({ message, line, column, hint }: Refusal, script: string): string {
  const advice = hint ? [`hint: ${printable(hint)}`] : []
  if (!line || !column) return [`error: ${printable(message)}`, ...advice].join('\n')
  const source = script.split(/\r\n|\r|\n/)[line - 1] ?? ''
  const headline = `error: line ${line}, column ${column}: ${printable(message)}`
  return [headline, ...excerpt(source, line, column), ...advice].join('\n')
}
