// Picks out of a WHERE the comparisons of a table's own column with constants. No I/O.
import type { Operator } from '../../../schemas/iceberg/pruning.ts'
import type { Field, FieldType } from '../../../schemas/iceberg/schema.ts'
import type { Reference } from './references.ts'
import { folded, type Node, nodesIn } from './tree.ts'

export interface Comparison {
  readonly fieldId: number
  readonly type: string
  readonly operator: Operator
  readonly constants: readonly Node[]
}

type Candidate = readonly [column: Node | undefined, Operator, ...(Node | undefined)[]]

/** Each with the operator that holds when the sides are swapped. */
const OPERATORS: Readonly<Record<string, readonly [Operator, Operator]>> = {
  COMPARE_EQUAL: ['=', '='],
  COMPARE_LESSTHAN: ['<', '>'],
  COMPARE_LESSTHANOREQUALTO: ['<=', '>='],
  COMPARE_GREATERTHAN: ['>', '<'],
  COMPARE_GREATERTHANOREQUALTO: ['>=', '<='],
}

/** These give the same value now as when the query runs. */
const STEADY_FUNCTION =
  /^([-+*/]|trunc|date_trunc|epoch_ms|make_(date|timestamp)|to_(timestamp(_ltz)?|(year|month|week|day|hour|minute|second|millisecond)s))$/

export function comparisonsOf(reference: Reference, fields: readonly Field[]): Comparison[] {
  const candidates = (reference.filter?.conjuncts ?? []).flatMap(candidatesIn)
  return candidates.flatMap(([column, operator, ...constants]) => {
    const path = pathOf(column, reference)
    const field = path && fieldAt({ type: 'struct', fields }, path)
    if (!field || typeof field.type !== 'string') return []
    // Writers differ on whether a null struct counts among its fields' nulls.
    if (operator === 'is null' && path.length > 1) return []
    const isUsable = (node: Node | undefined): node is Node =>
      node !== undefined && (isSteady(node) || (operator.startsWith('>') && onlyRises(node)))
    if (!constants.every(isUsable)) return []
    return { fieldId: field.id, type: field.type, operator, constants }
  })
}

function candidatesIn(node: Node): Candidate[] {
  const [first, ...rest] = node.children ?? []
  if (node.type === 'OPERATOR_IS_NULL') return [[first, 'is null']]
  if (node.type === 'OPERATOR_IS_NOT_NULL') return [[first, 'is not null']]
  if (node.type === 'COMPARE_IN') return [[first, '=', ...rest]]
  if (node.type === 'COMPARE_BETWEEN') {
    // The three are compared in one type, so neither half can be judged without the other.
    const isPlain = node.lower && node.upper && isSteady(node.lower) && isSteady(node.upper)
    if (!isPlain) return []
    return [
      [node.input, '>=', node.lower, node.upper],
      [node.input, '<=', node.lower, node.upper],
    ]
  }
  const operators = node.class === 'COMPARISON' ? OPERATORS[node.type ?? ''] : undefined
  if (operators === undefined) return []
  return [
    [node.left, operators[0], node.right],
    [node.right, operators[1], node.left],
  ]
}

/** The way to a field within the table, if the column can be nobody else's. */
function pathOf(column: Node | undefined, { alias, filter }: Reference): string[] | undefined {
  const [first, ...rest] = column?.column_names?.map(folded) ?? []
  if (first === undefined || filter === undefined) return undefined
  if (rest.length === 0) return filter.usingColumns.has(first) ? undefined : [first]
  if (first === alias) return rest
  return filter.isJoined ? undefined : [first, ...rest]
}

function fieldAt(parent: FieldType, [name, ...rest]: readonly string[]): Field | undefined {
  if (typeof parent === 'string' || parent.type !== 'struct') return undefined
  const [field, rival] = parent.fields.filter((each) => folded(each.name) === name)
  if (field === undefined || rival !== undefined) return undefined
  return rest.length === 0 ? field : fieldAt(field.type, rest)
}

function isSteady(expression: Node): boolean {
  return nodesIn(expression).every((node) =>
    node.class === 'FUNCTION'
      ? STEADY_FUNCTION.test(node.function_name ?? '')
      : ['CONSTANT', 'CAST', 'TYPE', undefined].includes(node.class),
  )
}

/** `now()`, less a constant. A lower limit that rises later only lets fewer rows through. */
function onlyRises({ function_name: name, arguments: given = [] }: Node): boolean {
  const [first, second] = given.map(({ expression }) => expression)
  if (name === 'now') return true
  return name === '-' && first?.function_name === 'now' && second !== undefined && isSteady(second)
}
