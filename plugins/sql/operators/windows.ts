// Keeps the rows of open windows, and aggregates each window once, when it closes.

import type { Aggregation, Plan, Window } from '../../../schemas/sql/plan/plan.ts'
import { DUE, END, GROUP, ROW } from '../../../schemas/sql/plan/plan.ts'
import { emptyTables } from '../../../schemas/sql/plan/sources.ts'
import { quoteName, quoteText } from '../../../schemas/sql/quoting.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import { type Batch, countRows, INTO_REJECTS } from './batch.ts'
import type { PipelineState, Segment } from './contract.ts'
import { attempt, insertIsolating } from './isolate.ts'
import { SegmentedTable } from './segments.ts'

/** The most rows that one step aggregates, unless a single window has more. */
const PIECE_ROWS = 200_000
/** The years 1 to 9999. */
const EARLIEST_MS = -62_135_596_800_000
const LATEST_MS = 253_402_300_799_999

const FRESH = '_sql_fresh'

/** The end of the last window that ends at or before a time. */
function lastEndBy(timeMs: number, { sizeMs, advanceMs }: Window): number {
  return Math.floor((timeMs - sizeMs) / advanceMs) * advanceMs + sizeMs
}

/** `%` keeps the sign of a time before 1970, so it is applied twice. */
const roundDown = (value: string, step: number): string =>
  `(${value} - (${value} % ${step} + ${step}) % ${step})`

export class Windows {
  readonly #sandbox: Sandbox
  readonly #plan: Plan
  readonly #aggregation: Aggregation
  readonly #store: SegmentedTable
  #closedMs: number | null = null

  constructor(sandbox: Sandbox, plan: Plan, aggregation: Aggregation) {
    this.#sandbox = sandbox
    this.#plan = plan
    this.#aggregation = aggregation
    this.#store = new SegmentedTable(sandbox, 'windows', '_sql_last_end')
  }

  get closedMs(): number | null {
    return this.#closedMs
  }

  async create(): Promise<void> {
    const shape = `(${emptyTables(this.#plan)} ${this.#plan.rows.select})`
    await this.#store.create(this.#withWindows(shape))
  }

  async restore({ closedMs, segments }: PipelineState): Promise<void> {
    this.#closedMs = closedMs
    await this.#store.restore(segments)
  }

  save(): Promise<readonly Segment[]> {
    return this.#store.save(this.#closedMs)
  }

  async add(batch: Batch): Promise<void> {
    const { rows, lookups } = this.#plan
    const { sizeMs, advanceMs } = this.#aggregation
    await this.#sandbox.run(`CREATE OR REPLACE TABLE ${FRESH} AS ${rows.select} LIMIT 0`)
    await insertIsolating(this.#sandbox, FRESH, rows, batch.units(lookups.length))
    const isTimely = `_event_ms BETWEEN ${EARLIEST_MS} AND ${LATEST_MS}`
    const rejectWhere = async (reason: 'late' | 'failed', message: string, condition: string) => {
      const found = `${FRESH} WHERE ${condition}`
      if ((await countRows(this.#sandbox, found)) === 0) return
      await batch.reject(reason, message, `SELECT ${ROW} FROM ${found}`)
    }
    const outOfRange = 'Its event time is not within the years 1 to 9999.'
    await rejectWhere('failed', outOfRange, `(${isTimely}) IS NOT TRUE`)
    let openSinceMs = EARLIEST_MS
    if (this.#closedMs !== null) {
      const closed = `Windows had closed up to ${new Date(this.#closedMs).toISOString()}`
      const message =
        sizeMs === advanceMs
          ? `${closed}, which includes this row's.`
          : `${closed}. This row still counts in those of its windows that end later.`
      await rejectWhere('late', message, `${isTimely} AND _event_ms < ${this.#closedMs}`)
      openSinceMs = Math.max(openSinceMs, this.#closedMs + advanceMs - sizeMs)
    }
    const open = `(FROM ${FRESH} WHERE _event_ms BETWEEN ${openSinceMs} AND ${LATEST_MS})`
    await this.#store.append(this.#withWindows(open))
  }

  /** Says whether more windows are due. */
  async close(watermarkMs: number): Promise<boolean> {
    const { sizeMs, advanceMs } = this.#aggregation
    const boundedMs = Math.min(Math.max(watermarkMs, EARLIEST_MS), LATEST_MS + sizeMs)
    const dueMs = lastEndBy(boundedMs, this.#aggregation)
    const nextMs = this.#closedMs === null ? EARLIEST_MS : this.#closedMs + advanceMs
    if (dueMs < nextMs) return false
    const { table } = this.#store
    const firstOpen = `greatest(_sql_first_end, ${nextMs})`
    const dueBy = (endMs: number): string =>
      `FROM ${table} WHERE _sql_last_end >= ${nextMs} AND _sql_first_end <= ${endMs}`
    // The piece stops before the window that would make it too large, unless that is its first.
    const [piece] = await this.#sandbox.rows<{ stop: bigint }>(`
      SELECT greatest(min(ends), min(ends) FILTER (total > ${PIECE_ROWS}) - ${advanceMs}) AS stop
      FROM (SELECT ends, sum(count(*)) OVER (ORDER BY ends) * ${Math.ceil(sizeMs / advanceMs)} AS total
        FROM (SELECT ${firstOpen} AS ends ${dueBy(dueMs)}) GROUP BY ends)
      HAVING max(total) > ${PIECE_ROWS}`)
    const untilMs = Number(piece?.stop ?? dueMs)
    await this.#sandbox.run(`CREATE OR REPLACE TABLE ${DUE} AS
      SELECT *, row_number() OVER () AS ${ROW}, 0::BIGINT AS ${GROUP} FROM (
        SELECT *, unnest(generate_series(${firstOpen}, least(_sql_last_end, ${untilMs}), ${advanceMs})) AS ${END}
        ${dueBy(untilMs)})`)
    await this.#aggregate()
    this.#closedMs = untilMs
    const open = `${table} WHERE _sql_last_end > ${untilMs}`
    if ((await countRows(this.#sandbox, open)) * 2 < (await countRows(this.#sandbox, table))) {
      await this.#store.replace(`FROM ${open}`)
    }
    return untilMs < dueMs
  }

  async #aggregate(): Promise<void> {
    const sandbox = this.#sandbox
    const { groups, numbering } = this.#aggregation
    if ((await attempt(sandbox, `INSERT INTO output ${groups.select}`)) !== undefined) {
      await sandbox.run(`CREATE OR REPLACE TABLE ${DUE} AS
        FROM (SELECT * EXCLUDE (${GROUP}) FROM ${DUE}) JOIN (${numbering}) USING (${ROW})`)
      await insertIsolating(sandbox, 'output', groups, {
        count: await countRows(sandbox, `(SELECT DISTINCT ${GROUP} FROM ${DUE})`),
        tables: [[DUE, GROUP]],
        reject: (numbers, message) => {
          const rows = `FROM ${DUE} WHERE ${GROUP} IN (${numbers})`
          return sandbox.run(`${INTO_REJECTS}
            SELECT 'failed', ${quoteText(`A window's group was not written. ${message}`)},
              ${quoteText(this.#plan.stream.topic)}, NULL, NULL, min(${END}) - 1, NULL, NULL,
              min(_sql_keys) ${rows} GROUP BY ${GROUP};
            DELETE ${rows}`)
        },
      })
    }
    await sandbox.run(`DROP TABLE ${DUE}`)
  }

  /** A row is kept once, with the ends of the first and the last window that it belongs to. */
  #withWindows(rows: string): string {
    const { sizeMs, advanceMs, kept } = this.#aggregation
    const columns = [
      ...kept.map(quoteName),
      `${roundDown(`(_event_ms - ${sizeMs})`, advanceMs)} + ${advanceMs + sizeMs} AS _sql_first_end`,
      `${roundDown('_event_ms', advanceMs)} + ${sizeMs} AS _sql_last_end`,
    ]
    return `SELECT ${columns.join(', ')} FROM ${rows}`
  }
}
