// Reads, locks and writes a group's row, and parses each revision of it only once.
import { randomUUID } from 'node:crypto'
import { sql } from 'kysely'
import { LRUCache } from 'lru-cache'
import type { Dialect, Transaction } from '../../../runtime/services.ts'
import { rowLock } from '../../../runtime/sql/portable.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Group, GroupKind, Moment } from './kind.ts'
import type { Tables } from './tables.ts'

/** Of a whole group as JSON, with its members' subscriptions and assignments. */
const MAX_GROUP_BYTES = 32 * 2 ** 20
const CACHE_BYTES = 2 * MAX_GROUP_BYTES
/** The type of a row that is only there to be locked. It is never committed. */
const ABSENT = 'absent'

export class GroupTooLarge extends IcebridgeError {
  constructor(groupId: string) {
    const limit = `${MAX_GROUP_BYTES} bytes of subscriptions and assignments`
    super('invalid', `The group ${groupId} would hold over ${limit}. Divide it.`)
  }
}

export class GroupRows {
  readonly #dialect: Dialect
  readonly #kinds: readonly GroupKind[]
  readonly #parsed = new LRUCache<string, { revision: string; group: Group }>({
    maxSize: CACHE_BYTES,
  })

  constructor(dialect: Dialect, kinds: readonly GroupKind[]) {
    this.#dialect = dialect
    this.#kinds = kinds
  }

  kindOf(group: { readonly type: string }): GroupKind {
    const kind = this.#kinds.find(({ type }) => type === group.type)
    if (kind) return kind
    throw new IcebridgeError('corrupt', `This version knows no ${group.type} groups. Upgrade it.`)
  }

  async read(
    transaction: Transaction,
    groupId: string,
    lock?: 'update' | 'share',
  ): Promise<Group | undefined> {
    const known = this.#parsed.get(groupId)
    const state = sql<string>`case when revision = ${known?.revision ?? ''} then '' else state end`
    const row = await transaction
      .withTables<Tables>()
      .selectFrom('standalone_groups')
      .select(['type', 'version', 'revision', state.as('state')])
      .where('group_id', '=', groupId)
      .modifyEnd(lock ? rowLock(this.#dialect, lock) : sql``)
      .executeTakeFirst()
    if (!row) return undefined
    if (row.revision === known?.revision) return known.group
    const { type, version } = this.kindOf(row)
    if (Number(row.version) !== version) {
      const cause = `The group ${groupId} is stored in format ${row.version}, not ${version}`
      throw new IcebridgeError('corrupt', `${cause}. Upgrade this worker.`)
    }
    const group: Group = { type, state: JSON.parse(row.state) }
    this.#parsed.set(groupId, { revision: row.revision, group }, { size: row.state.length })
    return group
  }

  /** Locks even a group that does not exist. The caller must then `write` or `remove` it. */
  async lock(transaction: Transaction, groupId: string): Promise<Group | undefined> {
    for (;;) {
      const group = await this.read(transaction, groupId, 'update')
      if (group) return group
      const inserted = await transaction
        .withTables<Tables>()
        .insertInto('standalone_groups')
        .values({ group_id: groupId, type: ABSENT, version: 0n, revision: ABSENT, state: '' })
        .onConflict((conflict) => conflict.doNothing())
        .returning('group_id')
        .executeTakeFirst()
      if (inserted) return undefined
    }
  }

  async write(transaction: Transaction, groupId: string, group: Group, at: Moment): Promise<void> {
    const kind = this.kindOf(group)
    const state = JSON.stringify(group.state)
    if (state.length > MAX_GROUP_BYTES) throw new GroupTooLarge(groupId)
    const revision = randomUUID()
    const emptySince = sql<bigint>`coalesce(empty_since_ms, ${BigInt(at.nowMs)})`
    await transaction
      .withTables<Tables>()
      .updateTable('standalone_groups')
      .set({
        type: kind.type,
        version: BigInt(kind.version),
        revision,
        state,
        due_ms: this.#due(group, at),
        empty_since_ms: kind.summary(group.state).isEmpty ? emptySince : null,
      })
      .where('group_id', '=', groupId)
      .execute()
    this.#parsed.set(groupId, { revision, group }, { size: state.length })
  }

  async reschedule(
    transaction: Transaction,
    groupId: string,
    group: Group,
    at: Moment,
  ): Promise<void> {
    await transaction
      .withTables<Tables>()
      .updateTable('standalone_groups')
      .set({ due_ms: this.#due(group, at) })
      .where('group_id', '=', groupId)
      .execute()
  }

  async remove(transaction: Transaction, groupId: string): Promise<void> {
    const tables = transaction.withTables<Tables>()
    for (const table of ['groups', 'offsets', 'pending_offsets'] as const) {
      await tables.deleteFrom(`standalone_${table}`).where('group_id', '=', groupId).execute()
    }
  }

  #due(group: Group, at: Moment): bigint | null {
    const dueMs = this.kindOf(group).dueMs(group.state, at)
    return dueMs === undefined ? null : BigInt(Math.ceil(dueMs))
  }
}
