// What a script gave: tables, messages, and the mistake that ended it.
import { type LosslessNumber, stringify } from 'lossless-json'
import type { VNode } from 'preact'
import { counted } from '../shared/formats.ts'
import { Notice } from '../shared/parts.tsx'
import { type Column, Table } from '../shared/table.tsx'

type Row = Readonly<Record<string, unknown>>

interface Rows {
  readonly columns: readonly { readonly name: string; readonly type: string }[]
  readonly rows: readonly Row[]
  readonly truncated?: boolean
  readonly notes?: readonly string[]
}

/** The answer of `POST /sql`. A refusal has a `message`, and the results of what ran before. */
export interface Answer {
  readonly results?: readonly (Rows | { readonly message: string })[]
  readonly message?: string
  readonly line?: LosslessNumber
  readonly column?: LosslessNumber
  readonly hint?: string
}

const NUMERIC = /^(\w*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\))$/
const EXCERPT_REACH = 60

function cellOf(value: unknown): VNode {
  if (value === null || value === undefined) return <span class="mono muted">NULL</span>
  return <span class="mono value">{typeof value === 'string' ? value : stringify(value)}</span>
}

function Result({ columns, rows, truncated, notes = [] }: Rows): VNode {
  const drawn = columns.map(
    ({ name, type }): Column<Row> => ({
      title: name,
      isNumeric: NUMERIC.test(type),
      cell: (row) => cellOf(row[name]),
    }),
  )
  return (
    <div class="card">
      {truncated && (
        <Notice tone="warn" title="This result is incomplete">
          Narrow the query, or raise sql.result.rows.max or sql.result.bytes.max.
        </Notice>
      )}
      {notes.map((note) => (
        <Notice key={note} tone="info">
          {note}
        </Notice>
      ))}
      <Table label="Result" columns={drawn} rows={rows} subset={rows} empty="No rows." />
      {rows.length > 0 && <p class="muted">{counted(rows.length, 'row')}</p>}
    </div>
  )
}

function Excerpt(props: { script: string; line: number; column: number }): VNode {
  const characters = Array.from(props.script.split('\n')[props.line - 1] ?? '')
  const at = props.column - 1
  return (
    <pre class="code">
      {characters.slice(Math.max(0, at - EXCERPT_REACH), at).join('')}
      <mark>{characters[at] ?? ' '}</mark>
      {characters.slice(at + 1, at + EXCERPT_REACH).join('')}
    </pre>
  )
}

export function AnswerView({ answer, script }: { answer: Answer; script: string }): VNode {
  const { results = [], message, hint } = answer
  const [line, column] = [Number(answer.line ?? 0), Number(answer.column ?? 0)]
  return (
    <>
      {message !== undefined && (
        <Notice tone="bad" title={line > 0 ? `Line ${line}, column ${column}` : undefined}>
          <div class="stack">
            <p class="value">{message}</p>
            {line > 0 && <Excerpt script={script} line={line} column={column} />}
            {hint !== undefined && <p>Hint: {hint}</p>}
          </div>
        </Notice>
      )}
      {results.map((result, index) =>
        'message' in result ? (
          <Notice key={index} tone="good">
            {result.message}
          </Notice>
        ) : (
          <Result key={index} {...result} />
        ),
      )}
    </>
  )
}
