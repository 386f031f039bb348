// The workers that are alive, and how busy each is.
import type { VNode } from 'preact'
import type { WorkerView } from '../../views.ts'
import { formatBytes, formatCount, formatPercent, formatTime, UNKNOWN } from '../shared/formats.ts'
import { Badge, Loaded } from '../shared/parts.tsx'
import { useResource } from '../shared/resource.ts'
import { type Column, Table } from '../shared/table.tsx'

function text(title: string, sortBy: (worker: WorkerView) => string | null): Column<WorkerView> {
  return { title, sortBy, cell: (worker) => sortBy(worker) ?? UNKNOWN }
}

const COLUMNS: readonly Column<WorkerView>[] = [
  {
    title: 'Worker',
    sortBy: ({ id }) => id,
    cell: ({ id, is_self }) => (
      <div class="actions name">
        {id}
        {is_self && <Badge tone="info">this one</Badge>}
      </div>
    ),
  },
  text('Roles', ({ roles }) => roles.join(', ')),
  text('Zone', ({ zone }) => zone),
  text('Address', ({ address }) => address),
  text('Version', ({ version }) => version),
  ...(
    [
      ['Started', 'started_at_ms', formatTime],
      ['CPU, of one core', 'cpu_share', formatPercent],
      ['Memory', 'memory_bytes', formatBytes],
      ['Connections', 'connections', formatCount],
    ] as const
  ).map(([title, field, format]) => ({
    title,
    isNumeric: true,
    sortBy: (worker: WorkerView) => worker[field],
    cell: (worker: WorkerView) => format(worker[field]),
  })),
]

export function WorkersPage(): VNode {
  const workers = useResource<WorkerView[]>('/monitor/workers')
  return (
    <div class="stack">
      <h1>Workers</h1>
      <Loaded resource={workers}>
        {(rows) => (
          <div class="card">
            <Table label="Workers" columns={COLUMNS} rows={rows} rowKey={({ id }) => id} />
          </div>
        )}
      </Loaded>
    </div>
  )
}
