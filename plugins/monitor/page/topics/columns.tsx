// The columns of the list of topics.
import type { VNode } from 'preact'
import type { TopicRow } from '../../views.ts'
import {
  formatByteRate,
  formatBytes,
  formatCount,
  formatDuration,
  formatMoney,
  formatNumber,
  UNKNOWN,
} from '../shared/formats.ts'
import { Badge, PhaseBadge } from '../shared/parts.tsx'
import { topicHref } from '../shared/routes.ts'
import type { Column } from '../shared/table.tsx'

function figure(
  title: string,
  sortBy: (topic: TopicRow) => number | null,
  format: (value: number | null) => string,
): Column<TopicRow> {
  return { title, isNumeric: true, sortBy, cell: (topic) => format(sortBy(topic)) }
}

function name(topic: TopicRow): VNode {
  return (
    <div class="actions name">
      <a href={topicHref(topic.name)}>{topic.name}</a>
      {topic.alarms.map((alarm) => (
        <Badge key={alarm.name} tone="bad">
          {alarm.name}
        </Badge>
      ))}
    </div>
  )
}

function lag({ lag_records: records, lag_seconds: seconds }: TopicRow): VNode {
  return (
    <>
      {formatCount(records)}
      {records && seconds ? <span class="muted"> · {formatDuration(seconds * 1000)}</span> : null}
    </>
  )
}

function freshness({
  freshness_ms: ageMs,
  freshness_objective_ms: goalMs,
}: TopicRow): VNode | string {
  if (ageMs === null) return UNKNOWN
  return (
    <>
      <span class={goalMs !== null && ageMs > goalMs ? 'toned bad' : undefined}>
        {formatDuration(ageMs)}
      </span>
      {goalMs !== null && <span class="muted"> of {formatDuration(goalMs)}</span>}
    </>
  )
}

export const COLUMNS: readonly Column<TopicRow>[] = [
  { title: 'Topic', cell: name, sortBy: (topic) => topic.name },
  {
    title: 'Phase',
    cell: ({ phase }) => <PhaseBadge phase={phase} />,
    sortBy: ({ phase }) => phase,
  },
  figure('Partitions', (topic) => topic.partitions, formatCount),
  figure('Records/s', (topic) => topic.records_per_second, formatNumber),
  figure('Produced', (topic) => topic.bytes_per_second, formatByteRate),
  { title: 'Consumer lag', isNumeric: true, cell: lag, sortBy: (topic) => topic.lag_records },
  { title: 'Freshness', isNumeric: true, cell: freshness, sortBy: (topic) => topic.freshness_ms },
  figure('Dead letters', (topic) => topic.dead_letters, formatCount),
  figure('Stored', (topic) => topic.stored_bytes, formatBytes),
  figure('Cost a month', (topic) => topic.monthly_cost, formatMoney),
]
