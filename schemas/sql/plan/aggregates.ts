// Finds a query's aggregates and what it groups by.
import { mistakeAt } from '../mistake.ts'
import { isSymbol, isWord } from '../tokens.ts'
import type { From } from './from.ts'
import type { Item } from './items.ts'
import { afterBrackets, isNamed, mentions, type Run, splitAt, topLevel, unwrap } from './runs.ts'
import { WINDOW_COLUMNS } from './sources.ts'

export interface Call {
  readonly start: number
  /** After its FILTER or WITHIN GROUP, if it has one. */
  readonly end: number
  /** What it evaluates on each row. */
  readonly inputs: readonly Run[]
}

/** @param aggregates The names of DuckDB's aggregate functions. */
export function aggregateCalls(run: Run, aggregates: ReadonlySet<string>): Call[] {
  const calls: Call[] = []
  for (const [start, token] of run.entries()) {
    const isCall = aggregates.has(token.value) && isSymbol(run[start + 1], '(')
    if (!isCall || start < (calls.at(-1)?.end ?? 0)) continue
    let end = afterBrackets(run, start + 1)
    const inside = run.slice(start + (isWord(run[start + 2], 'distinct', 'all') ? 3 : 2), end - 1)
    const order = topLevel(inside).find((at) => isWord(inside[at], 'order', 'ignore', 'respect'))
    const inputs = splitAt(inside.slice(0, order), ',')
      .map(withoutName)
      .filter((input) => input.length > 0 && !isSymbol(input[0], '*'))
    if (isWord(run[end], 'within')) end = afterBrackets(run, end + 2)
    if (isWord(run[end], 'filter')) {
      const condition = end + (isWord(run[end + 2], 'where') ? 3 : 2)
      end = afterBrackets(run, end + 1)
      inputs.push(run.slice(condition, end - 1))
    }
    calls.push({ start, end, inputs })
  }
  return calls
}

/** The value of `name := value` or `name => value`. */
function withoutName(argument: Run): Run {
  const follows = (first: string, second: string): boolean =>
    isSymbol(argument[1], first) && isSymbol(argument[2], second)
  return follows(':', '=') || follows('=', '>') ? argument.slice(3) : argument
}

export function mentionsWindow(run: Run): boolean {
  return WINDOW_COLUMNS.some((name) => mentions(run, name))
}

/** The expressions behind a GROUP BY's numbers, aliases and ALL. */
export function groupKeys(
  groupBy: readonly Run[],
  items: readonly Item[],
  { stream, joins }: From,
  aggregates: ReadonlySet<string>,
): Run[] {
  const inputs = [stream, ...joins].flatMap(({ relation }) => relation.columns.map((c) => c.name))
  // A constant needs no grouping, and a number would be taken for a position.
  const keysOf = ({ expression }: Item): Run[] =>
    expression.every(({ kind }) => kind !== 'word' && kind !== 'name') ? [] : [expression]
  const keys = groupBy.flatMap((written) => {
    const key = unwrap(written)
    const [first] = key
    if (isWord(first, 'rollup', 'cube', 'grouping') && key.length > 1) {
      const message = 'A continuous query has one set of groups.'
      throw mistakeAt(first, message, 'Compute the totals in a SELECT on the result.')
    }
    if (key.length !== 1) return key.length === 0 ? [] : splitAt(key, ',')
    if (isWord(first, 'all')) {
      return items.flatMap(keysOf).filter((run) => aggregateCalls(run, aggregates).length === 0)
    }
    if ([...inputs, ...WINDOW_COLUMNS].some((name) => isNamed(first, name))) return [key]
    const item =
      first?.kind === 'number'
        ? items[Number(first.value) - 1]
        : items.find(({ name }) => isNamed(first, name))
    return item ? keysOf(item) : [key]
  })
  const isBound = (key: Run): boolean =>
    mentionsWindow(key.slice(-1)) &&
    (key.length === 1 ||
      (key.length === 3 && isNamed(key[0], stream.alias) && isSymbol(key[1], '.')))
  if (groupBy.length > 0 && !keys.map(unwrap).some(isBound)) {
    const hint = 'Add window_start or window_end to it.'
    throw mistakeAt(groupBy[0]?.[0], 'This GROUP BY has groups that never close.', hint)
  }
  // A number can name one long expression thousands of times.
  return [...new Set(keys)]
}
