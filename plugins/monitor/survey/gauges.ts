// The metrics of the whole installation, which every worker reports alike. No I/O.
import type { Sample } from '../../../runtime/metrics/service.ts'
import { redact } from '../../../runtime/secrets.ts'
import { PHASES, type TopicRow } from '../views.ts'
import type { Status } from './status.ts'
import type { Survey } from './surveyor.ts'

const MAX_MESSAGE_LENGTH = 600
const ROLES = ['gateway', 'tasks', 'compactor']
const TASK_STATES = ['UNASSIGNED', 'RUNNING', 'PAUSED', 'FAILED', 'RESTARTING', 'STOPPED']

type Samples = Sample<string>[]
type Figure = number | bigint | null | undefined

export interface Definition {
  /** One that ends in `_total` is a counter. */
  readonly name: string
  readonly help: string
  readonly labels: readonly string[]
  samples(survey: Survey): Samples
}

function metric(
  name: string,
  labels: readonly string[],
  help: string,
  samples: Definition['samples'],
): Definition {
  return { name, help, labels, samples }
}

/** No series for a figure that is not known. */
function known(labels: Record<string, string>, value: Figure): Samples {
  return value === null || value === undefined ? [] : [[labels, Number(value)]]
}

function byTopic(
  name: string,
  help: string,
  figure: (status: Status, nowMs: number) => Figure,
): Definition {
  return metric(name, ['topic'], help, ({ statuses, overview }) =>
    statuses.flatMap((status) =>
      known({ topic: status.name }, figure(status, overview.taken_at_ms)),
    ),
  )
}

function seconds(ms: number | undefined): Figure {
  return ms === undefined ? undefined : ms / 1000
}

/** Every value has a series, so that a rule can ask for one that has fallen to zero. */
function counts(label: string, values: readonly string[], found: readonly string[]): Samples {
  return values.map((value) => [{ [label]: value }, found.filter((each) => each === value).length])
}

/** The message of the first topic that has each alarm. */
function messages(topics: readonly TopicRow[]): Samples {
  const alarms = topics.flatMap((topic) => topic.alarms).reverse()
  return [...new Map(alarms.map(({ name, message }) => [name, message]))].map(([alarm, text]) => [
    { alarm, message: shorten(redact(text)) },
    1,
  ])
}

/** The remedy comes last, so the cut is in the middle. */
function shorten(text: string): string {
  const half = MAX_MESSAGE_LENGTH / 2
  return text.length <= MAX_MESSAGE_LENGTH
    ? text
    : `${text.slice(0, half - 1)}…${text.slice(-half)}`
}

export const DEFINITIONS: readonly Definition[] = [
  byTopic(
    'mirror_lag_records',
    'Offsets in Kafka that the mirror has yet to copy.',
    ({ lag }) => lag,
  ),
  byTopic(
    'table_freshness_seconds',
    'The age of the oldest record that the table lacks.',
    (status) => seconds(status.table_freshness_ms),
  ),
  byTopic('freshness_objective_seconds', 'How old that record may become.', (status) =>
    status.table === null ? undefined : seconds(status.freshness_objective_ms),
  ),
  byTopic(
    'table_snapshot_age_seconds',
    "The time since the table's last commit.",
    ({ table_committed_at: at }, nowMs) =>
      at ? seconds(Math.max(nowMs - Date.parse(at), 0)) : undefined,
  ),
  byTopic('wal_bytes', 'Bytes in WAL objects.', (status) => status.wal_bytes),
  byTopic('parquet_bytes', 'Bytes in Parquet files.', (status) => status.parquet_bytes),
  byTopic(
    'compaction_backlog_bytes',
    'Bytes that wait to be compacted.',
    (status) => status.wal_bytes,
  ),
  byTopic('compaction_backlog_seconds', 'How long the oldest of them have waited.', (status) =>
    seconds(status.compaction_backlog_ms),
  ),
  byTopic(
    'dead_letters_total',
    'Records whose value could not be decoded.',
    (status) => status.dead_letters,
  ),
  byTopic(
    'failed_checks_total',
    'Rows that failed a data check.',
    (status) => status.failed_checks,
  ),
  metric('held_bytes', ['topic', 'reason'], 'Stored bytes, by what keeps them.', ({ statuses }) =>
    statuses.flatMap(({ name: topic, held = [] }) =>
      held.flatMap(({ reason, bytes }) => known({ topic, reason }, bytes)),
    ),
  ),
  metric('topic_phase', ['topic', 'phase'], '1 for the phase that a topic is in.', ({ statuses }) =>
    statuses.map(({ name: topic, phase }) => [{ topic, phase }, 1]),
  ),
  metric('topics', ['phase'], 'Topics in each phase.', ({ statuses }) =>
    counts(
      'phase',
      PHASES,
      statuses.map(({ phase }) => phase),
    ),
  ),
  metric('alarm', ['topic', 'alarm'], '1 for each alarm that is raised.', ({ statuses }) =>
    statuses.flatMap(({ name: topic, alarms }) =>
      alarms.flatMap(({ name: alarm }) => known({ topic, alarm }, 1)),
    ),
  ),
  metric(
    'alarm_info',
    ['alarm', 'message'],
    'The cause and remedy of each raised alarm, for one of its topics.',
    ({ overview }) => messages(overview.topics),
  ),
  metric(
    'monthly_cost',
    ['topic', 'as'],
    "A month's cost as the topic runs, and as classic plus a table.",
    ({ overview }) =>
      overview.topics.flatMap((row) => [
        ...known({ topic: row.name, as: 'running' }, row.monthly_cost),
        ...known({ topic: row.name, as: 'classic' }, row.monthly_cost_as_classic),
      ]),
  ),
  metric('workers', ['role'], 'Live workers that have each role.', ({ members }) =>
    // This worker is one, so an empty list is an answer that never came.
    members.length === 0
      ? []
      : counts(
          'role',
          ROLES,
          members.flatMap(({ roles }) => roles),
        ),
  ),
  metric('connector_tasks', ['state'], "Connectors' tasks in each state.", ({ connectors }) =>
    counts(
      'state',
      TASK_STATES,
      connectors.flatMap(({ tasks }) => tasks.map(({ state }) => state)),
    ),
  ),
  metric(
    'sql_query_lag_records',
    ['query'],
    'Offsets that a continuous query has yet to process.',
    ({ queries }) => queries.flatMap(({ name: query, lag }) => known({ query }, lag)),
  ),
  metric(
    'sql_rejected_rows_total',
    ['query', 'reason'],
    'Rows that a continuous query left out.',
    ({ queries }) =>
      queries.flatMap(
        ({ name: query, ...rows }): Samples => [
          [{ query, reason: 'late' }, rows.rows_late],
          [{ query, reason: 'unparseable' }, rows.rows_unparseable],
          [{ query, reason: 'failed' }, rows.rows_failed],
        ],
      ),
  ),
  metric(
    'monitor_problems',
    [],
    'Things that the monitor could not find out. /monitor/overview names them.',
    ({ overview }) => [[{}, overview.problems.length]],
  ),
]
