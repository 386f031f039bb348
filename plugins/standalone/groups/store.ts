// Groups in SQL. Any worker changes any group, by a pure step under the lock of the group's row.
import type { Database, Transaction } from '../../../runtime/services.ts'
import { nowMs } from '../../../runtime/sql/portable.ts'
import { Bell } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Group, GroupKind, Moment } from './kind.ts'
import { Liveness } from './liveness.ts'
import { GroupRows } from './rows.ts'
import type { Tables } from './tables.ts'

export const GROUPS_CHANNEL = 'standalone_groups'
const POLL_MS = 1000
const MAX_GROUPS_PER_SWEEP = 200

export interface Outcome<Answer> {
  /** Absent, or with the same `state` object, writes nothing. Null deletes it, with its offsets. */
  readonly group?: Group | null | undefined
  readonly answer: Answer
}

export type Step<Answer> = (
  group: Group | undefined,
  moment: Moment,
  transaction: Transaction,
) => Outcome<Answer> | Promise<Outcome<Answer>>

export class GroupStore {
  readonly liveness: Liveness
  readonly rows: GroupRows
  readonly #database: Database
  readonly #waiting = new Map<string, { bell: Bell; count: number }>()

  constructor(database: Database, kinds: readonly GroupKind[]) {
    this.#database = database
    this.liveness = new Liveness(database)
    this.rows = new GroupRows(database.dialect, kinds)
  }

  /** One small query, unless the group has changed. */
  read(groupId: string): Promise<Group | undefined> {
    return this.rows.read(this.#database.sql, groupId)
  }

  /** Keeps a member's session alive, with no write of its own. Only for members that exist. */
  heard(groupId: string, memberId: string): void {
    this.liveness.heard(groupId, memberId)
  }

  /** Durable when it resolves. Throws `GroupTooLarge` and changes nothing beyond the bound. */
  async change<Answer>(groupId: string, step: Step<Answer>): Promise<Answer> {
    let isChanged = false
    const answer = await this.#database.transaction(async (transaction) => {
      const before = await this.rows.lock(transaction, groupId)
      const moment = await this.liveness.moment(transaction, groupId)
      const { group = before, answer } = await step(before, moment, transaction)
      isChanged = group?.state !== before?.state
      if (!group) await this.rows.remove(transaction, groupId)
      else if (isChanged) await this.rows.write(transaction, groupId, group, moment)
      return answer
    })
    if (isChanged) this.#database.notify(GROUPS_CHANNEL, groupId)
    return answer
  }

  /** Looks at the group whenever it may have changed, until `look` has an answer. */
  async waitFor<Answer>(
    groupId: string,
    signal: AbortSignal,
    look: (group: Group | undefined) => Answer | undefined,
  ): Promise<Answer> {
    const waiting = this.#waiting.get(groupId) ?? { bell: new Bell(), count: 0 }
    this.#waiting.set(groupId, waiting)
    waiting.count++
    try {
      while (!signal.aborted) {
        const since = waiting.bell.rings
        const answer = look(await this.read(groupId))
        if (answer !== undefined) return answer
        await waiting.bell.wait(POLL_MS, signal, since)
      }
      throw new IcebridgeError('unavailable', 'The connection closed while its group rebalanced.')
    } finally {
      if (--waiting.count === 0) this.#waiting.delete(groupId)
    }
  }

  wake(groupId: string): void {
    this.#waiting.get(groupId)?.bell.ring()
  }

  async ids(): Promise<string[]> {
    const rows = await this.#selectIds().orderBy('group_id').execute()
    return rows.map((row) => row.group_id)
  }

  /** The groups in which a timeout may have passed. */
  async dueIds(): Promise<string[]> {
    const rows = await this.#selectIds()
      .where('due_ms', '<=', nowMs(this.#database.dialect))
      .orderBy('due_ms')
      .limit(MAX_GROUPS_PER_SWEEP)
      .execute()
    return rows.map((row) => row.group_id)
  }

  expire(groupId: string): Promise<void> {
    return this.change(groupId, async (group, moment, transaction) => {
      if (!group) return { answer: undefined }
      const state = this.rows.kindOf(group).expire(group.state, moment)
      if (state === group.state) await this.rows.reschedule(transaction, groupId, group, moment)
      return { group: { type: group.type, state }, answer: undefined }
    })
  }

  #selectIds() {
    return this.#database.sql
      .withTables<Tables>()
      .selectFrom('standalone_groups')
      .select('group_id')
  }
}
