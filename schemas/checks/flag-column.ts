// The column that names a row's failed checks. A table gets it with its topic's first check.
import type { ShapeField } from '../columns/shape.ts'
import type { Column } from '../columns/types.ts'

/** It is numbered and stored among the value's columns, so merges and copies keep it as any other. */
export const FLAG_FIELD: ShapeField = {
  name: '_kafka_failed_checks',
  type: 'string',
  doc: 'The data checks that the record failed, with commas between them.',
  isOurs: true,
}

/** For a top-level column, where a value's own field of this name gets another. */
export function isFlag({ name }: Column): boolean {
  return name === FLAG_FIELD.name
}

/** The top-level columns that decoders fill, and that replay reads. */
export function withoutFlag(columns: readonly Column[]): Column[] {
  return columns.filter((column) => !isFlag(column))
}
