// Shows the pages, or the sign-in form while the worker wants a login.
import type { VNode } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { LOGIN_NEEDED, storeLogin } from '../shared/api.ts'
import { Layout } from './layout.tsx'
import { SignIn } from './sign-in.tsx'

export function App(): VNode {
  const [needsLogin, setNeedsLogin] = useState(false)

  function signOut(): void {
    storeLogin(null)
    setNeedsLogin(true)
  }
  useLayoutEffect(() => {
    window.addEventListener(LOGIN_NEEDED, signOut)
    return () => window.removeEventListener(LOGIN_NEEDED, signOut)
  }, [])

  return needsLogin ? (
    <SignIn onDone={() => setNeedsLogin(false)} />
  ) : (
    <Layout onSignOut={signOut} />
  )
}
