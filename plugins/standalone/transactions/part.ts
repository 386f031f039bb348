// Opens the transaction coordinator, which also gives idempotent producers their ids.
import { duration, integer, type ValuesOf } from '../../../runtime/settings.ts'
import { repeat, unlessAborted } from '../../../runtime/waiting.ts'
import { stabilityOf } from '../../diskless/service.ts'
import type { Transactions } from '../../gateway/service.ts'
import type { Handler } from '../broker/handler.ts'
import type { Needs } from '../broker/needs.ts'
import type { View } from '../broker/view.ts'
import { NO_OWNER, startAfresh } from './after-recovery.ts'
import { Coordinator } from './coordinator.ts'
import { describeTransactions, listTransactions } from './listing.ts'
import { forgetOwed } from './outbox.ts'
import { addOffsetsToTxn, addPartitionsToTxn, endTxn, initProducerId } from './requests.ts'
import { type GroupEnrolment, groupEnrolment, partitionEnrolment } from './seam.ts'
import type { PendingOffsets } from './store.ts'
import { endOverdue, forgetIdle } from './sweeps.ts'
import { TRANSACTION_MIGRATIONS, TRANSACTION_TABLES } from './tables.ts'

export const TRANSACTION_SETTINGS = {
  'transaction.max.timeout.ms': duration(
    'Standalone: the longest `transaction.timeout.ms` that a producer may ask for.',
    900_000,
    1,
  ),
  'transactional.id.expiration.ms': integer(
    'Standalone: how long a transactional id is remembered after its last transaction.',
    604_800_000,
    { min: 1 },
  ),
}
type Config = ValuesOf<typeof TRANSACTION_SETTINGS>

const OVERDUE_INTERVAL_MS = 1000
const MAX_IDLE_INTERVAL_MS = 3_600_000

export interface CoordinatorPart extends GroupEnrolment {
  readonly handlers: readonly Handler[]
  readonly transactions: Transactions
  listTransactions(view: View): Handler
}

export async function openCoordinator(
  needs: Needs,
  config: Config,
  groups: PendingOffsets,
): Promise<CoordinatorPart> {
  await needs.database.migrate(TRANSACTION_TABLES, TRANSACTION_MIGRATIONS)
  const coordinator = new Coordinator(needs, groups)
  needs.topics.report(async (topics) => {
    const ids = topics.flatMap(({ id, marks }) => (marks?.transactional ? [id] : []))
    const bounds = await needs.offsets.boundsOfAll(ids)
    return new Map(ids.map((id) => [id, stabilityOf(bounds.get(id) ?? [])]))
  })
  // `recover` is a worker without this role, and must find the logs as the backup has them.
  if (needs.cluster.self.roles.includes('gateway')) {
    await startAfresh(needs, groups)
    sweep(needs, coordinator, config['transactional.id.expiration.ms'])
  }
  return {
    ...groupEnrolment(coordinator),
    transactions: partitionEnrolment(needs, coordinator),
    handlers: [
      initProducerId(needs, coordinator, config['transaction.max.timeout.ms']),
      addPartitionsToTxn(needs),
      addOffsetsToTxn(coordinator),
      endTxn(coordinator),
      describeTransactions(needs, coordinator),
    ],
    listTransactions: (view) => listTransactions(needs, coordinator, view),
  }
}

function sweep(needs: Needs, coordinator: Coordinator, expiryMs: number): void {
  const { scope, database } = needs
  let mayHaveOrphans = true
  repeat(scope, 'ending transactions', OVERDUE_INTERVAL_MS, async (signal) => {
    await unlessAborted(endOverdue(needs, coordinator), signal, 'Ending transactions')
    if (!mayHaveOrphans) return
    await unlessAborted(coordinator.courier.deliver(NO_OWNER), signal, 'Storing markers')
    await forgetOwed(database.sql, NO_OWNER)
    mayHaveOrphans = false
  })
  const intervalMs = Math.min(Math.max(expiryMs, OVERDUE_INTERVAL_MS), MAX_IDLE_INTERVAL_MS)
  repeat(scope, 'forgetting transactional ids', intervalMs, () => forgetIdle(needs, expiryMs))
}
