// Plans a query over windows: what is kept of each row, and what is computed when they close.
import { type Fragment, joinFragments, sql } from '../fragment.ts'
import { quoteName, quoteText } from '../quoting.ts'
import { translate } from '../translate.ts'
import { aggregateCalls, groupKeys, mentionsWindow } from './aggregates.ts'
import type { From, Source } from './from.ts'
import { joined, joinScreens } from './joins.ts'
import type { Aggregation, Lookup, Screen, Window } from './plan.ts'
import { DUE, END, GROUP, keyColumn, ROW, rowColumn } from './plan.ts'
import { type Query, selectList } from './query.ts'
import { conjuncts, mentions, nameAt, type Run, textOf } from './runs.ts'
import { allOf, screensFor } from './screens.ts'
import { META_COLUMNS, ownColumns } from './sources.ts'

interface Kept {
  readonly source: Source
  readonly column: string
  /** Its name in the state, where the columns of all the sources stand side by side. */
  readonly stored: string
}

export interface Windowed {
  readonly rows: Fragment
  readonly screens: readonly Screen[]
  readonly groups: Fragment
  readonly aggregation: Aggregation
}

function keptColumns(from: From, lookups: readonly Lookup[], atClose: Run): Kept[] {
  const used = [...atClose, ...from.joins.flatMap(({ using }) => using)]
  const offered = [
    [...ownColumns(from, from.stream), ...META_COLUMNS],
    ...lookups.map((l) => l.columns),
  ]
  return [from.stream, ...from.joins].flatMap((source, index) =>
    (offered[index] ?? [])
      .filter((column) => mentions(used, column))
      .map((column) => ({ source, column, stored: `${index}.${column}` })),
  )
}

/** Splits the due rows into their sources again, so that every name means what it did. */
function dueRows({ stream, joins }: From, kept: readonly Kept[], { sizeMs }: Window): Fragment {
  const table = (source: Source, ours: readonly string[]): string => {
    const own = kept.filter((column) => column.source === source)
    const named = own.map(({ stored, column }) => `${quoteName(stored)} AS ${quoteName(column)}`)
    return `(SELECT ${[...named, ...ours].join(', ')} FROM ${DUE}) ${quoteName(source.alias)}`
  }
  const instant = (timeMs: string): string => `make_timestamptz((${timeMs}) * 1000)`
  const first = table(stream, [
    ROW,
    END,
    GROUP,
    ...joins.map((_, index) => `${ROW} AS ${rowColumn(index)}`),
    `${instant(`${END} - ${sizeMs}`)} AS window_start`,
    `${instant(END)} AS window_end`,
  ])
  const others = joins.map((join, index) => {
    const using = [rowColumn(index), ...join.using.map(({ value }) => quoteName(value))]
    return `LEFT JOIN ${table(join, [`${ROW} AS ${rowColumn(index)}`])} USING (${using.join(', ')})`
  })
  return joinFragments([first, ...others], ' ')
}

/** TRY cannot hold an aggregate, so each is computed first, and set beside its group's rows. */
function groupScreens(query: Query, due: Fragment, conditions: readonly Run[]): Screen[] {
  const computed: Fragment[] = []
  const withoutAggregates = (run: Run): Run => {
    const tokens = [...run]
    for (const { start, end } of aggregateCalls(run, query.aggregates).reverse()) {
      const call = run.slice(start, end)
      const name = `_sql_aggregate_${computed.length}`
      computed.push(sql`, ${translate(call)} AS ${name}`)
      tokens.splice(start, call.length, ...call.slice(0, 1).map((place) => nameAt(place, name)))
    }
    return tokens
  }
  const values = query.items.map(({ expression }) => expression)
  const [having = [], ...plain] = [query.having, ...values].map(withoutAggregates)
  const from = sql`${due} JOIN (SELECT ${GROUP} ${joinFragments(computed)} FROM ${due}
    WHERE ${allOf(conditions)} GROUP BY ${GROUP}) _sql_aggregates USING (${GROUP})`
  const shown = [[...conditions.flat(), ...query.having], ...values]
  return screensFor(GROUP, from, [...conditions, having], plain).map((screen, index) => ({
    ...screen,
    expression: textOf(shown[index] ?? []),
  }))
}

function numbering(keys: readonly Run[], due: Fragment): string {
  // The keys that use a window's bounds are the ones that were not tried when their rows came.
  const values = keys.map((key, index) => {
    const guard = mentionsWindow(key) ? 'TRY' : ''
    return `, ${guard}(${translate(key).text}) AS ${keyColumn(index)}`
  })
  const labels = new Map(keys.map((key, index) => [textOf(key).toLowerCase(), keyColumn(index)]))
  const fields = [...labels].map(([label, column]) => `${quoteText(label)}: ${column}`)
  const order = keys.length > 0 ? keys.map((_, index) => keyColumn(index)) : [ROW]
  return `SELECT ${ROW}, dense_rank() OVER (ORDER BY ${END}, ${order.join(', ')}) AS ${GROUP},
      ${keys.length > 0 ? `to_json({${fields.join(', ')}})` : 'NULL'}::VARCHAR AS _sql_keys
    FROM (SELECT ${ROW}, ${END} ${values.join('')} FROM ${due.text})`
}

export function planWindowed(query: Query, window: Window, lookups: readonly Lookup[]): Windowed {
  const { from, items, groupBy, having, aggregates } = query
  const keys = groupKeys(groupBy, items, from, aggregates)
  const early = conjuncts(query.where).filter((run) => !mentionsWindow(run))
  const deferred = conjuncts(query.where).filter(mentionsWindow)
  const results = [...items.map(({ expression }) => expression), having]
  const kept = keptColumns(from, lookups, [...results, ...keys, ...deferred].flat())

  // Trying these when a row arrives rejects that row, where they would later fail its whole group.
  const inputs = results.flatMap((run) => aggregateCalls(run, aggregates).flatMap((c) => c.inputs))
  const tried = [...keys, ...inputs].filter((run) => !mentionsWindow(run))
  const columns = [
    `${ROW}, ${quoteName(from.stream.alias)}._event_ms`,
    ...kept.map(
      (k) => `${quoteName(k.source.alias)}.${quoteName(k.column)} AS ${quoteName(k.stored)}`,
    ),
    ...tried.map((run, index) => sql`hash((${translate(run)})) AS _sql_tried_${index}`),
  ]
  const arriving = joined(from, lookups.length)
  const rows = sql`SELECT ${joinFragments(columns, ', ')} FROM ${arriving} WHERE ${allOf(early)}`

  const due = dueRows(from, kept, window)
  const bounds = ['window_start', 'window_end', END].map(
    (n) => `${quoteName(from.stream.alias)}.${n}`,
  )
  const grouping =
    groupBy.length === 0
      ? ''
      : sql`GROUP BY ${joinFragments([...keys.map((key) => translate(key)), ...bounds], ', ')} HAVING ${allOf([having])}`
  const groups = sql`SELECT ${selectList(items)}, 0, ${END}, NULL::BLOB, ${END} - 1
    FROM ${due} WHERE ${allOf(deferred)} ${grouping} ORDER BY ${END}`
  return {
    rows,
    screens: [...joinScreens(from, lookups.length), ...screensFor(ROW, arriving, early, tried)],
    groups,
    aggregation: {
      ...window,
      kept: kept.map(({ stored }) => stored),
      numbering: numbering(keys, due),
      groups: { select: groups.text, screens: groupScreens(query, due, deferred) },
    },
  }
}
