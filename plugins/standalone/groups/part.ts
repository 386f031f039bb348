// Consumer groups and their offsets: the handlers, the sweeps, and what transactions need of them.
import type { Transaction } from '../../../runtime/services.ts'
import type { ValuesOf } from '../../../runtime/settings.ts'
import { repeat } from '../../../runtime/waiting.ts'
import type { Handler } from '../broker/handler.ts'
import type { Needs } from '../broker/needs.ts'
import type { View } from '../broker/view.ts'
import { deleteGroups, describeGroups, listGroups } from './admin.ts'
import { classicHandlers } from './classic/handlers.ts'
import { CLASSIC } from './classic/kind.ts'
import { CONSUMER_SETTINGS, consumerHandlers, consumerKind } from './consumer/part.ts'
import type { Context } from './context.ts'
import { isStorable } from './guards.ts'
import { GROUP_MIGRATIONS, GROUP_TABLES } from './import.ts'
import { FLUSH_INTERVAL_MS } from './liveness.ts'
import { type Enrolment, offsetCommit, txnOffsetCommit } from './offsets/commit.ts'
import { offsetFetch } from './offsets/fetch.ts'
import { applyRetention, offsetDelete } from './offsets/removal.ts'
import { GroupOffsets } from './offsets/store.ts'
import { SETTINGS } from './settings.ts'
import { GROUPS_CHANNEL, GroupStore } from './store.ts'

const SWEEP_INTERVAL_MS = 500

export const GROUP_SETTINGS = { ...SETTINGS, ...CONSUMER_SETTINGS }

export interface Groups {
  readonly handlers: readonly Handler[]
  listGroups(view: View): Handler
  transactionalHandlers(coordinator: Enrolment): Handler[]
  /** Applies or drops the producer's pending offsets. Calling it again changes nothing. */
  endTransaction(
    transaction: Transaction,
    groupIds: readonly string[],
    producerId: bigint,
    isCommit: boolean,
  ): Promise<void>
}

export async function openGroups(
  needs: Needs,
  config: ValuesOf<typeof GROUP_SETTINGS>,
): Promise<Groups> {
  const { database, topics, scope, cluster } = needs
  await database.migrate(GROUP_TABLES, GROUP_MIGRATIONS)
  const consumerSessionMs = config['group.consumer.session.timeout.ms']
  const store = new GroupStore(database, [CLASSIC, consumerKind(consumerSessionMs)])
  const context: Context = { database, topics, scope, config, store }

  // Only a worker that clients can reach may judge their silence.
  if (cluster.self.roles.includes('gateway')) {
    scope.defer(database.listen(GROUPS_CHANNEL, (groupId) => store.wake(groupId)))
    keepTime(needs, store)
    const longestSessionMs = Math.max(consumerSessionMs, config['group.max.session.timeout.ms'])
    repeat(scope, 'expiring offsets', config['offsets.retention.check.interval.ms'], async () => {
      await store.liveness.forgetOlderThan(2 * longestSessionMs)
      await applyRetention(context, scope.signal)
    })
  }

  return {
    handlers: [
      ...classicHandlers(store, config, scope.log),
      ...consumerHandlers(needs, config, store),
      ...[offsetCommit, offsetFetch, offsetDelete].map((open) => open(context)),
      ...[describeGroups, deleteGroups].map((open) => open(context)),
    ],
    listGroups: (view) => listGroups(context, view),
    transactionalHandlers: (coordinator) => [txnOffsetCommit(context, coordinator)],
    async endTransaction(transaction, groupIds, producerId, isCommit) {
      for (const groupId of groupIds.filter(isStorable).sort()) {
        if (!(await store.rows.read(transaction, groupId, 'share'))) continue
        await new GroupOffsets(transaction, database.dialect, groupId).settle(producerId, isCommit)
      }
    },
  }
}

function keepTime({ scope, cluster }: Needs, store: GroupStore): void {
  repeat(scope, 'recording heartbeats', FLUSH_INTERVAL_MS, () => store.liveness.flush())
  let workerIds: string[] = []
  repeat(scope, 'expiring group members', SWEEP_INTERVAL_MS, async (signal) => {
    // Clients of a worker that has gone get a whole session in which to find another.
    const liveIds = (await cluster.members()).map(({ id }) => id)
    if (workerIds.some((id) => !liveIds.includes(id))) store.liveness.forgive()
    workerIds = liveIds
    const failures: unknown[] = []
    for (const groupId of await store.dueIds()) {
      if (!signal.aborted) await store.expire(groupId).catch((error) => failures.push(error))
    }
    if (failures.length > 0) throw failures[0]
  })
}
