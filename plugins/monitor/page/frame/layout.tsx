// The bar at the top, the warning about a lost worker, and the page that the address names.
import type { VNode } from 'preact'
import { useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks'
import type { Session } from '../../views.ts'
import { ConnectorsPage } from '../connectors/page.tsx'
import { messageOf, storedLogin } from '../shared/api.ts'
import { Badge, Notice } from '../shared/parts.tsx'
import { useResource } from '../shared/resource.ts'
import { useRoute } from '../shared/routes.ts'
import { SessionContext } from '../shared/session.ts'
import { SqlPage } from '../sql/page.tsx'
import { TopicPage } from '../topic/page.tsx'
import { TopicsPage } from '../topics/page.tsx'
import { WorkersPage } from '../workers/page.tsx'

const HEARTBEAT_MS = 3000
const HEARTBEAT_PATIENCE_MS = 8000

const SECTIONS = [
  { path: 'topics', title: 'Topics', Page: TopicsPage },
  { path: 'connectors', title: 'Connectors', Page: ConnectorsPage },
  { path: 'workers', title: 'Workers', Page: WorkersPage },
  { path: 'sql', title: 'SQL', Page: SqlPage },
]

export function Layout({ onSignOut }: { onSignOut(): void }): VNode {
  const { data: session, error } = useResource<Session>(
    '/monitor/session',
    HEARTBEAT_MS,
    HEARTBEAT_PATIENCE_MS,
  )
  const [path = 'topics', name] = useRoute()
  const section = SECTIONS.find((each) => each.path === path)
  const topic = path === 'topics' ? name : undefined
  const main = useRef<HTMLElement>(null)

  // As after loading a document: a new title, and the keyboard starts at the new content.
  useLayoutEffect(() => {
    document.title = `${topic ?? section?.title ?? 'No such page'} · Icebridge`
    if (session === undefined) return
    main.current?.focus({ preventScroll: true })
    window.scrollTo(0, 0)
  }, [section, topic])

  return (
    <>
      <div class="top">
        <header>
          <span class="brand">
            <img src="icon.svg" alt="" />
            Icebridge
          </span>
          <nav aria-label="Sections">
            {SECTIONS.map((each) => (
              <a key={each.path} href={`#/${each.path}`} aria-current={each === section && 'page'}>
                {each.title}
              </a>
            ))}
          </nav>
          {session?.role === 'read-only' && <Badge tone="plain">read-only</Badge>}
          <span class="muted">{session?.version}</span>
          {storedLogin() !== null && (
            <button type="button" onClick={onSignOut}>
              Sign out
            </button>
          )}
        </header>
        {error !== undefined && (
          <p class="banner" role="alert">
            <strong>{error.message}</strong> Nothing below is current. Check that the worker is
            running: this page keeps trying.
          </p>
        )}
      </div>
      <main ref={main} tabIndex={-1} class={error === undefined ? undefined : 'lost'}>
        {session !== undefined && (
          <SessionContext.Provider value={session}>
            <Content key={`${path}/${name}`} Page={section?.Page} topic={topic} />
          </SessionContext.Provider>
        )}
      </main>
    </>
  )
}

function Content({ Page, topic }: { readonly Page?: () => VNode; readonly topic?: string }): VNode {
  const [failure] = useErrorBoundary()
  if (failure !== undefined) {
    return (
      <Notice tone="bad" title="This page could not be drawn">
        {messageOf(failure)} Reload it, since the worker may have been upgraded.
      </Notice>
    )
  }
  if (topic !== undefined) return <TopicPage name={topic} />
  if (Page !== undefined) return <Page />
  return (
    <p class="empty">
      There is no such page. <a href="#/topics">See the topics.</a>
    </p>
  )
}
