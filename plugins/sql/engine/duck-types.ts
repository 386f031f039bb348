// In a sandbox: the dialect's type for one of DuckDB's.
import { type DuckDBType, DuckDBTypeId as Id } from '@duckdb/node-api'
import type { Scalar, SqlColumn, SqlType } from '../../../schemas/sql/types.ts'

/** A sum of integers is a HUGEINT. One that does not fit a BIGINT fails when it is cast. */
const SCALARS: Partial<Record<Id, Scalar>> = {
  [Id.BOOLEAN]: 'BOOLEAN',
  [Id.TINYINT]: 'TINYINT',
  [Id.SMALLINT]: 'SMALLINT',
  [Id.UTINYINT]: 'SMALLINT',
  [Id.INTEGER]: 'INTEGER',
  [Id.USMALLINT]: 'INTEGER',
  [Id.BIGINT]: 'BIGINT',
  [Id.UINTEGER]: 'BIGINT',
  [Id.HUGEINT]: 'BIGINT',
  [Id.FLOAT]: 'FLOAT',
  [Id.DOUBLE]: 'DOUBLE',
  [Id.VARCHAR]: 'VARCHAR',
  [Id.ENUM]: 'VARCHAR',
  [Id.BLOB]: 'BYTES',
  [Id.UUID]: 'UUID',
  [Id.DATE]: 'DATE',
  [Id.TIME]: 'TIME',
  [Id.TIMESTAMP]: 'TIMESTAMP',
  [Id.TIMESTAMP_S]: 'TIMESTAMP',
  [Id.TIMESTAMP_MS]: 'TIMESTAMP',
  [Id.TIMESTAMP_TZ]: 'TIMESTAMP_LTZ',
}

/** Undefined where there is none that holds the same values. */
export function sqlTypeOf(type: DuckDBType): SqlType | undefined {
  switch (type.typeId) {
    case Id.DECIMAL:
      return { kind: 'DECIMAL', precision: type.width, scale: type.scale }
    case Id.UBIGINT:
      return { kind: 'DECIMAL', precision: 20, scale: 0 }
    case Id.LIST:
    case Id.ARRAY: {
      const element = sqlTypeOf(type.valueType)
      return element && { kind: 'ARRAY', element }
    }
    case Id.MAP: {
      const [key, value] = [sqlTypeOf(type.keyType), sqlTypeOf(type.valueType)]
      return key && value && { kind: 'MAP', key, value }
    }
    case Id.STRUCT: {
      const fields: SqlColumn[] = []
      for (const [index, entry] of type.entryTypes.entries()) {
        const [name, field] = [type.entryNames[index], sqlTypeOf(entry)]
        if (!name || !field) return undefined
        fields.push({ name, type: field })
      }
      return { kind: 'STRUCT', fields }
    }
    default: {
      const kind = SCALARS[type.typeId]
      return kind && { kind }
    }
  }
}
