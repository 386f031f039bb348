// A connector's tasks: how many are in each state, why any failed, and where each runs.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { formatCount } from '../shared/formats.ts'
import { Badge, Notice, type Tone } from '../shared/parts.tsx'
import { type Column, Table } from '../shared/table.tsx'

interface Unit {
  /** Only tasks have one. */
  readonly id?: number
  readonly state: string
  readonly worker_id: string | null
  readonly trace?: string
}

export interface ConnectorStatus {
  readonly name: string
  readonly type: string
  readonly connector: Unit
  readonly tasks: readonly Unit[]
}

const MAX_TRACES = 3
const TASKS_A_PAGE = 10
const TONE_OF_STATE: Readonly<Record<string, Tone>> = {
  RUNNING: 'good',
  RESTARTING: 'info',
  PAUSED: 'warn',
  STOPPED: 'warn',
  FAILED: 'bad',
}

const COLUMNS: readonly Column<Unit>[] = [
  { title: 'Task', cell: ({ id }) => id },
  {
    title: 'State',
    cell: ({ state }) => <StateBadge state={state} />,
    sortBy: ({ state }) => state,
  },
  { title: 'Worker', cell: (task) => task.worker_id, sortBy: (task) => task.worker_id },
  { title: 'Trace', cell: ({ trace }) => <pre class="trace">{trace}</pre> },
]

export function StateBadge({ state }: { readonly state: string }): VNode {
  return <Badge tone={TONE_OF_STATE[state] ?? 'plain'}>{state.toLowerCase()}</Badge>
}

export function failuresOf({ connector, tasks }: ConnectorStatus): Unit[] {
  return [connector, ...tasks].filter(({ state, trace }) => state === 'FAILED' || trace)
}

function census(tasks: readonly Unit[]): string {
  const states = tasks.map(({ state }) => state.toLowerCase())
  return [...new Set(states.toSorted())]
    .map((state) => `${formatCount(states.filter((each) => each === state).length)} ${state}`)
    .join(', ')
}

export function Tasks({ status }: { readonly status: ConnectorStatus }): VNode {
  const { name, tasks } = status
  const [isOpen, setOpen] = useState(false)
  return (
    <div class="stack tasks">
      {tasks.length === 0 ? (
        <span class="muted">No tasks</span>
      ) : (
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary>{census(tasks)}</summary>
          {isOpen && (
            <Table
              label={`Tasks of ${name}`}
              columns={COLUMNS}
              rows={tasks}
              pageRows={TASKS_A_PAGE}
            />
          )}
        </details>
      )}
      {failuresOf(status)
        .slice(0, MAX_TRACES)
        .map(({ id, trace }) => (
          <Notice
            key={id ?? name}
            tone="bad"
            title={id === undefined ? 'The connector failed' : `Task ${id} failed`}
          >
            <pre class="trace">{trace}</pre>
          </Notice>
        ))}
    </div>
  )
}
