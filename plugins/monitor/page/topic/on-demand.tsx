// A card whose contents are costly to get, and so are loaded only when someone asks.
import { type ComponentChildren, Fragment, type VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Card } from '../shared/parts.tsx'

interface Props {
  readonly title: string
  /** Stands in for the contents until they are asked for. */
  readonly hint: string
  readonly children: ComponentChildren
}

export function OnDemand({ title, hint, children }: Props): VNode {
  const [round, setRound] = useState(0)
  const verb = round === 0 ? 'Show' : 'Refresh'
  const button = (
    <button
      type="button"
      aria-label={`${verb} ${title.toLowerCase()}`}
      onClick={() => setRound(round + 1)}
    >
      {verb}
    </button>
  )
  return (
    <Card title={title} aside={button}>
      {round === 0 ? <p class="muted">{hint}</p> : <Fragment key={round}>{children}</Fragment>}
    </Card>
  )
}
