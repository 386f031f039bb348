// The consumer groups of a topic, and how far behind each is.
import type { VNode } from 'preact'
import type { GroupLag } from '../../views.ts'
import { formatCount, formatDuration, UNKNOWN } from '../shared/formats.ts'
import { Card, Loaded } from '../shared/parts.tsx'
import type { Resource } from '../shared/resource.ts'
import { type Column, Table } from '../shared/table.tsx'

const PAGE_ROWS = 10

export function formatSeconds(seconds: number | null): string {
  return formatDuration(seconds === null ? null : seconds * 1000)
}

export function furthestBehind<T extends { lag_records: number }>(all: readonly T[]): T[] {
  return all.toSorted((one, other) => other.lag_records - one.lag_records)
}

function slowestPartition({ partitions }: GroupLag): string {
  const [slowest] = furthestBehind(partitions)
  if (!slowest?.lag_records) return UNKNOWN
  return `${slowest.partition}, at offset ${slowest.committed_offset} of ${slowest.end_offset}`
}

const COLUMNS: readonly Column<GroupLag>[] = [
  {
    title: 'Group',
    cell: ({ group }) => <span class="wrapped">{group}</span>,
    sortBy: ({ group }) => group,
  },
  { title: 'Partition furthest behind', cell: slowestPartition },
  {
    title: 'Records behind',
    isNumeric: true,
    cell: ({ lag_records }) => formatCount(lag_records),
    sortBy: ({ lag_records }) => lag_records,
  },
  {
    title: 'Time behind',
    isNumeric: true,
    cell: ({ lag_seconds }) => formatSeconds(lag_seconds),
    sortBy: ({ lag_seconds }) => lag_seconds,
  },
]

export function Groups({ groups }: { readonly groups: Resource<GroupLag[]> }): VNode {
  return (
    <Card title="Consumer groups">
      <Loaded resource={groups}>
        {(rows) => (
          <Table
            label="Consumer groups"
            columns={COLUMNS}
            rows={furthestBehind(rows)}
            rowKey={({ group }) => group}
            pageRows={PAGE_ROWS}
            empty="No group has committed an offset of this topic."
          />
        )}
      </Loaded>
    </Card>
  )
}
