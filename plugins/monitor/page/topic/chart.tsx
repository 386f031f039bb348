// One chart, with a legend that gives its newest values, or those under the pointer.
import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { formatTime } from '../shared/formats.ts'
import { Card } from '../shared/parts.tsx'
import { type Line, openPlot, type Plot, type Unit } from './plot.ts'

export interface Figure {
  readonly title: string
  readonly unit: Unit
  readonly lines: readonly Line[]
  /** Why there may be nothing to draw. */
  readonly empty: string
}

interface Props extends Figure {
  readonly atMs: readonly number[]
}

export function Chart(props: Props): VNode {
  const { title, unit, lines, atMs } = props
  const [pointed, setPointed] = useState<number>()
  const isEmpty = lines.every(({ isLimit, values }) => isLimit || values.every((v) => v === null))
  if (isEmpty) {
    return (
      <Card title={title}>
        <div class="empty blank-chart">{props.empty}</div>
      </Card>
    )
  }
  const time = <span class="muted">{formatTime(atMs.at(pointed ?? -1)).slice(-8)}</span>
  return (
    <Card title={title} aside={time}>
      <Canvas key={lines.length} {...props} onPoint={setPointed} />
      <ul class="legend">
        {lines.map(({ label, colour, values }) => (
          <li key={label}>
            <i style={{ background: `var(--${colour})` }} />
            {label} <b>{unit.format(values.at(pointed ?? -1))}</b>
          </li>
        ))}
      </ul>
    </Card>
  )
}

function Canvas(props: Props & { onPoint(index: number | undefined): void }): VNode {
  const { title, unit, lines, atMs, onPoint } = props
  const box = useRef<HTMLDivElement>(null)
  const plot = useRef<Plot | undefined>(undefined)
  useLayoutEffect(() => {
    if (box.current) plot.current = openPlot(box.current, lines, unit, onPoint)
    return () => plot.current?.destroy()
  }, [])
  useLayoutEffect(() => plot.current?.draw(atMs, lines), [atMs, lines])

  const ranges = lines.map(({ label, values }) => {
    const known = values.filter((value) => value !== null)
    return `${label}: from ${unit.format(Math.min(...known))} to ${unit.format(Math.max(...known))}.`
  })
  const summary = `${title} since ${formatTime(atMs[0])}. ${ranges.join(' ')}`
  return <div ref={box} class="plot" role="img" aria-label={summary} />
}
