// The SQL console.
import type { VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { ApiError, call, messageOf } from '../shared/api.ts'
import { formatDuration } from '../shared/formats.ts'
import { Card, Notice } from '../shared/parts.tsx'
import { useIsAdmin } from '../shared/session.ts'
import { type Answer, AnswerView } from './answer.tsx'

const EXAMPLES = [
  ['SELECT * FROM orders LIMIT 10', 'reads a topic as a table, up to its latest record'],
  ['SHOW TABLES', 'lists the tables'],
  ['SHOW QUERIES', 'lists the continuous queries'],
]
const CANCELLED = 'Cancelled. Statements that had finished are not undone.'

interface Run {
  readonly script: string
  readonly answer: Answer
  readonly tookMs: number
}

/** Outlives a visit to another page. */
let draft = ''

async function answerTo(sql: string, signal: AbortSignal): Promise<Answer> {
  try {
    return await call<Answer>('/sql', { method: 'POST', body: { sql }, signal, isExact: true })
  } catch (error) {
    if (signal.aborted) return { message: CANCELLED }
    return (error instanceof ApiError && (error.body as Answer)) || { message: messageOf(error) }
  }
}

export function SqlPage(): VNode {
  return (
    <div class="stack">
      <h1>SQL</h1>
      {useIsAdmin() ? (
        <Console />
      ) : (
        <Notice tone="info">SQL shows records, so it needs an admin's login.</Notice>
      )}
    </div>
  )
}

function Console(): VNode {
  const editor = useRef<HTMLTextAreaElement>(null)
  const [running, setRunning] = useState<AbortController>()
  const [last, setLast] = useState<Run>()
  useEffect(() => () => running?.abort(), [running])

  async function run(): Promise<void> {
    const script = draft
    if (running !== undefined || script.trim() === '') return
    const controller = new AbortController()
    const startMs = performance.now()
    setRunning(controller)
    setLast(undefined)
    const answer = await answerTo(script, controller.signal)
    setLast({ script, answer, tookMs: performance.now() - startMs })
    setRunning(undefined)
  }
  function cancel(): void {
    running?.abort()
    editor.current?.focus()
  }

  return (
    <>
      <div class="card">
        <textarea
          ref={editor}
          aria-label="Statements"
          placeholder="SELECT * FROM orders LIMIT 10"
          rows={7}
          spellcheck={false}
          value={draft}
          onInput={({ currentTarget }) => {
            draft = currentTarget.value
          }}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return
            event.preventDefault()
            void run()
          }}
        />
        <div class="heading">
          <button type="button" class="primary" aria-disabled={running !== undefined} onClick={run}>
            Run
          </button>
          {running === undefined ? (
            <span class="muted">or press Ctrl-Enter</span>
          ) : (
            <button type="button" onClick={cancel}>
              Cancel
            </button>
          )}
          <span class="actions muted" role="status">
            {running === undefined ? last && `Took ${formatDuration(last.tookMs)}` : 'Running…'}
          </span>
        </div>
      </div>
      {last !== undefined && <AnswerView answer={last.answer} script={last.script} />}
      {last === undefined && running === undefined && (
        <Card title="To begin with">
          {EXAMPLES.map(([statement, effect]) => (
            <p key={statement}>
              <code>{statement}</code> <span class="muted">{effect}</span>
            </p>
          ))}
        </Card>
      )}
    </>
  )
}
