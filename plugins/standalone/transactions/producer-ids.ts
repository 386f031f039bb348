// Gives out producer ids, each only once.
import { sql } from 'kysely'
import type { Dialect, Transaction } from '../../../runtime/services.ts'
import { greatest, nowMs } from '../../../runtime/sql/portable.ts'
import { tablesOf } from './tables.ts'

/** More than can be given out, and few enough that an id fits a JavaScript number. */
const IDS_PER_MS = 1000

/** Ids keep up with the clock, so that a database from a backup repeats none. */
export async function takeProducerId(transaction: Transaction, dialect: Dialect): Promise<bigint> {
  const floor = sql`${nowMs(dialect)} * ${sql.lit(IDS_PER_MS)}`
  const { next_producer_id } = await tablesOf(transaction)
    .updateTable('standalone_coordinator')
    .set({ next_producer_id: sql`${greatest(dialect, sql.ref('next_producer_id'), floor)} + 1` })
    .returning('next_producer_id')
    .executeTakeFirstOrThrow()
  return next_producer_id - 1n
}
