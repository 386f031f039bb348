// Runs a script: parses all of it, then runs its statements in order until one fails.
import { IcebridgeError } from '../../schemas/errors.ts'
import { type Place, SqlMistake } from '../../schemas/sql/mistake.ts'
import { parseScript, type Statement } from '../../schemas/sql/statements.ts'
import { create } from './catalog/create.ts'
import { describe } from './catalog/describe.ts'
import { drop } from './catalog/drop.ts'
import { show } from './catalog/show.ts'
import type { Needs } from './needs.ts'
import { type Result, resultJson } from './results.ts'
import { runSelect } from './select/run.ts'

/** No further statement starts once the answer has this many characters. */
const MAX_ANSWER_LENGTH = 64 * 2 ** 20

export interface Outcome {
  /** The JSON of each statement that has run. */
  readonly results: readonly string[]
  readonly failure?: { readonly error: unknown; readonly place: Place | undefined }
}

export async function runScript(needs: Needs, text: string, signal: AbortSignal): Promise<Outcome> {
  const results: string[] = []
  let place: Place | undefined
  try {
    for (const statement of parseScript(text)) {
      place = statement.start
      if (signal.aborted) throw new IcebridgeError('unavailable', 'The script was cancelled.')
      if (results.reduce((sum, { length }) => sum + length, 0) > MAX_ANSWER_LENGTH) {
        throw new IcebridgeError('invalid', 'The answer is full. Send the rest as another script.')
      }
      results.push(resultJson(await runStatement(needs, statement, signal)))
    }
    return { results }
  } catch (error) {
    return { results, failure: { error, place: error instanceof SqlMistake ? error : place } }
  }
}

async function runStatement(
  needs: Needs,
  statement: Statement,
  signal: AbortSignal,
): Promise<Result> {
  switch (statement.kind) {
    case 'create':
    case 'create-as':
      return { message: await create(needs, statement, signal) }
    case 'drop':
      return { message: await drop(needs, statement, signal) }
    case 'show':
      return show(needs, statement, signal)
    case 'describe':
      return describe(needs, statement, signal)
    case 'select':
      return runSelect(needs, statement.tokens, signal)
  }
}
