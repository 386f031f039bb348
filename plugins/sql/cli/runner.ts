// Sends a script to a worker, and prints what comes back.
import { LosslessNumber } from 'lossless-json'
import { printJson, type RemoteOptions, workerExchange } from '../../../runtime/cli/remote.ts'
import { countOfRows, printable, type Rows, renderRefusal, renderTable } from './render.ts'

/** Resolves to whether all went well. */
export type ScriptRunner = (script: string, signal?: AbortSignal) => Promise<boolean>

type Result = Rows | { readonly message: string }

interface Answer {
  readonly results?: readonly Result[]
  readonly message?: string
  readonly line?: LosslessNumber
  readonly column?: LosslessNumber
  readonly hint?: string
}

/** The worker limits each statement's time, and a script may have many. */
const NO_TIMEOUT = 0

function warn(text: string): void {
  process.stderr.write(`${text}\n`)
}

function print(result: Result, asJson: boolean): void {
  if ('message' in result) {
    const output = asJson ? process.stderr : process.stdout
    output.write(`${printable(result.message)}\n`)
    return
  }
  if (asJson) printJson(result.rows)
  else process.stdout.write(`${renderTable(result)}\n`)
  for (const note of result.notes ?? []) warn(`note: ${printable(note)}`)
  if (!result.truncated) return
  warn(
    `WARNING: This result is INCOMPLETE: it was cut off after ${countOfRows(result.rows.length)}. Narrow the query, or raise sql.result.rows.max or sql.result.bytes.max.`,
  )
}

export function scriptRunner(options: RemoteOptions): ScriptRunner {
  const send = workerExchange(options, (digits) => new LosslessNumber(digits), NO_TIMEOUT)
  const asJson = options.json ?? false
  return async (script, signal) => {
    const { status, answer = {} } = await send('POST', '/sql', { sql: script }, signal)
    const { results = [], message, line, column, hint } = answer as Answer
    for (const result of results) print(result, asJson)
    // A program that reads the JSON would not see the warning.
    if (status < 300) return !(asJson && results.some((one) => 'rows' in one && one.truncated))
    const place = { line: Number(line ?? 0), column: Number(column ?? 0) }
    warn(
      renderRefusal(
        { message: message ?? `The worker answered ${status}.`, ...place, hint },
        script,
      ),
    )
    return false
  }
}
