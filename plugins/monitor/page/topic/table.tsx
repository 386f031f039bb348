// The schema and the newest snapshots of a topic's table.
import type { VNode } from 'preact'
import type { TableView } from '../../views.ts'
import { formatCount, formatTime } from '../shared/formats.ts'
import { Card, Loaded } from '../shared/parts.tsx'
import { useResource } from '../shared/resource.ts'
import { type Column, Table } from '../shared/table.tsx'
import { monitorPath } from './answers.ts'

/** Each look asks the catalog. */
const POLL_MS = 15_000
const PAGE_ROWS = 12

const FIELDS: readonly Column<TableView['columns'][number]>[] = [
  {
    title: 'Column',
    cell: ({ name, doc }) => (
      <div class="wrapped">
        <code>{name}</code>
        {doc !== null && <div class="muted">{doc}</div>}
      </div>
    ),
  },
  { title: 'Type', cell: ({ type }) => <code>{type}</code> },
  { title: 'Required', cell: ({ required }) => (required ? 'yes' : 'no') },
]

const SNAPSHOTS: readonly Column<TableView['snapshots'][number]>[] = [
  { title: 'Committed', cell: ({ committed_at_ms }) => <time>{formatTime(committed_at_ms)}</time> },
  { title: 'Id', cell: ({ id }) => <code>{id}</code> },
  { title: 'Operation', cell: ({ operation }) => operation },
  { title: 'Added', isNumeric: true, cell: ({ added_rows }) => formatCount(added_rows) },
  { title: 'Rows', isNumeric: true, cell: ({ total_rows }) => formatCount(total_rows) },
]

export function TableCards({ name }: { readonly name: string }): VNode {
  const table = useResource<TableView>(monitorPath(name, 'table'), POLL_MS)
  const shared = { pageRows: PAGE_ROWS, empty: 'Nothing has been committed to the table yet.' }
  return (
    <div class="columns wide">
      <Card title="Schema">
        <Loaded resource={table}>
          {({ columns }) => <Table label="Schema" columns={FIELDS} rows={columns} {...shared} />}
        </Loaded>
      </Card>
      <Card title="Snapshots">
        <Loaded resource={table}>
          {({ snapshots }) => (
            <Table label="Snapshots" columns={SNAPSHOTS} rows={snapshots} {...shared} />
          )}
        </Loaded>
      </Card>
    </div>
  )
}
