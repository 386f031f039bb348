// The parts of DuckDB's parse tree that planning a SELECT looks at.

export interface Node {
  readonly type?: string
  /** Only on an expression. */
  readonly class?: string
  readonly alias?: string
  readonly query_location?: number
  readonly sample?: unknown

  readonly cte_map?: { readonly map?: readonly { readonly key: string; readonly value: Node }[] }
  readonly cte_name?: string
  readonly from_table?: Node
  readonly where_clause?: Node | null

  readonly qualified_name?: { readonly path: readonly string[] }
  readonly column_name_alias?: readonly string[]
  readonly at_clause?: { readonly unit: string; readonly expr: Node } | null
  readonly join_type?: string
  readonly ref_type?: string
  readonly using_columns?: readonly string[]

  readonly left?: Node
  readonly right?: Node
  readonly children?: readonly Node[]
  readonly input?: Node
  readonly lower?: Node
  readonly upper?: Node
  readonly column_names?: readonly string[]
  readonly function_name?: string
  readonly arguments?: readonly { readonly expression: Node }[]
  readonly literal?: { readonly kind: string }
}

export function childrenOf(node: Node): Node[] {
  return Object.values(node).filter((value) => typeof value === 'object' && value !== null)
}

/** The node and everything below it. */
export function nodesIn(node: Node, found: Node[] = []): Node[] {
  found.push(node)
  for (const child of childrenOf(node)) nodesIn(child, found)
  return found
}

/** As DuckDB folds a name: only its ASCII letters. */
export function folded(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => letter.toLowerCase())
}
