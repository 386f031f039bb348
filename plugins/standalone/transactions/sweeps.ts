// What every worker does unasked: times out, finishes for the dead, and forgets idle ids.
import { sql } from 'kysely'
import { nowMs } from '../../../runtime/sql/portable.ts'
import type { Needs } from '../broker/needs.ts'
import type { Coordinator } from './coordinator.ts'
import { isDecided } from './state.ts'
import { timeOut } from './steps.ts'
import { tablesOf } from './tables.ts'

const MAX_AT_ONCE = 200

/** Throws the first failure, once the other transactions have had their turn. */
export async function endOverdue(
  { database, scope }: Pick<Needs, 'database' | 'scope'>,
  coordinator: Coordinator,
): Promise<void> {
  const due = await tablesOf(database.sql)
    .selectFrom('standalone_transactors')
    .select('transactional_id as id')
    .where('due_ms', '<=', nowMs(database.dialect))
    // Those that keep failing must not keep out the rest.
    .orderBy(sql`random()`)
    .limit(MAX_AT_ONCE)
    .execute()
  const ending = due.map(async ({ id }) => {
    const { state, next } = await coordinator.store.change(id, timeOut)
    if (next) scope.log.info({ transactionalId: id }, 'A transaction has timed out')
    if (state && isDecided(state)) await coordinator.finish(id, state)
  })
  await Promise.allSettled(ending)
  await Promise.all(ending)
}

export async function forgetIdle(
  { database, topics, offsets }: Pick<Needs, 'database' | 'topics' | 'offsets'>,
  expiryMs: number,
): Promise<void> {
  const tables = tablesOf(database.sql)
  await tables
    .deleteFrom('standalone_transactors')
    .where('due_ms', 'is', null)
    .where('changed_ms', '<=', sql<bigint>`${nowMs(database.dialect)} - ${expiryMs}`)
    .execute()
  const counted = tables.selectFrom('standalone_marker_ends').select('topic_id').distinct()
  for (const { topic_id } of await counted.execute()) {
    if (!topics.byId(topic_id)?.deleted) continue
    // While a log is left, an open transaction may still come for a number.
    if ((await offsets.markerCursors(topic_id)).length > 0) continue
    await tables.deleteFrom('standalone_marker_ends').where('topic_id', '=', topic_id).execute()
  }
}
