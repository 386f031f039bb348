// A query's output with a column of every type, for the tests of what becomes of it.
import type { Sandbox } from '../../../plugins/sql/engine/sandbox.ts'
import { REJECTED_ROWS, REJECTS_DDL } from '../../../plugins/sql/output/rejects.ts'
import { parseType } from '../../../schemas/sql/parse-type.ts'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { duckType } from '../../../schemas/sql/type-text.ts'
import type { SqlColumn } from '../../../schemas/sql/types.ts'

/** Each column's name, its type, and an expression. */
const EVERY_TYPE = [
  ['flag', 'BOOLEAN', 'true'],
  ['tiny', 'TINYINT', '-128'],
  ['whole', 'INTEGER', '-2147483648'],
  ['big', 'BIGINT', '9223372036854775807'],
  ['single', 'FLOAT', '1.5'],
  ['wide', 'DOUBLE', '0.1'],
  ['money', 'DECIMAL(38, 2)', '-123456789012345678901234567890123456.78'],
  ['share', 'DECIMAL(2, 2)', '-0.5'],
  ['it\'s "odd"', 'VARCHAR', `chr(65279) || 'é"\\' || chr(10)`],
  ['raw', 'BYTES', `from_hex('00ff')`],
  ['id', 'UUID', `'123e4567-e89b-12d3-a456-426614174000'`],
  ['day', 'DATE', `'1969-12-31'`],
  ['clock', 'TIME', `'01:02:03.000004'`],
  ['local', 'TIMESTAMP', `'2024-01-02 03:04:05.123456'`],
  ['instant', 'TIMESTAMP_LTZ', `'1970-01-01 01:00:01+01'`],
  ['grid', 'ARRAY<ARRAY<INTEGER>>', '[[1, NULL], [], NULL]'],
  ['counts', 'MAP<INTEGER, VARCHAR>', `MAP {1: 'a', 2: NULL}`],
  ['place', 'STRUCT<town VARCHAR, "post code" BYTES>', `{town: NULL, 'post code': 'a'::BLOB}`],
] as const

export const COLUMNS: SqlColumn[] = EVERY_TYPE.map(([name, type]) => ({
  name,
  type: parseType(type),
}))
/** A row with values in partition 0, and one of nulls in partition 1. */
export const TWO_ROWS = `VALUES
  (${EVERY_TYPE.map(([, , value]) => value).join(', ')}, 0, 7, 'k', 1000),
  (${EVERY_TYPE.map(() => 'NULL').join(', ')}, 1, 3, NULL, 2000)`

export function outputOf(kind: Relation['kind'], topicId: string, columns = COLUMNS): Relation {
  const query = { id: 'q', select: '', inputs: [], outputTopicId: topicId, table: 'kafka.out' }
  return { ...REJECTED_ROWS, name: 'out', topic: 'out', kind, columns, query }
}

export function fillOutput(sandbox: Sandbox, rows: string, columns = COLUMNS): Promise<void> {
  const own = columns.map(({ name, type }) => `${quoteName(name)} ${duckType(type)}`)
  return sandbox.run(`${REJECTS_DDL}; DELETE FROM rejects;
    CREATE OR REPLACE TABLE output (${own.join(', ')},
      _kafka_partition INTEGER, _kafka_offset BIGINT, _kafka_key BLOB, _event_ms BIGINT);
    INSERT INTO output ${rows}`)
}
