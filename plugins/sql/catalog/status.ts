// How continuous queries are doing, from their connectors and their committed progress.
import type { ConnectorStatus, UnitStatus } from '../../../runtime/services.ts'
import { deadline } from '../../../runtime/waiting.ts'
import type { Query } from '../../../schemas/sql/relation.ts'
import type { Needs } from '../needs.ts'
import { progressOf } from '../runner/checkpoints.ts'
import type { QueryDetails, QueryStatus } from '../service.ts'
import { connectorOf } from './connector-names.ts'
import { lagOf } from './lag.ts'
import type { Entries, Entry } from './relations.ts'

const UNSETTLED = { creating: 'CREATING', dropping: 'DROPPING' } as const
/** While Kafka is down, the rest of the status is still worth showing. */
const LAG_PATIENCE_MS = 10_000

export const STATUS_COLUMNS: Readonly<Record<keyof QueryStatus, string>> = {
  name: 'VARCHAR',
  state: 'VARCHAR',
  lag: 'BIGINT',
  watermark: 'TIMESTAMP_LTZ',
  rows_read: 'BIGINT',
  rows_written: 'BIGINT',
  rows_late: 'BIGINT',
  rows_unparseable: 'BIGINT',
  rows_failed: 'BIGINT',
  error: 'VARCHAR',
}

/** The task speaks for the query, unless there is none or its planner has failed. */
export function unitOf(status: ConnectorStatus | undefined): UnitStatus | undefined {
  if (status === undefined) return undefined
  const { connector, tasks } = status
  if (connector.state === 'FAILED') return connector
  return tasks[0] ?? (connector.state === 'RUNNING' ? undefined : connector)
}

/** A trace without its frames. */
export function errorOf(unit: UnitStatus | undefined): string | null {
  return unit?.trace?.replace(/^\w*Error: /, '').split(/\n\s+at /)[0] ?? null
}

/** Every query, or only the one of this name. */
export async function listQueries(
  needs: Needs,
  signal: AbortSignal,
  only?: string,
): Promise<QueryDetails[]> {
  const entries = await needs.relations.entries()
  const patience = deadline(LAG_PATIENCE_MS, signal)
  const all: QueryDetails[] = []
  for (const entry of entries.values()) {
    const { name, query } = entry.relation
    if (query === undefined || name !== (only ?? name)) continue
    all.push(await detailsOf(needs, entry, query, entries, patience))
  }
  return all
}

async function detailsOf(
  needs: Needs,
  { relation, stage }: Entry,
  query: Query,
  entries: Entries,
  signal: AbortSignal,
): Promise<QueryDetails> {
  const connector = connectorOf(relation.name)
  const unit = unitOf(await needs.connectors.status(connector))
  const progress = await progressOf(needs, relation)
  const topics = new Set(query.inputs.flatMap((name) => entries.get(name)?.relation.topic ?? []))
  return {
    name: relation.name,
    state: stage === 'ready' ? (unit?.state ?? 'UNASSIGNED') : UNSETTLED[stage],
    lag: await lagOf(needs, [...topics], new Map(Object.entries(progress?.offsets ?? {})), signal),
    watermark: progress?.watermark ?? null,
    rows_read: progress?.rows_read ?? 0,
    rows_written: progress?.rows_written ?? 0,
    rows_late: progress?.rows_late ?? 0,
    rows_unparseable: progress?.rows_unparseable ?? 0,
    rows_failed: progress?.rows_failed ?? 0,
    error: errorOf(unit),
    connector,
    worker: unit?.worker_id || null,
    inputs: query.inputs,
    topic: relation.topic,
    table: query.table,
    committed_at: progress?.committed_at ?? null,
    state_bytes: progress?.state_bytes ?? 0,
    statement: relation.text,
  }
}
