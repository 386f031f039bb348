// Each topic's running totals of dead letters and of rows that failed a check.
import { sql } from 'kysely'
import type { Database, Transaction } from '../../runtime/services.ts'
import type { RowFaults } from '../../schemas/rows/value-writer.ts'
import type { Reporter } from '../topics/service.ts'
import { tablesOf } from './context.ts'

/** Belongs in the transaction that takes the rows out of the WAL, which commits only once. */
export async function addRowFaults(
  transaction: Transaction,
  topicId: string,
  { deadLetters, failedChecks }: RowFaults,
): Promise<void> {
  if (deadLetters + failedChecks === 0) return
  await sql`
    insert into log_row_faults (topic_id, dead_letters, failed_checks)
    values (${topicId}, ${BigInt(deadLetters)}, ${BigInt(failedChecks)})
    on conflict (topic_id) do update set
      dead_letters = log_row_faults.dead_letters + excluded.dead_letters,
      failed_checks = log_row_faults.failed_checks + excluded.failed_checks`.execute(transaction)
}

export function rowFaultsReporter(database: Database): Reporter {
  return async (topics) => {
    const rows = await tablesOf(database.sql).selectFrom('log_row_faults').selectAll().execute()
    const totals = new Map(rows.map((row) => [row.topic_id, row]))
    return new Map(
      topics.map(({ id }) => {
        const { dead_letters = 0n, failed_checks = 0n } = totals.get(id) ?? {}
        return [id, { dead_letters: Number(dead_letters), failed_checks: Number(failed_checks) }]
      }),
    )
  }
}
