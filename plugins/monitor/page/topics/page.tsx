// Every topic, classic or diskless, under the alarms.
import type { VNode } from 'preact'
import { useMemo, useRef, useState } from 'preact/hooks'
import { type Overview, PHASES } from '../../views.ts'
import { counted, formatTime } from '../shared/formats.ts'
import { Badge, Card, Loaded, Notice } from '../shared/parts.tsx'
import { useResource } from '../shared/resource.ts'
import { useSession } from '../shared/session.ts'
import { Table } from '../shared/table.tsx'
import { Alarms } from './alarms.tsx'
import { COLUMNS } from './columns.tsx'
import { groupAlarms, NO_FILTER, pick } from './summary.ts'
import { Totals } from './totals.tsx'

export function TopicsPage(): VNode {
  const overview = useResource<Overview>('/monitor/overview')
  const { data, error } = overview
  const isQuiet =
    !error && data?.problems.length === 0 && data.topics.every(({ alarms }) => alarms.length === 0)
  return (
    <div class="stack">
      <div class="heading">
        <h1>Topics</h1>
        {isQuiet && <Badge tone="good">No alarms</Badge>}
        {data && <span class="actions muted">As of {formatTime(data.taken_at_ms)}</span>}
      </div>
      <Loaded resource={overview}>{(loaded) => <Topics {...loaded} />}</Loaded>
    </div>
  )
}

function Topics({ topics, problems }: Overview): VNode {
  const [filter, setFilter] = useState(NO_FILTER)
  const search = useRef<HTMLInputElement>(null)
  const groups = useMemo(() => groupAlarms(topics), [topics])
  const picked = useMemo(() => pick(topics, filter), [topics, filter])

  function listAlarm(alarm: string): void {
    setFilter({ ...NO_FILTER, alarm })
    search.current?.focus()
  }

  return (
    <>
      <Alarms groups={groups} onList={listAlarm} />
      {problems.length > 0 && (
        <Notice tone="warn" title="Some figures are missing">
          {problems.map((problem) => (
            <p key={problem}>{problem}</p>
          ))}
        </Notice>
      )}
      {topics.length === 0 && problems.length === 0 && <FirstSteps />}
      {topics.length > 0 && <Totals topics={topics} />}
      {topics.length > 0 && (
        <div class="card">
          <div class="heading">
            <input
              ref={search}
              type="search"
              aria-label="Filter by name"
              placeholder="Filter by name"
              value={filter.text}
              onInput={({ currentTarget }) => setFilter({ ...filter, text: currentTarget.value })}
            />
            <select
              aria-label="Filter by phase"
              value={filter.phase}
              onChange={({ currentTarget }) => setFilter({ ...filter, phase: currentTarget.value })}
            >
              <option value="">All phases</option>
              {PHASES.map((phase) => (
                <option key={phase}>{phase}</option>
              ))}
            </select>
            {filter.alarm !== '' && (
              <button type="button" onClick={() => listAlarm('')}>
                Stop filtering by {filter.alarm}
              </button>
            )}
            <span class="muted" role="status">
              {counted(picked.length, 'topic')}
            </span>
          </div>
          <Table
            label="Topics"
            columns={COLUMNS}
            rows={picked}
            rowKey={({ name }) => name}
            subset={filter}
            empty="No topic matches the filter."
          />
        </div>
      )}
    </>
  )
}

function FirstSteps(): VNode {
  return (
    <Card title="No topics yet">
      <p>
        Point a Kafka client at this worker's gateway, and create a topic as you would in Kafka. It
        appears here within seconds.
      </p>
      <pre class="code">kafka-topics.sh --bootstrap-server GATEWAY --create --topic orders</pre>
      <p class="muted">
        {useSession().has_kafka
          ? 'A new topic is classic, and its page has the button that migrates it.'
          : 'This worker runs without Kafka, so every topic is diskless.'}
      </p>
    </Card>
  )
}
