// A topic's latest records, or its dead letters.
import type { VNode } from 'preact'
import type { RecordView } from '../../views.ts'
import { formatTime } from '../shared/formats.ts'
import { Loaded } from '../shared/parts.tsx'
import { useResource } from '../shared/resource.ts'
import { type Column, Table } from '../shared/table.tsx'
import { monitorPath } from './answers.ts'
import { OnDemand } from './on-demand.tsx'

const ONCE = 0
/** Dead letters are searched for in the whole table. */
const PATIENCE_MS = 120_000
const PAGE_ROWS = 10

const COLUMNS: readonly Column<RecordView>[] = [
  { title: 'Time', cell: ({ timestamp_ms }) => <time>{formatTime(timestamp_ms)}</time> },
  { title: 'Partition', isNumeric: true, cell: ({ partition }) => partition },
  { title: 'Offset', isNumeric: true, cell: ({ offset }) => offset },
  { title: 'Key', cell: ({ key }) => <Content text={key} /> },
  {
    title: 'Value and headers',
    cell: ({ value, headers, error }) => (
      <>
        {error !== null && <div class="bad toned wrapped">{error}</div>}
        <Content text={value} />
        {headers.map((header, index) => (
          <pre key={index} class="muted">
            {header.key}: {header.value ?? <em>null</em>}
          </pre>
        ))}
      </>
    ),
  },
]

export function Records(props: { readonly name: string; readonly hasTable: boolean }): VNode {
  return (
    <>
      <OnDemand title="Latest records" hint="The newest records, with their keys and headers.">
        <List label="Latest records" path={monitorPath(props.name, 'records')} />
      </OnDemand>
      {props.hasTable && (
        <OnDemand
          title="Dead letters"
          hint="The newest records that did not fit the table's columns, and why."
        >
          <List label="Dead letters" path={monitorPath(props.name, 'dead-letters')} />
        </OnDemand>
      )}
    </>
  )
}

function List({ label, path }: { readonly label: string; readonly path: string }): VNode {
  return (
    <Loaded resource={useResource<RecordView[]>(path, ONCE, PATIENCE_MS)}>
      {(rows) => (
        <Table
          label={label}
          columns={COLUMNS}
          rows={rows}
          pageRows={PAGE_ROWS}
          empty="There are none."
        />
      )}
    </Loaded>
  )
}

function Content({ text }: { readonly text: string | null }): VNode {
  if (text) return <pre class="content">{text}</pre>
  return <em class="muted">{text === null ? 'null' : 'empty'}</em>
}
