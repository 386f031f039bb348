// The connectors and their tasks, as Kafka Connect's routes give them.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { call } from '../shared/api.ts'
import { ConfirmDialog } from '../shared/dialog.tsx'
import { Loaded } from '../shared/parts.tsx'
import { useResource } from '../shared/resource.ts'
import { useIsAdmin } from '../shared/session.ts'
import { type Column, Table } from '../shared/table.tsx'
import { type ConnectorStatus, failuresOf, StateBadge, Tasks } from './tasks.tsx'

const ACTIONS = {
  Pause: {
    method: 'PUT',
    path: 'pause',
    effect: 'Its tasks do no more work until you resume it, so whatever they feed falls behind.',
  },
  Resume: { method: 'PUT', path: 'resume', effect: 'Its tasks go on from where they stopped.' },
  Restart: {
    method: 'POST',
    path: 'restart?includeTasks=true',
    effect: 'The connector and all its tasks stop, and start again from their saved positions.',
  },
} as const

interface Intent {
  readonly verb: keyof typeof ACTIONS
  readonly name: string
}

const COLUMNS: readonly Column<ConnectorStatus>[] = [
  {
    title: 'Connector',
    cell: ({ name }) => <div class="name">{name}</div>,
    sortBy: ({ name }) => name,
  },
  { title: 'Type', cell: ({ type }) => type, sortBy: ({ type }) => type },
  {
    title: 'State',
    cell: ({ connector }) => <StateBadge state={connector.state} />,
    sortBy: ({ connector }) => connector.state,
  },
  { title: 'Tasks', cell: (status) => <Tasks status={status} /> },
]

function actionsColumn(ask: (intent: Intent) => void): Column<ConnectorStatus> {
  return {
    title: 'Actions',
    isNumeric: true,
    cell({ name, connector }) {
      const button = (verb: Intent['verb']): VNode => (
        <button
          type="button"
          class="small"
          aria-label={`${verb} ${name}`}
          onClick={() => ask({ verb, name })}
        >
          {verb}
        </button>
      )
      const isHalted = connector.state === 'PAUSED' || connector.state === 'STOPPED'
      return (
        <>
          {button(isHalted ? 'Resume' : 'Pause')} {button('Restart')}
        </>
      )
    },
  }
}

function failedFirst(a: ConnectorStatus, b: ConnectorStatus): number {
  return failuresOf(b).length - failuresOf(a).length || a.name.localeCompare(b.name)
}

export function ConnectorsPage(): VNode {
  const connectors = useResource<Record<string, { status: ConnectorStatus }>>(
    '/connectors?expand=status',
  )
  const [intent, setIntent] = useState<Intent>()
  const columns = useIsAdmin() ? [...COLUMNS, actionsColumn(setIntent)] : COLUMNS

  async function carryOut({ verb, name }: Intent): Promise<void> {
    const { method, path } = ACTIONS[verb]
    await call(`/connectors/${encodeURIComponent(name)}/${path}`, { method })
    connectors.refresh()
  }

  return (
    <div class="stack">
      <h1>Connectors</h1>
      <Loaded resource={connectors}>
        {(byName) => (
          <div class="card">
            <Table
              label="Connectors"
              columns={columns}
              rows={Object.values(byName)
                .map(({ status }) => status)
                .sort(failedFirst)}
              rowKey={({ name }) => name}
              empty="No connectors yet. Create one with POST /connectors, as in Kafka Connect."
            />
          </div>
        )}
      </Loaded>
      {intent !== undefined && (
        <ConfirmDialog
          title={`${intent.verb} ${intent.name}?`}
          confirmLabel={intent.verb}
          onConfirm={() => carryOut(intent)}
          onClose={() => setIntent(undefined)}
        >
          <p>{ACTIONS[intent.verb].effect}</p>
        </ConfirmDialog>
      )}
    </div>
  )
}
