// The key figures at the top of a topic's page.
import type { VNode } from 'preact'
import type { CostView, GroupLag, History } from '../../views.ts'
import {
  counted,
  formatBytes,
  formatCount,
  formatDuration,
  formatMoney,
  formatRate,
} from '../shared/formats.ts'
import { Stat } from '../shared/parts.tsx'
import type { Status } from './answers.ts'
import { formatSeconds, furthestBehind } from './groups.tsx'

interface Props {
  readonly status: Status
  readonly history: History | undefined
  readonly groups: readonly GroupLag[] | undefined
  readonly cost: CostView | undefined
}

export function Figures({ status, history, groups = [], cost }: Props): VNode {
  const { phase, wal_bytes, parquet_bytes = 0, freshness_objective_ms: objectiveMs } = status
  const [slowest] = furthestBehind(groups)
  const lagSeconds = slowest?.lag_seconds ?? null
  const asClassic =
    cost && phase !== 'classic' && `${formatMoney(cost.as_classic.total)} as classic`
  return (
    <dl class="stats">
      <Stat label="Records" note={`in ${counted(status.partitions, 'partition')}`}>
        {formatRate(history?.records_per_second.at(-1))}
      </Stat>
      <Stat
        label="Consumer lag"
        note={lagSeconds !== null && `${formatSeconds(lagSeconds)} behind`}
      >
        {formatCount(slowest?.lag_records)}
      </Stat>
      {status.lag !== undefined && (
        <Stat label="Mirror lag" note="records">
          {formatCount(status.lag)}
        </Stat>
      )}
      {status.table !== null && (
        <>
          <Stat
            label="Table freshness"
            note={objectiveMs ? `objective: ${formatDuration(objectiveMs)}` : undefined}
          >
            {formatDuration(status.table_freshness_ms)}
          </Stat>
          <Stat label="Table rows" note={flawsOf(status)}>
            {formatCount(status.table_rows)}
          </Stat>
        </>
      )}
      {wal_bytes !== undefined && (
        <Stat label="In object storage" note={`${formatBytes(wal_bytes)} of it in the WAL`}>
          {formatBytes(wal_bytes + parquet_bytes)}
        </Stat>
      )}
      <Stat label="Cost a month" note={asClassic}>
        {formatMoney(cost?.running.total)}
      </Stat>
    </dl>
  )
}

function flawsOf({ dead_letters, failed_checks }: Status): string {
  return [
    dead_letters !== undefined && counted(dead_letters, 'dead letter'),
    failed_checks && `${formatCount(failed_checks)} failed a check`,
  ]
    .filter(Boolean)
    .join(', ')
}
