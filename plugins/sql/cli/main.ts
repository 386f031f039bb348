// Finds the statements that `icebridge sql` is to run: in an option, a file, a pipe, or at a prompt.
import { createReadStream } from 'node:fs'
import type { Readable } from 'node:stream'
import type { RemoteOptions } from '../../../runtime/cli/remote.ts'
import { decodeText } from '../../../runtime/config/properties.ts'
import { IcebridgeError, messageOf } from '../../../schemas/errors.ts'
import { MAX_SCRIPT_CHARACTERS } from '../../../schemas/sql/tokens.ts'
import { runPrompt } from './prompt.ts'
import { scriptRunner } from './runner.ts'

export interface SqlOptions extends RemoteOptions {
  readonly execute?: string
  readonly file?: string
}

const MAX_FILE_BYTES = 4 * MAX_SCRIPT_CHARACTERS

async function readScript(input: Readable, name: string): Promise<string> {
  const chunks: Buffer[] = []
  let sizeBytes = 0
  try {
    for await (const chunk of input) {
      sizeBytes += chunk.length
      if (sizeBytes > MAX_FILE_BYTES) throw new Error('it is too long for a script, so split it')
      chunks.push(chunk)
    }
    // A line break within quotes must mean the same wherever the file was saved.
    return decodeText(Buffer.concat(chunks))
      .replace(/^\uFEFF/, '')
      .replace(/\r\n?/g, '\n')
  } catch (cause) {
    throw new IcebridgeError('invalid', `Cannot read ${name}: ${messageOf(cause)}.`, { cause })
  }
}

async function scriptOf({ execute, file }: SqlOptions): Promise<string | undefined> {
  if (execute !== undefined) return execute
  if (file !== undefined && file !== '-') return readScript(createReadStream(file), file)
  return process.stdin.isTTY && !file ? undefined : readScript(process.stdin, 'standard input')
}

export async function runSql(options: SqlOptions): Promise<void> {
  const run = scriptRunner(options)
  const script = await scriptOf(options)
  if (script === undefined) await runPrompt(run)
  else if (!(await run(script))) process.exitCode = 1
}
