// One topic's page: how it is doing, what it holds and costs, and the way to move it.
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { CostView, GroupLag, History } from '../../views.ts'
import { formatTime } from '../shared/formats.ts'
import { Loaded, Notice, PhaseBadge } from '../shared/parts.tsx'
import { type Resource, useResource } from '../shared/resource.ts'
import { useIsAdmin, useSession } from '../shared/session.ts'
import { Actions } from './actions.tsx'
import { monitorPath, type Status, topicPath } from './answers.ts'
import { Cost } from './cost.tsx'
import { Figures } from './figures.tsx'
import { Following } from './following.tsx'
import { Groups } from './groups.tsx'
import { Charts } from './history.tsx'
import { Offsets } from './offsets.tsx'
import { PlanCard } from './plan.tsx'
import { Records } from './records.tsx'
import { type Action, pendingAction } from './steps.ts'
import { TableCards } from './table.tsx'
import './topic.css'

const COST_POLL_MS = 10_000

/** The key keeps a dialog that was opened for one topic from acting on the next. */
export function TopicPage({ name }: { readonly name: string }): VNode {
  return <Topic key={name} name={name} />
}

function Topic({ name }: { readonly name: string }): VNode {
  const resource = useResource<Status>(topicPath(name))
  const status = resource.error?.status === 404 ? undefined : resource.data
  const [followed, setFollowed] = useState<{ action: Action; round: number }>()

  function follow(action: Action): void {
    setFollowed((before) => ({ action, round: (before?.round ?? 0) + 1 }))
    resource.refresh()
  }
  const pending = status && pendingAction(status)
  const isStopped = status?.alarms.some((alarm) => alarm.name === 'mirror-stopped')
  useEffect(() => pending && follow(pending), [pending, status?.migration?.error, isStopped])

  return (
    <div class="stack">
      <div>
        <div class="heading">
          <h1>{name}</h1>
          {status && <PhaseBadge phase={status.phase} />}
          {status && <Actions status={status} onStarted={follow} />}
        </div>
        {status && <p class="muted wrapped topic-summary">{summaryOf(status)}</p>}
      </div>
      {status?.alarms.map((alarm) => (
        <Notice key={alarm.name} tone="bad" title={alarm.name}>
          {alarm.message}
        </Notice>
      ))}
      {status && followed && (
        <Following
          key={followed.round}
          name={name}
          action={followed.action}
          onEnded={resource.refresh}
        />
      )}
      <Loaded resource={{ ...resource, data: status }}>
        {(data) => <Details status={data} />}
      </Loaded>
    </div>
  )
}

function Details({ status }: { readonly status: Status }): VNode {
  const { name, phase, table } = status
  const history = useResource<History>(monitorPath(name, 'history'))
  const groups = useResource<GroupLag[]>(monitorPath(name, 'groups'))
  const cost = useResource<CostView>(monitorPath(name, 'cost'), COST_POLL_MS)
  const isAdmin = useIsAdmin()
  const canPlan = useSession().has_kafka && (phase === 'classic' || phase === 'mirroring')
  return (
    <>
      <Figures
        status={status}
        history={current(history)}
        groups={current(groups)}
        cost={current(cost)}
      />
      <Loaded resource={history}>{(data) => <Charts history={data} status={status} />}</Loaded>
      <Offsets name={name} />
      <Groups groups={groups} />
      {canPlan && <PlanCard name={name} />}
      <Cost cost={cost} />
      {table !== null && <TableCards name={name} />}
      {isAdmin && <Records name={name} hasTable={table !== null} />}
    </>
  )
}

/** A key figure has no room to say that it is old, so it becomes a dash. */
function current<T>({ data, error }: Resource<T>): T | undefined {
  return error === undefined ? data : undefined
}

function summaryOf({ phase, table, rollback_until, way_back }: Status): string {
  return [
    (phase === 'classic' || phase === 'mirroring') && 'Kafka serves it.',
    phase === 'diskless' && 'Object storage holds it.',
    table !== null && `Its table is ${table}.`,
    rollback_until !== null &&
      `It can be rolled back until ${formatTime(Date.parse(rollback_until))}.`,
    way_back?.reason && `It cannot be rolled back. ${way_back.reason}`,
  ]
    .filter(Boolean)
    .join(' ')
}
