// Declares relations as a user would, and decodes records into them.
import type { PartitionBatches } from '../../../runtime/hosted/records.ts'
import { encodeRecords, type NewRecord } from '../../../schemas/kafka/records.ts'
import { declareRelation } from '../../../schemas/sql/declare.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { parseScript } from '../../../schemas/sql/statements.ts'
import type { SqlColumn } from '../../../schemas/sql/types.ts'

export function declared(text: string, columns: readonly SqlColumn[] = []): Relation {
  const [statement] = parseScript(text)
  if (statement?.kind !== 'create') throw new Error(`This declares nothing: ${text}`)
  return declareRelation(statement, statement.columns ?? columns)
}

export type Bytes = string | Buffer | null

export function record(value: Bytes, key: Bytes = null, timestamp = 5n): NewRecord {
  const bytes = (given: Bytes): Buffer | null =>
    typeof given === 'string' ? Buffer.from(given) : given
  return { timestamp, key: bytes(key), value: bytes(value) }
}

export function partitionOf(
  batches: readonly Buffer[],
  partition = 0,
  offset = 0n,
): PartitionBatches {
  return { topic: 't', topicId: 'id', partition, offset, batches, next: 99n, end: 99n }
}

export function zipped(records: readonly NewRecord[], baseOffset = 0n): Buffer {
  return encodeRecords(records, { compression: 'gzip', baseOffset })
}
