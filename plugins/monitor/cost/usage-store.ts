// What all workers have counted for each topic: in total, and by quarter of a day for the last day.
import { type CreateTableBuilder, sql } from 'kysely'
import type { Database, Migration } from '../../../runtime/services.ts'
import { bulkRows } from '../../../runtime/sql/portable.ts'

/** No topic has this name. It stands for the WAL and the journal, which topics share. */
export const SHARED = ''
const COUNTS = ['produced_bytes', 'fetched_bytes', 'logged_bytes', 'puts', 'gets'] as const
export type Counts = Record<(typeof COUNTS)[number], number>

export interface Usage {
  readonly total: Counts
  readonly recent: Counts
  /** When the counting of `recent` began. */
  readonly sinceMs: number
}

const PERIOD_MS = 6 * 3_600_000
const KEPT_PERIODS = 4
/** The period whose row holds the total. It goes when the topic's last other row does. */
const TOTAL = -1

export const MIGRATIONS: readonly Migration[] = [
  async (transaction) => {
    let table: CreateTableBuilder<string, string> = transaction.schema
      .createTable('monitor_usage')
      .addColumn('topic', 'text')
    for (const name of ['period', 'since_ms', ...COUNTS]) {
      table = table.addColumn(name, 'bigint', (column) => column.notNull())
    }
    await table.addPrimaryKeyConstraint('monitor_usage_key', ['topic', 'period']).execute()
  },
]

export function countsOf(count: (name: keyof Counts) => number): Counts {
  return Object.fromEntries(COUNTS.map((name) => [name, count(name)])) as Counts
}

export async function addUsage(
  database: Database,
  counted: ReadonlyMap<string, Counts>,
  sinceMs: number,
): Promise<void> {
  // In one order on every worker, so that two of them cannot deadlock.
  const rows = [...counted]
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([topic, counts]) =>
      [TOTAL, periodOf(sinceMs)].map((period) => ({ topic, period, since_ms: sinceMs, ...counts })),
    )
  const columns = {
    topic: 'text',
    period: 'bigint',
    since_ms: 'bigint',
    ...(Object.fromEntries(COUNTS.map((name) => [name, 'bigint'])) as Record<
      keyof Counts,
      'bigint'
    >),
  } as const
  const additions = COUNTS.map((name) => `${name} = monitor_usage.${name} + excluded.${name}`)
  await sql`
    insert into monitor_usage (${sql.raw(Object.keys(columns).join())})
    select * from ${bulkRows(database.dialect, 'given', columns, rows)} where true
    on conflict (topic, period) do update set ${sql.raw(additions.join())}`.execute(database.sql)
}

export async function forgetOldUsage(database: Database, nowMs: number): Promise<void> {
  await sql`
    delete from monitor_usage
    where period < ${periodOf(nowMs) - KEPT_PERIODS} and (period <> ${TOTAL} or topic not in (
      select topic from monitor_usage where period <> ${TOTAL}))`.execute(database.sql)
}

export async function readUsage(database: Database): Promise<Map<string, Usage>> {
  type Row = { topic: string; is_total: bigint; since_ms: bigint } & Record<keyof Counts, bigint>
  const sums = COUNTS.map((name) => `cast(sum(${name}) as bigint) as ${name}`)
  const { rows } = await sql<Row>`
    select topic, case when period < 0 then 1 else 0 end as is_total, min(since_ms) as since_ms,
      ${sql.raw(sums.join())}
    from monitor_usage group by 1, 2`.execute(database.sql)
  const totals = new Map(rows.filter((row) => row.is_total).map((row) => [row.topic, row]))
  const usage = new Map<string, Usage>()
  for (const row of rows.filter(({ is_total }) => !is_total)) {
    const total = totals.get(row.topic) ?? row
    usage.set(row.topic, {
      total: countsOf((name) => Number(total[name])),
      recent: countsOf((name) => Number(row[name])),
      sinceMs: Number(row.since_ms),
    })
  }
  return usage
}

function periodOf(timeMs: number): number {
  return Math.floor(timeMs / PERIOD_MS)
}
