// A continuous query once its names are known, and what DuckDB's tree of it may not hold.
import { type Fragment, joinFragments, sql, tokenAtByte } from '../fragment.ts'
import { mistakeAt } from '../mistake.ts'
import { quoteName } from '../quoting.ts'
import { translate } from '../translate.ts'
import type { Clauses } from './clauses.ts'
import type { From } from './from.ts'
import type { Item } from './items.ts'
import { isSameName } from './runs.ts'
import { allOf } from './screens.ts'

export interface Query extends Pick<Clauses, 'where' | 'groupBy' | 'having'> {
  readonly items: readonly Item[]
  readonly from: From
  /** The names of DuckDB's aggregate functions. */
  readonly aggregates: ReadonlySet<string>
}

interface TreeNode {
  readonly class?: string
  readonly alias?: string
  readonly query_location?: number
  readonly column_names?: readonly string[]
  readonly select_list?: readonly TreeNode[]
}

const BY_NAME = 'Name the columns that you want.'
const REFUSED: Record<string, readonly [what: string, hint: string]> = {
  SUBQUERY: ['a subquery', 'JOIN a changelog, or give that part a CREATE STREAM of its own.'],
  WINDOW: ['OVER', 'Use GROUP BY over a TUMBLE or a HOP, or use OVER in a SELECT on the result.'],
  STAR: ['this kind of *', `Only * and alias.* stand for several columns. ${BY_NAME}`],
  POSITIONAL_REFERENCE: ['a column by its number', BY_NAME],
  PARAMETER: ['a parameter', 'Write its value.'],
}

export function selectList(items: readonly Item[]): Fragment {
  const named = items.map((item) => sql`${translate(item.expression)} AS ${quoteName(item.name)}`)
  return joinFragments(named, ', ')
}

/** Every expression of the query in one SELECT, for DuckDB to parse. */
export function outline({ items, where, groupBy, having }: Clauses, { joins }: From): Fragment {
  const list = (runs: Clauses['items']): Fragment =>
    joinFragments(
      runs.map((run) => translate(run)),
      ', ',
    )
  const conditions = allOf([...joins.map(({ on }) => on), where])
  const grouping = groupBy.length > 0 ? sql`GROUP BY ${list(groupBy)}` : ''
  return sql`SELECT ${list(items)} FROM stream WHERE ${conditions} ${grouping} HAVING ${allOf([having])}`
}

function* nodesOf(tree: unknown): Generator<TreeNode> {
  if (typeof tree !== 'object' || tree === null) return
  yield tree
  for (const child of Object.values(tree)) yield* nodesOf(child)
}

/** Gives the alias of each item, which is empty where there is none. */
export function checkOutline(tree: unknown, fragment: Fragment, { stream, joins }: From): string[] {
  const nodes = [...nodesOf(tree)]
  const aliases =
    nodes.find((node) => node.select_list)?.select_list?.map((n) => n.alias ?? '') ?? []
  const sources = [stream, ...joins]
  const columns = [...aliases, ...sources.flatMap((s) => s.relation.columns.map((c) => c.name))]
  const isWholeRow = ([name, ...fields]: readonly string[] = []): boolean =>
    fields.length === 0 &&
    sources.some(({ alias }) => isSameName(name, alias)) &&
    !columns.some((column) => isSameName(name, column))
  for (const node of nodes) {
    const refused = isWholeRow(node.column_names)
      ? ['a whole row as a value', BY_NAME]
      : REFUSED[node.class ?? '']
    if (!refused) continue
    const place = tokenAtByte(fragment, node.query_location ?? 0)
    throw mistakeAt(place, `A continuous query cannot have ${refused[0]}.`, refused[1])
  }
  return aliases
}
