// Who is looking at the page, and what this worker offers.
import { createContext } from 'preact'
import { useContext } from 'preact/hooks'
import type { Session } from '../../views.ts'

export const SessionContext = createContext<Session>({
  role: 'read-only',
  has_kafka: false,
  version: '',
})

export function useSession(): Session {
  return useContext(SessionContext)
}

/** Only an admin is shown records, and buttons that change something. */
export function useIsAdmin(): boolean {
  return useSession().role === 'admin'
}
