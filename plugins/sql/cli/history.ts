// What was typed at the prompt, one statement a line, in a file that only its owner can read.
import { appendFile, chmod, mkdir, readFile, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join } from 'node:path'
import { tokenize } from '../../../schemas/sql/tokens.ts'

export const HISTORY_SIZE = 1000
const PRIVATE = 0o600

export function historyFile(): string {
  const state = process.env.XDG_STATE_HOME ?? ''
  return join(isAbsolute(state) ? state : join(homedir(), '.local/state'), 'icebridge/sql-history')
}

/** Without comments, which would swallow the rest of the line. Undefined if no line can hold it. */
export function asOneLine(script: string): string | undefined {
  if (!script.includes('\n')) return script.trim()
  try {
    let [line, end] = ['', 0]
    for (const { text, offset } of tokenize(script)) {
      line += offset > end ? ` ${text}` : text
      end = offset + text.length
    }
    return line.includes('\n') ? undefined : line.trim()
  } catch {
    return undefined
  }
}

/** The latest first. Creates the file, and drops its oldest lines when it is too long. */
export async function loadHistory(file: string): Promise<string[]> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 })
  await appendFile(file, '', { mode: PRIVATE })
  await chmod(file, PRIVATE)
  const lines = (await readFile(file, 'utf8')).split(/\r?\n/).filter((line) => line !== '')
  const kept = lines.slice(-HISTORY_SIZE)
  if (kept.length < lines.length) await writeFile(file, `${kept.join('\n')}\n`)
  return kept.reverse()
}

export function addToHistory(file: string, line: string): Promise<void> {
  return appendFile(file, `${line}\n`, { mode: PRIVATE })
}
