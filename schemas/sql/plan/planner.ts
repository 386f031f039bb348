// Turns a continuous query into its plan, and into the statements with which DuckDB can check it.
import { type Fragment, sql } from '../fragment.ts'
import { mistakeAt } from '../mistake.ts'
import { quoteName } from '../quoting.ts'
import { aggregateCalls } from './aggregates.ts'
import { joined, joinScreens, neededColumns, planKeys } from './joins.ts'
import { DUE, END, GROUP, type Plan, ROW } from './plan.ts'
import { type Query, selectList } from './query.ts'
import { allOf, screensFor } from './screens.ts'
import { emptyTables, OUTPUT_META } from './sources.ts'
import { planWindowed } from './windowed.ts'

export interface Planned {
  readonly plan: Plan
  /** These need no tables, and bind if the plan's stages will. */
  readonly checks: readonly Fragment[]
  /** Likewise, and has the columns of `output`. */
  readonly result: Fragment
}

function checkGrouping({ items, from, groupBy, having, aggregates }: Query): void {
  if (from.window && groupBy.length > 0) return
  const calls = items.flatMap(({ expression }) =>
    aggregateCalls(expression, aggregates).map(({ start }) => expression[start]),
  )
  const place = calls[0] ?? groupBy[0]?.[0] ?? having[0]
  if (!place) return
  const grouping = 'GROUP BY window_start, window_end'
  if (from.window) throw mistakeAt(place, 'This needs a GROUP BY.', `Add ${grouping}.`)
  const hint = `Write FROM TUMBLE(${from.stream.place.text}, SIZE 1 MINUTE) … ${grouping}.`
  throw mistakeAt(place, 'A stream never ends, so it can only be aggregated in windows.', hint)
}

export function planQuery(query: Query): Planned {
  checkGrouping(query)
  const { from, items, where, groupBy, having } = query
  const values = items.map(({ expression }) => expression)
  const conditions = from.joins.flatMap(({ on, using }) => [on, using])
  const everything = [...values, ...conditions, where, ...groupBy, having].flat()
  const checks: Fragment[] = []
  const lookups = from.joins.map((join) => {
    const { select, screens } = planKeys(from, join)
    checks.push(select)
    const columns = neededColumns(from, join, everything)
    const keys = { select: select.text, screens }
    return { changelog: join.relation, isLeft: join.isLeft, columns, keys }
  })
  const inputs = { stream: from.stream.relation, lookups }
  const tables = emptyTables(inputs)
  const standalone = (select: Fragment): Fragment => sql`${tables} ${select}`

  if (from.window) {
    const { rows, screens, groups, aggregation } = planWindowed(query, from.window, lookups)
    const due = sql`SELECT *, 0::BIGINT AS ${END}, 0::BIGINT AS ${GROUP} FROM (${rows})`
    return {
      plan: { ...inputs, rows: { select: rows.text, screens }, aggregation },
      checks: [...checks, rows].map(standalone),
      result: standalone(sql`, ${DUE} AS (${due}) ${groups}`),
    }
  }
  const source = joined(from, lookups.length)
  const meta = OUTPUT_META.map((name) => `${quoteName(from.stream.alias)}.${name}`).join(', ')
  const rows = sql`SELECT ${selectList(items)}, ${meta} FROM ${source} WHERE ${allOf([where])}`
  const screens = [
    ...joinScreens(from, lookups.length),
    ...screensFor(ROW, source, [where], values),
  ]
  return {
    plan: { ...inputs, rows: { select: rows.text, screens }, aggregation: undefined },
    checks: checks.map(standalone),
    result: standalone(rows),
  }
}
