// A table's schema and newest snapshots, as the page lists them.
import { currentSchema, type TableMetadata } from '../../../schemas/iceberg/metadata.ts'
import type { Field, FieldType } from '../../../schemas/iceberg/schema.ts'
import type { TableView } from '../views.ts'

const SHOWN_SNAPSHOTS = 20

export function contentsOf(metadata: TableMetadata): Omit<TableView, 'name'> {
  const snapshots = metadata.snapshots
    .toSorted((left, right) => Number(right['sequence-number'] - left['sequence-number']))
    .slice(0, SHOWN_SNAPSHOTS)
  return {
    columns: currentSchema(metadata).fields.flatMap((field) => columnsOf(field, '')),
    snapshots: snapshots.map(({ summary, ...snapshot }) => ({
      id: String(snapshot['snapshot-id']),
      committed_at_ms: snapshot['timestamp-ms'],
      // A table that began in format version 1 may have snapshots without a summary.
      operation: summary?.operation ?? 'unknown',
      added_rows: countOf(summary?.['added-records']),
      total_rows: countOf(summary?.['total-records']),
    })),
  }
}

function columnsOf({ name, type, required, doc }: Field, prefix: string): TableView['columns'] {
  return [
    { name: prefix + name, type: typeText(type), required, doc: doc ?? null },
    ...fieldsIn(type).flatMap((field) => columnsOf(field, `${prefix}${name}.`)),
  ]
}

function fieldsIn(type: FieldType): readonly Field[] {
  if (typeof type === 'string') return []
  if (type.type === 'struct') return type.fields
  return fieldsIn(type.type === 'list' ? type.element : type.value)
}

function typeText(type: FieldType): string {
  if (typeof type === 'string') return type
  if (type.type === 'struct') return 'struct'
  if (type.type === 'list') return `list<${typeText(type.element)}>`
  return `map<${typeText(type.key)}, ${typeText(type.value)}>`
}

function countOf(text: string | undefined): number | null {
  return text === undefined ? null : Number(text)
}
