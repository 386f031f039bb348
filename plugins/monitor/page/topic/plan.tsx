// What migrating a topic would take, cost and risk.
import type { VNode } from 'preact'
import {
  counted,
  formatByteRate,
  formatBytes,
  formatDuration,
  formatMoney,
  formatNumber,
} from '../shared/formats.ts'
import { Notice, Stat } from '../shared/parts.tsx'
import { type Finding, type Plan, topicPath } from './answers.ts'
import { useAsked } from './asked.ts'
import { Bill } from './cost.tsx'
import { OnDemand } from './on-demand.tsx'

export function PlanCard({ name }: { readonly name: string }): VNode {
  return (
    <OnDemand
      title="Migration plan"
      hint="What a migration would take, cost and risk. Planning changes nothing."
    >
      <Planning name={name} />
    </OnDemand>
  )
}

function Planning({ name }: { readonly name: string }): VNode {
  const { answer: plan, refusal } = useAsked<Plan>(`${topicPath(name)}/plan`, {})
  if (refusal !== undefined) return <Notice tone="bad">{refusal}</Notice>
  if (plan === undefined) return <div class="empty">Watching the topic and its clients…</div>
  const { estimate, latency } = plan
  const costs = estimate?.monthly_cost
  return (
    <>
      <Findings blockers={plan.blockers} warnings={plan.warnings} />
      {estimate && (
        <dl class="stats">
          <Stat label="Size" note={counted(estimate.records, 'record')}>
            {formatBytes(estimate.size_bytes)}
          </Stat>
          <Stat label="Rate" note={`${formatNumber(estimate.records_per_second)} records/s`}>
            {formatByteRate(estimate.bytes_per_second)}
          </Stat>
          <Stat label="Time to mirror">
            {estimate.mirror.seconds === null
              ? 'for ever'
              : formatDuration(estimate.mirror.seconds * 1000)}
          </Stat>
          <Stat label="Produce latency" note="once diskless">
            {formatDuration(latency?.expected_ms)}
          </Stat>
          <Stat label="Each month adds" note="if the table keeps it">
            {formatMoney(costs?.growth.cost)}
          </Stat>
        </dl>
      )}
      {costs && (
        <div class="columns wide">
          <Bill title="A month on Kafka" bill={costs.before} />
          <Bill title="A month diskless" bill={costs.after} />
        </div>
      )}
    </>
  )
}

export function Findings({ blockers, warnings }: Pick<Plan, 'blockers' | 'warnings'>): VNode {
  return (
    <>
      {blockers.length === 0 ? (
        <Notice tone="good">Nothing blocks the migration.</Notice>
      ) : (
        <Notice tone="bad" title={counted(blockers.length, 'blocker')}>
          {listOf(blockers)}
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn" title={counted(warnings.length, 'warning')}>
          {listOf(warnings)}
        </Notice>
      )}
    </>
  )
}

function listOf(findings: readonly Finding[]): VNode {
  return (
    <ul class="lines">
      {findings.map(({ check, cause, remedy }, index) => (
        <li key={index}>
          <b>{check}:</b> {cause}. {remedy}
        </li>
      ))}
    </ul>
  )
}
