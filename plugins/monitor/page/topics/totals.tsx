// The totals of the installation, and of classic, moving and diskless topics side by side.
import type { VNode } from 'preact'
import type { Phase, TopicRow } from '../../views.ts'
import { formatByteRate, formatBytes, formatCount, formatMoney } from '../shared/formats.ts'
import { total } from './summary.ts'

const SIDES: readonly { title: string; tone: string; phases?: readonly Phase[] }[] = [
  { title: 'All topics', tone: 'all' },
  { title: 'Classic', tone: 'plain', phases: ['classic'] },
  { title: 'Moving', tone: 'info', phases: ['mirroring', 'cutover', 'rollback'] },
  { title: 'Diskless', tone: 'good', phases: ['diskless'] },
]

function figuresOf(topics: readonly TopicRow[]): [label: string, value: string][] {
  return [
    ['Produced', formatByteRate(total(topics, 'bytes_per_second'))],
    ['Stored', formatBytes(total(topics, 'stored_bytes'))],
    ['Cost a month', formatMoney(total(topics, 'monthly_cost'))],
    ['As classic plus a table', formatMoney(total(topics, 'monthly_cost_as_classic'))],
  ]
}

export function Totals({ topics }: { readonly topics: readonly TopicRow[] }): VNode {
  return (
    <div class="sides">
      {SIDES.map(({ title, tone, phases }) => {
        const own = topics.filter(({ phase }) => phases?.includes(phase) ?? true)
        return (
          <section key={title} class={`card ${tone}`} aria-label={title}>
            <header>
              <h2 class="toned">{title}</h2>
              <strong>{formatCount(own.length)}</strong>
            </header>
            <dl>
              {figuresOf(own).map(([label, value]) => (
                <div key={label}>
                  <dt class="muted">{label}</dt>
                  <dd class="numeric">{value}</dd>
                </div>
              ))}
            </dl>
          </section>
        )
      })}
    </div>
  )
}
