// The small building blocks of every page.
import type { ComponentChildren, VNode } from 'preact'
import type { Phase } from '../../views.ts'
import type { Resource } from './resource.ts'

export type Tone = 'plain' | 'good' | 'info' | 'warn' | 'bad'

interface Parent {
  readonly children?: ComponentChildren
}

const TONE_OF_PHASE: Readonly<Record<Phase, Tone>> = {
  classic: 'plain',
  mirroring: 'info',
  cutover: 'warn',
  diskless: 'good',
  rollback: 'warn',
}

export function Badge({ tone, children }: Parent & { readonly tone: Tone }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>
}

export function PhaseBadge({ phase }: { readonly phase: Phase }): VNode {
  return <Badge tone={TONE_OF_PHASE[phase]}>{phase}</Badge>
}

export function Notice(props: Parent & { readonly tone: Tone; readonly title?: string }): VNode {
  return (
    <div class={`notice ${props.tone}`} role={props.tone === 'bad' ? 'alert' : 'status'}>
      {props.title !== undefined && <strong>{props.title}</strong>}
      <div>{props.children}</div>
    </div>
  )
}

export function Card(
  props: Parent & { readonly title: string; readonly aside?: ComponentChildren },
): VNode {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  )
}

/** One figure. Put them in a `<dl class="stats">`. */
export function Stat(
  props: Parent & { readonly label: string; readonly note?: ComponentChildren },
): VNode {
  return (
    <div class="stat">
      <dt>{props.label}</dt>
      <dd>{props.children}</dd>
      {props.note !== undefined && <dd class="note">{props.note}</dd>}
    </div>
  )
}

/** Draws a resource once it has come. If it then fails, what is left is marked as old. */
export function Loaded<T>(props: {
  readonly resource: Resource<T>
  children(data: T): ComponentChildren
}): VNode {
  const { data, error } = props.resource
  return (
    <>
      {error !== undefined && (
        <p class="notice warn failure" role="status">
          {error.message} {data !== undefined && 'What follows may be out of date.'}
        </p>
      )}
      {data !== undefined && props.children(data)}
      {data === undefined && error === undefined && <div class="empty">Loading…</div>}
    </>
  )
}
