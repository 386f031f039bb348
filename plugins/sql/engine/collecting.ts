// In a sandbox: reads a query's rows until they end or reach a limit.
import type { DuckDBResult } from '@duckdb/node-api'
import { typeText } from '../../../schemas/sql/type-text.ts'
import type { Collected, ResultLimits } from './collect.ts'
import { sqlTypeOf } from './duck-types.ts'
import { rowJson } from './json-values.ts'
import type { Inside } from './sandbox.ts'

/** A row is an object, so a second `id` becomes `id_2`. */
function distinctNames(names: readonly string[]): string[] {
  const taken = new Set(names)
  return names.map((name, index) => {
    if (names.indexOf(name) === index) return name
    let number = 2
    while (taken.has(`${name}_${number}`)) number++
    taken.add(`${name}_${number}`)
    return `${name}_${number}`
  })
}

async function read(result: DuckDBResult, limits: ResultLimits): Promise<Collected> {
  const names = distinctNames(result.columnNames())
  const types = result.columnTypes()
  const columns = types.map((found, index) => {
    const type = sqlTypeOf(found)
    return { name: names[index] ?? '', type: type ? typeText(type) : found.toString() }
  })
  const rows: string[] = []
  const answer = (isTruncated: boolean): Collected => ({
    columns,
    rowsJson: `[${rows.join(',')}]`,
    isTruncated,
  })
  let sizeBytes = '['.length
  for await (const chunk of result) {
    for (let index = 0; index < chunk.rowCount; index++) {
      if (rows.length === limits.resultRows) return answer(true)
      const row = rowJson(names, chunk.getRowValues(index), types)
      sizeBytes += Buffer.byteLength(row) + ','.length
      if (sizeBytes > limits.resultBytes) return answer(true)
      rows.push(row)
    }
  }
  return answer(false)
}

export const operations = {
  async collect(
    { sql, limits }: { sql: string; limits: ResultLimits },
    { connection }: Inside,
  ): Promise<Collected> {
    const result = await connection.stream(sql)
    try {
      return await read(result, limits)
    } finally {
      result.closeSync()
    }
  },
}
