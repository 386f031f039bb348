// Shows an action's progress, and then keeps its outcome.
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { Notice } from '../shared/parts.tsx'
import { useResource } from '../shared/resource.ts'
import { type Status, topicPath, type Verification } from './answers.ts'
import {
  type Action,
  finalizeProgress,
  migrationProgress,
  type Progress,
  rollbackProgress,
  verifyProgress,
} from './steps.ts'

const POLL_MS = 500
const TONES = { running: 'info', done: 'good', failed: 'bad' } as const
const READERS = {
  migrate: migrationProgress,
  rollback: rollbackProgress,
  finalize: finalizeProgress,
}

interface Props {
  readonly name: string
  readonly action: Action
  onEnded(): void
}

/** It asks for itself, since an answer from before the action began would pass for its outcome. */
export function Following({ name, action, onEnded }: Props): VNode {
  const [outcome, setOutcome] = useState<Progress>()
  const path = action === 'verify' ? `${topicPath(name)}/verify` : topicPath(name)
  const { data, error } = useResource<Status | Verification>(outcome ? undefined : path, POLL_MS)
  const progress = outcome ?? (data ? progressOf(action, data) : STARTING)
  const { state, message, fraction, details = [] } = progress

  useEffect(() => {
    if (state === 'running') return
    setOutcome(progress)
    onEnded()
  }, [state])

  return (
    <Notice tone={TONES[state]}>
      <div class="following">
        <span>
          {message} {error?.message}
        </span>
        {state === 'running' && (
          <>
            <progress key={String(fraction === undefined)} aria-label="Progress" value={fraction} />
            <span class="muted">It goes on if you leave this page.</span>
          </>
        )}
      </div>
      {details.length > 0 && (
        <ul class="lines">
          {details.map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
      )}
    </Notice>
  )
}

const STARTING: Progress = { state: 'running', message: 'Starting.' }

function progressOf(action: Action, answer: Status | Verification): Progress {
  if (action === 'verify') return verifyProgress(answer as Verification)
  return READERS[action](answer as Status)
}
