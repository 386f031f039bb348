// Applies steps to the stored state of transactional ids, with all that has to change with them.
import { sql } from 'kysely'
import type { Transaction } from '../../../runtime/services.ts'
import { nowMs, rowLock } from '../../../runtime/sql/portable.ts'
import type { Needs } from '../broker/needs.ts'
import { forgetOwed, owe } from './outbox.ts'
import { takeProducerId } from './producer-ids.ts'
import {
  commits,
  identityOf,
  isDecided,
  needsProducerId,
  type Outcome,
  type Step,
  type Transactor,
} from './state.ts'
import { isStorableId, tablesOf, toRow, toState } from './tables.ts'

/** What the group coordinator does for this one. */
export interface PendingOffsets {
  endTransaction(
    transaction: Transaction,
    groupIds: readonly string[],
    producerId: bigint,
    isCommit: boolean,
  ): Promise<void>
}

export interface Changed extends Outcome {
  /** After the step. */
  readonly state: Transactor | undefined
}

type Services = Pick<Needs, 'database' | 'offsets'>

export class Store {
  readonly #needs: Services
  readonly #groups: PendingOffsets

  constructor(needs: Services, groups: PendingOffsets) {
    this.#needs = needs
    this.#groups = groups
  }

  /** Within a transaction, the state cannot change before the commit. */
  async read(id: string, transaction?: Transaction): Promise<Transactor | undefined> {
    if (!isStorableId(id)) return undefined
    const { dialect, sql: handle } = this.#needs.database
    const row = await tablesOf(transaction ?? handle)
      .selectFrom('standalone_transactors')
      .selectAll()
      .where('transactional_id', '=', id)
      .$if(transaction !== undefined, (query) => query.modifyEnd(rowLock(dialect, 'update')))
      .executeTakeFirst()
    return row && toState(row)
  }

  /** Durable when it resolves. */
  async change(id: string, step: Step): Promise<Changed> {
    const changed = await this.#needs.database.transaction((transaction) =>
      this.#apply(transaction, id, step),
    )
    return changed ?? this.change(id, step)
  }

  /** Nothing if another worker has created the id meanwhile. */
  async #apply(transaction: Transaction, id: string, step: Step): Promise<Changed | undefined> {
    const { dialect } = this.#needs.database
    const before = await this.read(id, transaction)
    const clock = await sql<{ now: bigint }>`select ${nowMs(dialect)} as now`.execute(transaction)
    let moment = { nowMs: Number(clock.rows[0]?.now), freshProducerId: -1n }
    let outcome = step(before, moment)
    // A request that changes nothing costs no write.
    if (outcome.next && needsProducerId(before)) {
      moment = { ...moment, freshProducerId: await takeProducerId(transaction, dialect) }
      outcome = step(before, moment)
    }
    const { next } = outcome
    if (next === undefined) return { ...outcome, state: before }

    const tables = tablesOf(transaction)
    const row = toRow(id, next, moment.nowMs)
    if (before === undefined) {
      const created = await tables
        .insertInto('standalone_transactors')
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .returning('phase')
        .executeTakeFirst()
      return created && { ...outcome, state: next }
    }
    await tables
      .updateTable('standalone_transactors')
      .set(row)
      .where('transactional_id', '=', id)
      .execute()
    if (isDecided(next)) await this.#onDecided(transaction, id, next)
    else if (isDecided(before)) await this.#onCompleted(transaction, id, before)
    return { ...outcome, state: next }
  }

  #onDecided(transaction: Transaction, id: string, state: Transactor): Promise<void> {
    const keys = Object.entries(state.partitions).flatMap(([topicId, partitions]) =>
      partitions.map((partition) => ({ topicId, partition })),
    )
    const verdict = { ...identityOf(state), isCommit: commits(state) }
    return owe(this.#needs, transaction, id, keys, verdict)
  }

  /** Offsets come last, so whoever resumes from them can read all that was written before them. */
  async #onCompleted(transaction: Transaction, id: string, decided: Transactor): Promise<void> {
    await forgetOwed(transaction, id)
    const { groupIds, producerId } = decided
    if (groupIds.length === 0) return
    await this.#groups.endTransaction(transaction, groupIds, producerId, commits(decided))
  }
}
