// Plans the joins: which key each row looks up, and the FROM that pairs it with what it saw.
import { type Fragment, joinFragments, sql } from '../fragment.ts'
import { mistakeAt } from '../mistake.ts'
import { nameText, quoteName } from '../quoting.ts'
import { isSymbol, isWord } from '../tokens.ts'
import { translate } from '../translate.ts'
import { duckType } from '../type-text.ts'
import type { From, Join } from './from.ts'
import { BATCH, keyColumn, ROW, rowColumn, type Screen, seenTable } from './plan.ts'
import { conjuncts, isNamed, isSameName, type Run, splitAt, topLevel, unwrap } from './runs.ts'
import { screenFor } from './screens.ts'
import { META_COLUMNS } from './sources.ts'

/** What would make `key = …` only a part of the condition. */
const LOOSER_WORDS = ['or', 'is', 'isnull', 'notnull', 'not']

function isQualifiedBy(run: Run, index: number, alias: string): boolean {
  const isField = isSymbol(run[index - 1], '.', '->')
  return !isField && isNamed(run[index], alias) && isSymbol(run[index + 1], '.')
}

/** What the join's condition says that a column of the primary key equals. */
function equated(join: Join, column: string): Run | undefined {
  const shared = join.using.find((token) => isNamed(token, column))
  if (shared) return [shared]
  const isColumn = (run: Run): boolean =>
    isNamed(run.at(-1), column) &&
    (run.length === 1 || (run.length === 3 && isQualifiedBy(run, 0, join.alias)))
  const isValue = (run: Run): boolean =>
    run.length > 0 && !run.some((_, index) => isQualifiedBy(run, index, join.alias))
  for (const condition of conjuncts(join.on)) {
    const isLoose = topLevel(condition).some(
      (at) => isWord(condition[at], ...LOOSER_WORDS) || isSymbol(condition[at], '<', '>', '!'),
    )
    const [left = [], right = [], ...others] = splitAt(condition, '=').map(unwrap)
    if (isLoose || others.length > 0) continue
    if (isColumn(left) && isValue(right)) return right
    if (isColumn(right) && isValue(left)) return left
  }
  return undefined
}

/** The primary key, and whichever other columns the query may mean by its names. */
export function neededColumns({ joins }: From, { relation }: Join, query: Run): string[] {
  const aliases = joins.filter((join) => join.relation.name === relation.name)
  const isAskedOfIt = (name: string): boolean =>
    query.some(
      (token, at) =>
        isNamed(token, name) && aliases.some(({ alias }) => isQualifiedBy(query, at - 2, alias)),
    )
  const isNeeded = (name: string): boolean =>
    relation.primaryKey.includes(name) || query.some((token) => isNamed(token, name))
  const own = relation.columns.map(({ name }) => name)
  return [...own.filter(isNeeded), ...META_COLUMNS.filter(isAskedOfIt)]
}

/** The batch and its first joins. Each keeps the user's whole condition, and so means what SQL says. */
export function joined({ stream, joins }: From, count: number): Fragment {
  const steps = joins.slice(0, count).map(({ isLeft, alias, on, using }, index) => {
    const names = using.map((name) => translate([name]))
    const row = rowColumn(index)
    const condition =
      on.length === 0
        ? sql`USING (${joinFragments([row, ...names], ', ')})`
        : sql`ON ${quoteName(alias)}.${row} = ${quoteName(stream.alias)}.${ROW} AND (${translate(on)})`
    return sql`${isLeft ? 'LEFT ' : ''}JOIN ${seenTable(index)} ${quoteName(alias)} ${condition}`
  })
  return joinFragments([`${BATCH} ${quoteName(stream.alias)}`, ...steps], ' ')
}

/** For a stage that follows `count` joins: the last one's condition has not been tried yet. */
export function joinScreens(from: From, count: number): Screen[] {
  const join = from.joins[count - 1]
  if (!join || join.on.length === 0) return []
  const pairs = sql`${joined(from, count - 1)}
    JOIN ${seenTable(count - 1)} ${quoteName(join.alias)} USING (${rowColumn(count - 1)})`
  return [screenFor(ROW, pairs, [join.on])]
}

export function planKeys(from: From, join: Join): { select: Fragment; screens: Screen[] } {
  const { primaryKey, columns, name } = join.relation
  const index = from.joins.indexOf(join)
  const rows = joined(from, index)
  const screens = joinScreens(from, index)
  const keys = primaryKey.map((key, position) => {
    const value = equated(join, key)
    const column = columns.find((candidate) => isSameName(candidate.name, key))
    if (!value || !column) {
      const wanted = primaryKey.map((part) => `${nameText(join.alias)}.${nameText(part)} = …`)
      const message = `This join does not say what ${key} equals, which is in the primary key of ${name}.`
      const hint = `Write ON ${wanted.join(' AND ')}, and add any other condition with AND.`
      throw mistakeAt(join.on[0] ?? join.using[0], message, hint)
    }
    screens.push(screenFor(ROW, rows, [], value))
    return sql`TRY_CAST((${translate(value)}) AS ${duckType(column.type)}) AS ${keyColumn(position)}`
  })
  const time = `${quoteName(from.stream.alias)}._event_ms`
  return { select: sql`SELECT ${ROW}, ${time}, ${joinFragments(keys, ', ')} FROM ${rows}`, screens }
}
