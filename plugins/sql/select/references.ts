// Finds in a parse tree the tables that a SELECT reads, and what it asks of each. No I/O.
import { childrenOf, folded, type Node, nodesIn } from './tree.ts'

export interface Reference {
  readonly node: Node
  /** Its name's parts, as they were typed. */
  readonly path: readonly string[]
  /** What the query calls it, folded. */
  readonly alias: string
  readonly filter: Filter | undefined
}

/** A row of the table that fails one of the conjuncts has no effect on the result. */
export interface Filter {
  readonly conjuncts: readonly Node[]
  readonly isJoined: boolean
  /** Folded. Without a table's name before it, such a column may be the other side's. */
  readonly usingColumns: ReadonlySet<string>
}

/** The sides whose rows reach the WHERE as they are, and decide nothing about other rows. */
const PRESERVED: Readonly<Record<string, readonly ('left' | 'right')[]>> = {
  INNER: ['left', 'right'],
  LEFT: ['left'],
  SEMI: ['left'],
  ANTI: ['left'],
  RIGHT: ['right'],
}

export function referencesIn(tree: Node): Reference[] {
  const filters = new Map<Node, Filter>()
  const references: Reference[] = []
  const visit = (node: Node, outer: readonly string[]): void => {
    const ctes = [...outer]
    for (const { key, value } of node.cte_map?.map ?? []) {
      visit(value, ctes)
      ctes.push(folded(key))
    }
    const { from_table: from, where_clause: where } = node
    if (from && where && !node.sample) {
      const using = nodesIn(from).flatMap((each) => each.using_columns ?? [])
      const filter = {
        conjuncts: conjunctsOf(where),
        isJoined: from.type === 'JOIN',
        usingColumns: new Set(using.map(folded)),
      }
      for (const table of preservedIn(from)) filters.set(table, filter)
    }
    if (node.type === 'BASE_TABLE') {
      const path = node.qualified_name?.path ?? []
      const name = folded(path.at(-1) ?? '')
      if (path.length > 1 || !ctes.includes(name)) {
        const alias = node.alias ? folded(node.alias) : name
        references.push({ node, path, alias, filter: filters.get(node) })
      }
    }
    for (const child of childrenOf(node)) {
      // Before its UNION, a recursive query's own name still means a table.
      const isRecursive = node.type === 'RECURSIVE_CTE_NODE' && child === node.right
      if (child === node.cte_map) continue
      visit(child, isRecursive ? [...ctes, folded(node.cte_name ?? '')] : ctes)
    }
  }
  visit(tree, [])
  return references
}

function conjunctsOf(node: Node): Node[] {
  return node.type === 'CONJUNCTION_AND' ? (node.children ?? []).flatMap(conjunctsOf) : [node]
}

function preservedIn(from: Node | undefined): Node[] {
  if (from === undefined || from.sample || from.column_name_alias?.length) return []
  if (from.type === 'BASE_TABLE') return [from]
  if (from.type !== 'JOIN' || !['REGULAR', 'CROSS'].includes(from.ref_type ?? '')) return []
  return (PRESERVED[from.join_type ?? ''] ?? []).flatMap((side) => preservedIn(from[side]))
}

/** Folded, every name that may be a column's. Nothing if columns are also used without a name. */
export function namesUsedIn(
  tree: Node,
  references: readonly Reference[],
): ReadonlySet<string> | undefined {
  const aliases = new Set(references.map(({ alias }) => alias))
  const nodes = nodesIn(tree)
  const takesAll = (node: Node): boolean =>
    ['STAR', 'POSITIONAL_REFERENCE', 'PIVOT', 'SHOW_REF'].includes(node.type ?? '') ||
    node.ref_type === 'NATURAL' ||
    (node.type === 'BASE_TABLE' && Boolean(node.column_name_alias?.length)) ||
    aliases.has(folded(node.column_names?.at(-1) ?? ''))
  if (nodes.some(takesAll)) return undefined
  // In `note.upper()`, the column is part of the function's name.
  const names = nodes.flatMap((node) => [
    ...(node.column_names ?? []),
    ...(node.using_columns ?? []),
    ...(node.class === 'FUNCTION' ? (node.qualified_name?.path.slice(0, -1) ?? []) : []),
  ])
  return new Set(names.map(folded))
}
