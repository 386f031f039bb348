// Writes conditions, and the queries that find every row on which an expression raises an error.
import { type Fragment, joinFragments, sql } from '../fragment.ts'
import { translate } from '../translate.ts'
import type { Screen } from './plan.ts'
import { type Run, textOf } from './runs.ts'

export function allOf(conditions: readonly Run[]): Fragment {
  const parts = conditions.filter((run) => run.length > 0).map((run) => sql`(${translate(run)})`)
  return joinFragments(parts.length > 0 ? parts : ['true'], ' AND ')
}

/** Tries a value where the conditions hold. Without a value, it tries the conditions alone. */
export function screenFor(
  number: string,
  from: Fragment,
  conditions: readonly Run[],
  value: Run = [],
): Screen {
  // A hash is never null, so that a null from TRY can only mean an error.
  const hash = value.length > 0 ? sql`hash((${translate(value)}))` : 0
  const tried = sql`TRY(CASE WHEN ${allOf(conditions)} THEN ${hash} ELSE 0 END)`
  const shown = value.length > 0 ? [value] : conditions.filter((run) => run.length > 0)
  return {
    expression: shown.map(textOf).join(' AND '),
    select: sql`SELECT ${number} FROM ${from} WHERE ${tried} IS NULL`.text,
  }
}

/** The screens of a SELECT: first its conditions, then each of its values. */
export function screensFor(
  number: string,
  from: Fragment,
  conditions: readonly Run[],
  values: readonly Run[],
): Screen[] {
  return [[], ...values].map((value) => screenFor(number, from, conditions, value))
}
