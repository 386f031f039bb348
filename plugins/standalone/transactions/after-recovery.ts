// After `recover`, the logs are up to date but the coordinator's state is the backup's, and cannot
// say how an open transaction should end. So those are aborted, and every producer starts anew.
import type { Transaction } from '../../../runtime/services.ts'
import { rowLock } from '../../../runtime/sql/portable.ts'
import type { PartitionKey } from '../../offset-map/service.ts'
import { countRecoveries } from '../../recovery/service.ts'
import type { Needs } from '../broker/needs.ts'
import { owe } from './outbox.ts'
import { commits, type Identity, LAST_EPOCH } from './state.ts'
import type { PendingOffsets } from './store.ts'
import { tablesOf, toState } from './tables.ts'

/** Owns the markers of forgotten ids. No producer can have this one. */
export const NO_OWNER = ''

type Services = Pick<Needs, 'database' | 'installation' | 'topics' | 'offsets'>
type Open = PartitionKey & Identity

/** Acts once for each recovery, in whichever worker comes first. Deliver for `NO_OWNER` then. */
export async function startAfresh(needs: Services, groups: PendingOffsets): Promise<void> {
  const { database, installation } = needs
  const recoveries = BigInt(await countRecoveries(installation))
  const seenIn = (handle: Transaction) =>
    tablesOf(handle).selectFrom('standalone_coordinator').select('recoveries')
  if ((await seenIn(database.sql).executeTakeFirstOrThrow()).recoveries === recoveries) return

  const open = recoveries > 0n ? await openTransactions(needs) : []
  await database.transaction(async (transaction) => {
    const locking = seenIn(transaction).modifyEnd(rowLock(database.dialect, 'update'))
    const seen = (await locking.executeTakeFirstOrThrow()).recoveries
    if (seen === recoveries) return
    // Before the first start, the only ids are those imported from Kafka.
    if (seen !== null) await forgetEveryId(transaction, groups)
    for (const { producerId, producerEpoch, ...key } of open) {
      const fence = { producerId, producerEpoch: Math.min(producerEpoch, LAST_EPOCH) + 1 }
      await owe(needs, transaction, NO_OWNER, [key], { ...fence, isCommit: false })
    }
    await tablesOf(transaction).updateTable('standalone_coordinator').set({ recoveries }).execute()
  })
}

/** What the backup had decided still stands, and its markers come before the aborts. */
async function forgetEveryId(transaction: Transaction, groups: PendingOffsets): Promise<void> {
  const tables = tablesOf(transaction)
  const unfinished = tables.selectFrom('standalone_transactors').where('due_ms', 'is not', null)
  for (const state of (await unfinished.selectAll().execute()).map(toState)) {
    if (state.groupIds.length === 0) continue
    await groups.endTransaction(transaction, state.groupIds, state.producerId, commits(state))
  }
  await tables.deleteFrom('standalone_transactors').execute()
  await tables.updateTable('standalone_markers').set({ transactional_id: NO_OWNER }).execute()
}

async function openTransactions({ topics, offsets }: Services): Promise<Open[]> {
  const open: Open[] = []
  for (const { id: topicId } of topics.all()) {
    for (const [partition, { firstOpen }] of (await offsets.bounds(topicId)).entries()) {
      if (firstOpen === undefined) continue
      const producers = await offsets.producers({ topicId, partition })
      for (const { producerId, producerEpoch, openedAt } of producers) {
        if (openedAt !== undefined) open.push({ topicId, partition, producerId, producerEpoch })
      }
    }
  }
  return open
}
