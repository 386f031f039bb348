// Shows the pages, or the sign-in form while the worker wants a login.
import type { VNode } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { call, LOGIN_NEEDED, storeLogin } from '../shared/api.ts'
import { Layout } from './layout.tsx'
import { SignIn } from './sign-in.tsx'

export function App(): VNode | null {
  const [needsLogin, setNeedsLogin] = useState(false)
  const [hasAsked, setHasAsked] = useState(false)

  function signOut(): void {
    storeLogin(null)
    setNeedsLogin(true)
  }
  useLayoutEffect(() => {
    window.addEventListener(LOGIN_NEEDED, signOut)
    // The browser's own password prompt closes with its request, so this one has no time limit.
    void Promise.allSettled([call('/monitor/session')]).then(() => setHasAsked(true))
    return () => window.removeEventListener(LOGIN_NEEDED, signOut)
  }, [])

  if (!hasAsked) return null
  return needsLogin ? (
    <SignIn onDone={() => setNeedsLogin(false)} />
  ) : (
    <Layout onSignOut={signOut} />
  )
}
