// Judges an adoption's table, columns and offsets.
import type { Column } from '../../../schemas/columns/types.ts'
import type { ColumnMatch } from '../../../schemas/copy/plan.ts'
import { currentSchema, type TableMetadata } from '../../../schemas/iceberg/metadata.ts'
import type { Range } from './reading.ts'
import type { Offsets } from './source.ts'

const KAFKA_COLUMN = /^_kafka_/

export interface Verdict {
  readonly blockers: string[]
  readonly warnings: string[]
}

export function judgeTable(metadata: TableMetadata, topicId: string, upserts: boolean): Verdict {
  const verdict: Verdict = { blockers: [], warnings: [] }
  const { 'icebridge.topic-id': owner = topicId, 'icebridge.topic': name } = metadata.properties
  if (owner !== topicId) {
    verdict.blockers.push(
      `Icebridge fills the table from another topic, ${name}. If that has ended and it is a copy table, remove its property icebridge.topic-id.`,
    )
  }
  const keys = currentSchema(metadata)['identifier-field-ids'] ?? []
  const deletesByKey = metadata.snapshots.some(
    (one) => Number(one.summary?.['added-equality-deletes']) > 0,
  )
  if (!upserts && (keys.length > 0 || deletesByKey)) {
    verdict.warnings.push(
      'The table has identifier fields or equality deletes, but every record will be appended. For the latest row per key, --set iceberg.upsert=true and iceberg.upsert.columns.',
    )
  }
  return verdict
}

export function judgeColumns(
  matches: readonly ColumnMatch[],
  topicColumns: readonly Column[],
): Verdict {
  const hasFields = topicColumns.some(({ name }) => !KAFKA_COLUMN.test(name))
  const remedy = hasFields
    ? 'Name its source with --set iceberg.column.sources=COLUMN=FIELD'
    : 'No record of the topic has fields: produce one, set schema.registry.url, or --set value.schema.subject=SUBJECT'
  const verdict: Verdict = { blockers: [], warnings: [] }
  for (const { column, required, source, problem } of matches) {
    if (source !== null) continue
    if (required) {
      verdict.blockers.push(
        `The required column ${column} cannot be filled: ${problem}. ${remedy}, or make the column optional.`,
      )
    } else {
      verdict.warnings.push(`The column ${column} will be null in new rows: ${problem}. ${remedy}.`)
    }
  }
  return verdict
}

export function unusedFields(
  matches: readonly ColumnMatch[],
  topicColumns: readonly Column[],
): string[] {
  const used = new Set(matches.map(({ source }) => source?.split('.')[0]))
  return topicColumns
    .map(({ name }) => name)
    .filter((name) => !KAFKA_COLUMN.test(name) && !used.has(name))
}

/** `ranges` is what can still be had of each partition. */
export function judgeOffsets(
  offsets: Offsets,
  ranges: readonly Range[],
  skipsMissing: boolean,
): Verdict {
  const verdict: Verdict = { blockers: [], warnings: [] }
  const OTHER_TOPIC =
    'So the job read another topic of this name, or another cluster: check --from.'
  for (const [partition, offset] of offsets) {
    const range = ranges[partition]
    if (range === undefined) {
      verdict.blockers.push(`The topic has no partition ${partition}. ${OTHER_TOPIC}`)
    } else if (offset > range.end) {
      verdict.blockers.push(
        `The job stopped at offset ${offset} of partition ${partition}, which ends at ${range.end}. ${OTHER_TOPIC}`,
      )
    } else if (offset < range.start) {
      const loss = `The table lacks offsets ${offset} to ${range.start - 1n} of partition ${partition}, and they have been deleted.`
      if (skipsMissing) verdict.warnings.push(loss)
      else verdict.blockers.push(`${loss} To go on without them, --set iceberg.skip.missing=true.`)
    }
  }
  const unread = ranges.filter(
    ({ partition, start, end }) => start < end && !offsets.has(partition),
  )
  if (unread.length > 0) {
    const list = unread.map(({ partition }) => partition).join(', ')
    verdict.warnings.push(
      `The job never read partitions ${list}: the table gets all that they hold.`,
    )
  }
  return verdict
}
