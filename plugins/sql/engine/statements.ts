// In a sandbox: runs and describes statements.
import type { SqlColumn } from '../../../schemas/sql/types.ts'
import { sqlTypeOf } from './duck-types.ts'
import { EngineError } from './errors.ts'
import type { Inside } from './sandbox.ts'

export const operations = {
  async run(sql: string, { connection }: Inside): Promise<void> {
    const result = await connection.run(sql)
    result.closeSync()
  },

  async rows(sql: string, { connection }: Inside): Promise<unknown[]> {
    const result = await connection.run(sql)
    try {
      return await result.getRowObjectsJS()
    } finally {
      result.closeSync()
    }
  },

  async describe(sql: string, { connection }: Inside): Promise<SqlColumn[]> {
    const prepared = await connection.prepare(sql)
    try {
      return Array.from({ length: prepared.columnCount }, (_, index) => {
        const name = prepared.columnName(index)
        const found = prepared.columnType(index)
        const type = sqlTypeOf(found)
        if (type) return { name, type }
        throw new EngineError(
          `The column ${name} has the type ${found}, which cannot be stored. Give it another, as in CAST(… AS VARCHAR).`,
        )
      })
    } finally {
      prepared.destroySync()
    }
  },
}
