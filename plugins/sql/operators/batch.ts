// The stream's rows in hand, and the way from there to `rejects`.
import { BATCH, type Plan, ROW, rowColumn, seenTable } from '../../../schemas/sql/plan/plan.ts'
import { quoteName, quoteText } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import type { Units } from './isolate.ts'

export const INTO_REJECTS =
  'INSERT INTO rejects (reason, message, topic, "partition", "offset", event_ms, key, value, "row")'

export async function countRows(sandbox: Sandbox, source: string): Promise<number> {
  const [row] = await sandbox.rows<{ n: bigint }>(`SELECT count(*) AS n FROM ${source}`)
  return Number(row?.n)
}

export async function rejectUnparseable(
  sandbox: Sandbox,
  relation: Relation,
  decodedTable: string,
): Promise<void> {
  await sandbox.run(`${INTO_REJECTS}
    SELECT 'unparseable', _kafka_error, ${quoteText(relation.topic)}, _kafka_partition,
      _kafka_offset, _event_ms, _kafka_key, _kafka_value, NULL
    FROM ${quoteName(decodedTable)} WHERE _kafka_error IS NOT NULL`)
}

export class Batch {
  readonly #sandbox: Sandbox
  readonly #stream: Relation
  readonly count: number

  private constructor(sandbox: Sandbox, stream: Relation, count: number) {
    this.#sandbox = sandbox
    this.#stream = stream
    this.count = count
  }

  static async load(sandbox: Sandbox, plan: Plan, decodedTable: string): Promise<Batch> {
    const numbers = plan.lookups.map((_, join) => `, ${ROW} AS ${rowColumn(join)}`)
    await rejectUnparseable(sandbox, plan.stream, decodedTable)
    await sandbox.run(`CREATE OR REPLACE TABLE ${BATCH} AS SELECT * ${numbers.join('')} FROM (
      SELECT *, row_number() OVER () AS ${ROW} FROM ${quoteName(decodedTable)}
      WHERE _kafka_error IS NULL AND _kafka_tombstone IS NOT TRUE)`)
    return new Batch(sandbox, plan.stream, await countRows(sandbox, BATCH))
  }

  /** For a stage that reads the batch and its first joins. */
  units(joins: number): Units {
    const seen = Array.from({ length: joins }, (_, at) => [seenTable(at), rowColumn(at)] as const)
    return {
      count: this.count,
      tables: [[BATCH, ROW], ...seen],
      reject: (numbers, message) => this.reject('failed', message, numbers),
    }
  }

  /** An inner join drops these anyway, but DuckDB may filter first, and raise an error on them. */
  async dropUnmatched(join: number): Promise<void> {
    await this.#sandbox.run(
      `DELETE FROM ${BATCH} WHERE ${ROW} NOT IN (SELECT ${rowColumn(join)} FROM ${seenTable(join)})`,
    )
  }

  /** Takes out of the batch the rows whose numbers a list or a SELECT gives. */
  async reject(reason: 'late' | 'failed', message: string, numbers: string): Promise<void> {
    const { columns, topic } = this.#stream
    const fields = columns.map(({ name }) => `${quoteText(name)}: ${quoteName(name)}`)
    const rows = `FROM ${BATCH} WHERE ${ROW} IN (${numbers})`
    await this.#sandbox.run(`${INTO_REJECTS}
      SELECT '${reason}', ${quoteText(message)}, ${quoteText(topic)}, _kafka_partition,
        _kafka_offset, _event_ms, _kafka_key, _kafka_value, to_json({${fields.join(', ')}}) ${rows};
      DELETE ${rows}`)
  }
}
