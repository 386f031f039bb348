// Asks for a token, or a user and password. The login lasts as long as the tab.
import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { call, messageOf, storeLogin } from '../shared/api.ts'
import { Notice } from '../shared/parts.tsx'

function authorizationOf(user: string, secret: string): string {
  const bytes = (text: string): string => String.fromCharCode(...new TextEncoder().encode(text))
  return user === '' ? `Bearer ${bytes(secret)}` : `Basic ${btoa(bytes(`${user}:${secret}`))}`
}

export function SignIn({ onDone }: { onDone(): void }): VNode {
  const user = useRef<HTMLInputElement>(null)
  const secret = useRef<HTMLInputElement>(null)
  const [failure, setFailure] = useState<string>()
  useLayoutEffect(() => secret.current?.focus(), [])

  async function signIn(event: Event): Promise<void> {
    event.preventDefault()
    const [name = '', given = ''] = [user, secret].map(({ current }) => current?.value.trim())
    storeLogin(authorizationOf(name, given))
    try {
      await call('/monitor/session')
      onDone()
    } catch (error) {
      storeLogin(null)
      setFailure(messageOf(error))
    }
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={signIn}>
        <h1 class="brand">
          <img src="icon.svg" alt="" />
          Sign in to Icebridge
        </h1>
        <label>
          <span>
            User <span class="muted">(leave empty for a token)</span>
          </span>
          <input ref={user} autocomplete="username" />
        </label>
        <label>
          Token or password
          <input ref={secret} type="password" autocomplete="current-password" required />
        </label>
        {failure !== undefined && <Notice tone="bad">{failure}</Notice>}
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="muted">
          Logins are set in the worker's <code>rest.auth.*</code> settings.
        </p>
      </form>
    </main>
  )
}
