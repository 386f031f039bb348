// Keeps a route's answer up to date, for as long as its component is shown in a visible tab.
import { useCallback, useEffect, useState } from 'preact/hooks'
import { ApiError, call } from './api.ts'

const POLL_MS = 3000
const PATIENCE_MS = 20_000
/** What is asked only once is costly, and nothing asks again if it is given up. */
const ONCE_PATIENCE_MS = 300_000

export interface Resource<T> {
  /** The last answer. It stays when a later request fails. */
  readonly data: T | undefined
  readonly error: ApiError | undefined
  refresh(): void
}

interface Outcome<T> {
  readonly path: string
  readonly data?: T
  readonly error?: ApiError
}

/** An undefined `path` asks for nothing, and an `everyMs` of 0 asks once. */
export function useResource<T>(
  path: string | undefined,
  everyMs = POLL_MS,
  patienceMs = everyMs > 0 ? PATIENCE_MS : ONCE_PATIENCE_MS,
): Resource<T> {
  const [outcome, setOutcome] = useState<Outcome<T>>()
  const [round, setRound] = useState(0)
  const refresh = useCallback(() => setRound((before) => before + 1), [])

  useEffect(() => {
    if (path === undefined) return
    return poll(everyMs, patienceMs, async (signal, isWanted) => {
      try {
        const data = await call<T>(path, { signal })
        if (isWanted()) setOutcome({ path, data })
      } catch (error) {
        if (!(error instanceof ApiError)) throw error
        if (!isWanted()) return
        setOutcome((before) => ({ ...(before?.path === path ? before : {}), path, error }))
      }
    })
  }, [path, everyMs, patienceMs, round])

  const current = outcome?.path === path ? outcome : undefined
  return { data: current?.data, error: current?.error, refresh }
}

/** Runs one `ask` at a time, and returns the way to stop. */
function poll(
  everyMs: number,
  patienceMs: number,
  ask: (signal: AbortSignal, isWanted: () => boolean) => Promise<void>,
): () => void {
  let isStopped = false
  let timer: number | undefined
  let asking: AbortController | undefined

  async function step(): Promise<void> {
    if (asking !== undefined) return
    clearTimeout(timer)
    asking = new AbortController()
    timer = setTimeout(() => asking?.abort(), patienceMs)
    await ask(asking.signal, () => !isStopped)
    clearTimeout(timer)
    asking = undefined
    if (!isStopped && everyMs > 0) timer = setTimeout(stepIfVisible, everyMs)
  }
  function stepIfVisible(): void {
    if (!document.hidden && everyMs > 0) void step()
  }

  void step()
  document.addEventListener('visibilitychange', stepIfVisible)
  return () => {
    isStopped = true
    clearTimeout(timer)
    asking?.abort()
    document.removeEventListener('visibilitychange', stepIfVisible)
  }
}
