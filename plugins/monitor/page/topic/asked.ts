// Asks a question that is too slow to poll, such as a plan, once for each time it is shown.
import { useEffect, useState } from 'preact/hooks'
import { messageOf, post } from '../shared/api.ts'

interface Asked<T> {
  readonly answer?: T
  readonly refusal?: string
}

/** The POST must change nothing, and its body must not vary. */
export function useAsked<T>(path: string, body: object): Asked<T> {
  const [asked, setAsked] = useState<Asked<T>>({})
  useEffect(() => {
    const leaving = new AbortController()
    post<T>(path, body, leaving.signal).then(
      (answer) => setAsked({ answer }),
      (error) => leaving.signal.aborted || setAsked({ refusal: messageOf(error) }),
    )
    return () => leaving.abort()
  }, [path])
  return asked
}
