// The prompt: gathers lines into statements and runs them, until the user leaves.
import { createInterface } from 'node:readline'
import { messageOf } from '../../../schemas/errors.ts'
import { isComplete } from '../../../schemas/sql/tokens.ts'
import { addToHistory, asOneLine, HISTORY_SIZE, historyFile, loadHistory } from './history.ts'
import type { ScriptRunner } from './runner.ts'

const HELP = `A statement ends with a semicolon, and may take several lines.

  SHOW TOPICS | STREAMS | CHANGELOGS | TABLES | RELATIONS | QUERIES;
  DESCRIBE name;
  CREATE STREAM | CHANGELOG name (column TYPE, …) WITH ('topic'='…', 'value.format'='json');
  CREATE STREAM | TABLE name AS SELECT …;
  SELECT … FROM name;
  DROP STREAM | CHANGELOG | TABLE name;

Up and Down recall earlier statements. Ctrl-C cancels one. Ctrl-D or exit leaves.`

function say(text: string): void {
  process.stderr.write(`${text}\n`)
}

export async function runPrompt(run: ScriptRunner): Promise<void> {
  const file = historyFile()
  const statements = await loadHistory(file).catch((error): string[] => {
    say(`History is not saved (${messageOf(error)}). Set XDG_STATE_HOME to a writable folder.`)
    return []
  })
  const history = [...statements]
  const terminal = createInterface({
    input: process.stdin,
    output: process.stderr,
    history,
    historySize: HISTORY_SIZE,
  })
  let lines: string[] = []
  let running: AbortController | undefined
  let isOpen = true
  let [linesTyped, linesRead, linesCancelled] = [0, 0, 0]

  function ask(): void {
    terminal.setPrompt(lines.length === 0 ? 'sql> ' : '...> ')
    if (isOpen) terminal.prompt(true)
  }

  async function remember(script: string): Promise<void> {
    const line = asOneLine(script)
    if (line && line !== statements[0]) {
      statements.unshift(line)
      statements.splice(HISTORY_SIZE)
      await addToHistory(file, line).catch(() => undefined)
    }
    // Readline has added each line on its own, and Up should bring back the whole statement.
    history.splice(0, history.length, ...statements)
  }

  async function execute(script: string): Promise<void> {
    running = new AbortController()
    const { signal } = running
    await remember(script)
    await run(script, signal).catch((error) =>
      say(signal.aborted ? 'Cancelled.' : `error: ${messageOf(error)}`),
    )
    running = undefined
  }

  terminal.on('line', () => linesTyped++)
  terminal.on('close', () => {
    isOpen = false
  })
  terminal.on('SIGINT', () => {
    // What was pasted after a cancelled statement may depend on it.
    linesCancelled = linesTyped
    lines = []
    terminal.write(null, { ctrl: true, name: 'e' })
    terminal.write(null, { ctrl: true, name: 'u' })
    say('^C')
    if (running) running.abort()
    else ask()
  })

  say('End a statement with a semicolon. Type help for more, or exit to leave.')
  ask()
  for await (const line of terminal) {
    if (++linesRead <= linesCancelled) continue
    const word = lines.length === 0 ? line.trim().replace(/\s*;$/, '').toLowerCase() : undefined
    if (word === 'exit' || word === 'quit') break
    if (word === 'help') say(HELP)
    else if (word !== '') lines.push(line)
    if (lines.length > 0 && isComplete(lines.join('\n'))) await execute(lines.splice(0).join('\n'))
    ask()
  }
  if (!isOpen)
    say(lines.length > 0 ? '\nThe last statement had no semicolon, and was not run.' : '')
  terminal.close()
}
