// Turns a SELECT's list into named columns.
import { MAX_COLUMNS } from '../../columns/mapping.ts'
import { mistakeAt } from '../mistake.ts'
import { isName, isSymbol, isWord } from '../tokens.ts'
import type { From } from './from.ts'
import { afterBrackets, isNamed, isSameName, mentions, pathAt, type Run } from './runs.ts'
import { ownColumns, WINDOW_COLUMNS } from './sources.ts'

export interface Item {
  readonly name: string
  readonly expression: Run
}

const RESERVED = /^_(kafka_|sql_|event_ms$)/i

function expandStar(item: Run, from: From): Run[] {
  const star = item.at(-1)
  if (!star || !isSymbol(star, '*')) return [item]
  const isBare = item.length === 1
  const isQualified = item.length === 3 && isSymbol(item[1], '.')
  const paths = [{ ...from.stream, using: [] }, ...from.joins].flatMap((source, index) => {
    if (!isBare && !(isQualified && isNamed(item[0], source.alias))) return []
    const names = ownColumns(from, index === 0 ? from.stream : source)
    if (index === 0 && from.window) names.push(...WINDOW_COLUMNS)
    return names
      .filter((name) => !(isBare && mentions(source.using, name)))
      .map((name) => pathAt(star, source.alias, name))
  })
  return paths.length > 0 ? paths : [item]
}

/** Spells out `*` and `alias.*`, which leave out the record's own columns. */
export function expandStars(items: readonly Run[], from: From): Run[] {
  const expanded: Run[] = []
  for (const item of items) {
    if (expanded.push(...expandStar(item, from)) > MAX_COLUMNS) {
      const message = `A continuous query can have at most ${MAX_COLUMNS} columns.`
      throw mistakeAt(item[0], message, 'List only the columns that you need.')
    }
  }
  return expanded
}

/** The last name of `a`, `a.b` or `a -> b`. */
function pathName(run: Run): string | undefined {
  const isPath = run.every((token, at) => (at % 2 ? isSymbol(token, '.', '->') : isName(token)))
  return isPath ? run.at(-1)?.value : undefined
}

/** `count` for COUNT(*), and `sum_amount` for SUM(amount). */
function callName(run: Run): string | undefined {
  const [name, open] = run
  if (name?.kind !== 'word' || !isSymbol(open, '(') || afterBrackets(run, 1) < run.length) return
  const argument = pathName(run.slice(isWord(run[2], 'distinct') ? 3 : 2, -1))
  return argument === undefined ? name.value : `${name.value}_${argument}`
}

/** @param aliases What DuckDB took as each item's alias, since AS may be left out. */
export function nameItems(runs: readonly Run[], aliases: readonly string[]): Item[] {
  const items: Item[] = []
  for (const [index, run] of runs.entries()) {
    const isTaken = (name: string): boolean => items.some((item) => isSameName(item.name, name))
    const last = run.at(-1)
    const alias = aliases[index]
    if (alias && !isSameName(last?.value, alias)) {
      throw mistakeAt(run[0], 'A name comes after its expression.', `Write … AS ${alias}.`)
    }
    const call = callName(run)
    const invented = call === undefined || isTaken(call) ? `${call ?? 'column'}_${index + 1}` : call
    const path = pathName(run)?.replace(RESERVED, '$1')
    const name = (alias ? last?.value : path) ?? invented
    if (RESERVED.test(name)) {
      throw mistakeAt(last, `The name ${name} is reserved.`, 'Choose one without the first _.')
    }
    if (isTaken(name)) {
      const hint = 'List the columns that you want, and give one of these another name with AS.'
      throw mistakeAt(last, `Two columns are named ${name}.`, hint)
    }
    const expression = alias ? run.slice(0, isWord(run.at(-2), 'as') ? -2 : -1) : run
    items.push({ name, expression })
  }
  return items
}
