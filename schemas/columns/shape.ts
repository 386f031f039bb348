// What a writer schema's values look like, and which of a table's columns hold each part.
import { groupBy } from '../group-by.ts'
import { type Column, type ColumnType, decimalOf, type Primitive } from './types.ts'

/** A type with no ids. Any part but a map's key may be null. */
export type Shape =
  | Primitive
  | { readonly kind: 'struct'; readonly fields: readonly ShapeField[] }
  | { readonly kind: 'list'; readonly element: Shape }
  | { readonly kind: 'map'; readonly key: Primitive; readonly value: Shape }

/** A field that may have several types is listed once for each, and gets a column for each. */
export interface ShapeField {
  readonly name: string
  readonly type: Shape
  readonly doc?: string | undefined
  /** A top-level `_kafka_*` column that only some tables have. No field of a value fills it. */
  readonly isOurs?: true
}

/** Whether a column of this type takes the shape's values with no loss. Structs grow to fit. */
export function holds(type: ColumnType, shape: Shape): boolean {
  if (typeof shape === 'string') return typeof type === 'string' && holdsPrimitive(type, shape)
  if (typeof type === 'string') return false
  if (type.kind === 'list' && shape.kind === 'list') return holds(type.element.type, shape.element)
  if (type.kind === 'map' && shape.kind === 'map') {
    return holds(type.key.type, shape.key) && holds(type.value.type, shape.value)
  }
  return type.kind === shape.kind
}

function holdsPrimitive(type: Primitive, shape: Primitive): boolean {
  if (type === shape) return true
  if (type === 'long') return shape === 'int'
  if (type === 'double') return shape === 'float'
  const wide = decimalOf(type)
  const narrow = decimalOf(shape)
  if (!wide || !narrow) return false
  return wide.scale === narrow.scale && wide.precision >= narrow.precision
}

/** Whether it would hold the shape after one of Iceberg's promotions, which spare a map's key. */
export function holdsIfWidened(type: ColumnType, shape: Shape): boolean {
  if (typeof type === 'string' && typeof shape === 'string') {
    return holdsPrimitive(type, shape) || holdsPrimitive(shape, type)
  }
  if (typeof type === 'string' || typeof shape === 'string') return false
  if (type.kind === 'list' && shape.kind === 'list') {
    return holdsIfWidened(type.element.type, shape.element)
  }
  if (type.kind === 'map' && shape.kind === 'map') {
    return holds(type.key.type, shape.key) && holdsIfWidened(type.value.type, shape.value)
  }
  return type.kind === shape.kind
}

/** The first column that serves a field is its column, so added columns never change the answer. */
export function serves(column: Column, field: ShapeField): boolean {
  return (column.source ?? column.name) === field.name && holds(column.type, field.type)
}

/** Groups columns by the field that fills them, so that a wide schema takes no quadratic time. */
export function bySource<C>(items: readonly C[], columnOf: (item: C) => Column): Map<string, C[]> {
  return groupBy(items, (item) => columnOf(item).source ?? columnOf(item).name)
}

/** The buffer or view for each field. There is none for one that the table's limits left out. */
export function columnsFor<C extends { readonly column: Column }>(
  siblings: readonly C[],
  fields: readonly ShapeField[],
): (C | undefined)[] {
  const groups = bySource(siblings, ({ column }) => column)
  return fields.map((field) => groups.get(field.name)?.find(({ column }) => serves(column, field)))
}
