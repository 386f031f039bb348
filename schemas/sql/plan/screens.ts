// Writes conditions, and the queries that find every row on which an expression raises an error.
import { type Fragment, joinFragments, sql } from '../fragment.ts'
import { mistakeAt } from '../mistake.ts'
import { translate } from '../translate.ts'
import type { Screen } from './plan.ts'
import { type Run, textOf } from './runs.ts'

/** Every screen repeats its FROM and its conditions. */
const MAX_REPEATED_CHARACTERS = 32 * 2 ** 20

export function allOf(conditions: readonly Run[]): Fragment {
  const parts = conditions.filter((run) => run.length > 0).map((run) => sql`(${translate(run)})`)
  return joinFragments(parts.length > 0 ? parts : ['true'], ' AND ')
}

/** `condition` is translated already, since a SELECT's screens all share it. */
function screenSelect(number: string, from: string, condition: string, value: Run): string {
  // A hash is never null, so that a null from TRY can only mean an error.
  const hash = value.length > 0 ? `hash((${translate(value).text}))` : 0
  return `SELECT ${number} FROM ${from} WHERE TRY(CASE WHEN ${condition} THEN ${hash} ELSE 0 END) IS NULL`
}

/** Tries a value where the conditions hold. Without a value, it tries the conditions alone. */
export function screenFor(
  number: string,
  from: Fragment,
  conditions: readonly Run[],
  value: Run = [],
): Screen {
  const shown = value.length > 0 ? [value] : conditions.filter((run) => run.length > 0)
  return {
    expression: shown.map(textOf).join(' AND '),
    select: screenSelect(number, from.text, allOf(conditions).text, value),
  }
}

/** The screens of a SELECT: first its conditions, then each of its values. */
export function screensFor(
  number: string,
  from: Fragment,
  conditions: readonly Run[],
  values: readonly Run[],
): Screen[] {
  const condition = allOf(conditions).text
  const excess = values[Math.floor(MAX_REPEATED_CHARACTERS / (from.text.length + condition.length))]
  if (excess) {
    const message = 'This query has too many expressions for the length of its conditions.'
    throw mistakeAt(excess[0], message, 'Split it into several queries.')
  }
  const screens = values.map((value) => ({
    expression: textOf(value),
    select: screenSelect(number, from.text, condition, value),
  }))
  return [screenFor(number, from, conditions), ...screens]
}
