// Takes over the producers that Kafka has known, so that they can go on without it.
import { sql } from 'kysely'
import type { Dialect, Transaction } from '../../../runtime/services.ts'
import { greatest } from '../../../runtime/sql/portable.ts'
import { type Identity, newTransactor, type Transactor } from './state.ts'
import { isStorableId, tablesOf, toRow } from './tables.ts'

export { isStorableId, TRANSACTION_MIGRATIONS, TRANSACTION_TABLES } from './tables.ts'

/** It has no open transaction. */
export interface ImportedTransactor extends Identity {
  readonly transactionalId: string
  readonly timeoutMs: number
  /** Of its last transaction, so that an EndTxn whose answer was lost succeeds when it comes again. */
  readonly outcome?: 'commit' | 'abort' | undefined
}

export interface ImportedProducers {
  /** Above every id that Kafka has given out. */
  readonly nextProducerId: bigint
  readonly transactionalIds: readonly ImportedTransactor[]
}

const PHASES = { commit: 'CompleteCommit', abort: 'CompleteAbort', none: 'Empty' } as const

/** Replaces an earlier import. An id that is not `isStorableId` is left out, as it is refused here. */
export async function importProducers(
  transaction: Transaction,
  dialect: Dialect,
  { nextProducerId, transactionalIds }: ImportedProducers,
): Promise<void> {
  const tables = tablesOf(transaction)
  const next = greatest<bigint>(dialect, sql.ref('next_producer_id'), nextProducerId)
  await tables.updateTable('standalone_coordinator').set({ next_producer_id: next }).execute()
  await tables.deleteFrom('standalone_transactors').execute()
  for (const one of transactionalIds.filter((one) => isStorableId(one.transactionalId))) {
    const state: Transactor = {
      ...newTransactor(one, one.timeoutMs),
      phase: PHASES[one.outcome ?? 'none'],
    }
    const row = toRow(one.transactionalId, state, Date.now())
    await tables.insertInto('standalone_transactors').values(row).execute()
  }
}
