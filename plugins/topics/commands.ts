// The `status` command.
import type { Command } from 'commander'
import {
  printJson,
  type RemoteOptions,
  remoteCommand,
  workerClient,
} from '../../runtime/cli/remote.ts'
import { formatBytes, table } from '../../runtime/cli/terminal.ts'
import type { TopicStatus } from './service.ts'

/** With the fields that other plugins report, which a classic topic lacks. */
interface Status extends TopicStatus {
  readonly lag?: number | bigint
  readonly wal_bytes?: number
  readonly parquet_bytes?: number
  readonly table_rows?: number | bigint
  readonly table_freshness_ms?: number
  readonly freshness_objective_ms?: number
  readonly dead_letters?: number
  readonly failed_checks?: number
  readonly run?: { readonly state: string; readonly error: string | null }
  readonly way_back?: { readonly reason: string | null }
  readonly held?: readonly { readonly reason: string; readonly bytes: number }[]
}

const REASONS: Readonly<Record<string, string>> = {
  in_log: 'in the log',
  only_in_table: 'only in the table',
  for_compaction: 'waiting for compaction',
  for_catalog: 'waiting for the catalog',
  for_snapshots: 'for snapshots',
  for_grace_period: 'for the grace period',
  undeletable: 'that the store refuses to delete',
}

const HEADINGS = [
  'TOPIC',
  'PHASE',
  'PARTITIONS',
  'LAG',
  'WAL',
  'PARQUET',
  'TABLE',
  'ROWS',
  'BEHIND',
  'OBJECTIVE',
]

function rowOf(topic: Status): unknown[] {
  const bytes = (count?: number): string | undefined =>
    count === undefined ? count : formatBytes(count)
  const behindMs = topic.table_freshness_ms
  const objectiveMs = topic.table === null ? undefined : topic.freshness_objective_ms
  return [
    topic.name,
    ['queued', 'waiting'].includes(topic.run?.state ?? '')
      ? `${topic.phase} (${topic.run?.state})`
      : topic.phase,
    topic.partitions,
    topic.lag,
    bytes(topic.wal_bytes),
    bytes(topic.parquet_bytes),
    topic.table,
    topic.table_rows,
    behindMs === undefined ? undefined : `${Math.round(behindMs / 1000)} s`,
    objectiveMs === undefined ? undefined : `${objectiveMs / 1000} s`,
  ].map((cell) => cell ?? '-')
}

function describeHeld({ name, held = [] }: Status): string[] {
  const parts = held.map(
    ({ reason, bytes }) => `${formatBytes(bytes)} ${REASONS[reason] ?? reason}`,
  )
  return parts.length === 0 ? [] : [`${name} holds ${parts.join(', ')}`]
}

function describeFaults({ name, dead_letters = 0, failed_checks = 0 }: Status): string[] {
  const counted = (count: number, noun: string, rest = ''): string[] =>
    count === 0 ? [] : [`${count} ${noun}${count === 1 ? '' : 's'}${rest}`]
  const parts = [
    ...counted(dead_letters, 'dead letter'),
    ...counted(failed_checks, 'row', ' that failed a check'),
  ]
  return parts.length === 0 ? [] : [`${name} has had ${parts.join(' and ')}`]
}

function describeFailure({ name, run }: Status): string[] {
  return run?.error ? [`${name} failed in its run. ${run.error}`] : []
}

function describeWayBack({ name, rollback_until, way_back }: Status): string[] {
  if (way_back?.reason) return [`${name} cannot be rolled back. ${way_back.reason}`]
  if (rollback_until === null) return []
  return [`${name} can be rolled back until ${rollback_until}, and retention waits until then`]
}

function describe(topics: readonly Status[]): string {
  if (topics.length === 0) return 'There are no topics.'
  const alarms = topics.flatMap((topic) =>
    topic.alarms.map(({ name, message }) => `\nALARM ${topic.name} (${name}): ${message}`),
  )
  const held = [
    ...topics.flatMap(describeHeld),
    ...topics.flatMap(describeFaults),
    ...topics.flatMap(describeWayBack),
    ...topics.flatMap(describeFailure),
  ]
  const gap = held.length > 0 ? [''] : []
  return [table([HEADINGS, ...topics.map(rowOf)]), ...gap, ...held, ...alarms].join('\n')
}

export default function addCommands(program: Command): void {
  remoteCommand(program, 'status')
    .description('show phase, mirror lag, bytes stored and why, table freshness and alarms')
    .argument('[topic]')
    .action(async (name: string | undefined, options: RemoteOptions) => {
      const path = name === undefined ? '/topics' : `/topics/${encodeURIComponent(name.trim())}`
      const answer = await workerClient(options).request<Status | Status[]>('GET', path)
      if (options.json) printJson(answer)
      else process.stdout.write(`${describe([answer].flat())}\n`)
    })
}
