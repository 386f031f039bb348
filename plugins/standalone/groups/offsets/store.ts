// Committed offsets and those pending in transactions. A writer holds a lock on the group's row.
import { type Expression, type SqlBool, sql } from 'kysely'
import type { Dialect, Transaction } from '../../../../runtime/services.ts'
import { bulkRows, nowMs } from '../../../../runtime/sql/portable.ts'
import type { OffsetColumns, Tables } from '../tables.ts'

export interface Place {
  readonly topicId: string
  readonly partition: number
}

export interface Offset extends Place {
  readonly offset: bigint
  readonly leaderEpoch: number
  readonly metadata: string
}

const KEY = ['group_id', 'topic_id', 'partition'] as const
const VALUES = ['committed_offset', 'leader_epoch', 'metadata', 'committed_ms'] as const
const PLACE_COLUMNS = { topic_id: 'text', partition: 'bigint' } as const
const OFFSET_COLUMNS = {
  ...PLACE_COLUMNS,
  committed_offset: 'bigint',
  leader_epoch: 'bigint',
  metadata: 'text',
} as const
const OVERWRITE = Object.fromEntries(VALUES.map((name) => [name, sql.ref(`excluded.${name}`)]))

export function keyOf({ topicId, partition }: Place): string {
  return `${topicId}:${partition}`
}

function placeOf(row: Pick<OffsetColumns, 'topic_id' | 'partition'>): Place {
  return { topicId: row.topic_id, partition: Number(row.partition) }
}

function offsetOf(row: OffsetColumns): Offset {
  return {
    ...placeOf(row),
    offset: row.committed_offset,
    leaderEpoch: Number(row.leader_epoch),
    metadata: JSON.parse(row.metadata),
  }
}

/** One group's offsets, through one transaction or none. */
export class GroupOffsets {
  readonly #sql
  readonly #dialect: Dialect
  readonly #groupId: string

  constructor(transaction: Transaction, dialect: Dialect, groupId: string) {
    this.#sql = transaction.withTables<Tables>()
    this.#dialect = dialect
    this.#groupId = groupId
  }

  async committed(): Promise<(Offset & { committedMs: number })[]> {
    const rows = await this.#sql
      .selectFrom('standalone_offsets')
      .selectAll()
      .where('group_id', '=', this.#groupId)
      .orderBy('topic_id')
      .orderBy('partition')
      .execute()
    return rows.map((row) => ({ ...offsetOf(row), committedMs: Number(row.committed_ms) }))
  }

  async pending(): Promise<Place[]> {
    const rows = await this.#sql
      .selectFrom('standalone_pending_offsets')
      .select(['topic_id', 'partition'])
      .where('group_id', '=', this.#groupId)
      .execute()
    return rows.map(placeOf)
  }

  /** As in Kafka, the offset that was sent last wins, however late a transaction commits. */
  async commit(offsets: readonly Offset[]): Promise<void> {
    await this.#sql
      .updateTable('standalone_pending_offsets')
      .set({ superseded: 1n })
      .where(this.#isAt(offsets))
      .execute()
    await this.#overwrite(offsets)
  }

  async stage(producerId: bigint, offsets: readonly Offset[]): Promise<void> {
    const producer = sql`cast(${producerId} as bigint)`.as('producer_id')
    await this.#sql
      .insertInto('standalone_pending_offsets')
      .columns([...KEY, ...VALUES, 'producer_id', 'superseded'])
      .expression(this.#given(offsets).select([producer, sql`0`.as('superseded')]))
      .onConflict((conflict) =>
        conflict.columns([...KEY, 'producer_id']).doUpdateSet({ ...OVERWRITE, superseded: 0n }),
      )
      .execute()
  }

  async settle(producerId: bigint, isCommit: boolean): Promise<void> {
    if (isCommit) await this.#supersedeOlderThan(producerId)
    const rows = await this.#sql
      .deleteFrom('standalone_pending_offsets')
      .where('group_id', '=', this.#groupId)
      .where('producer_id', '=', producerId)
      .returningAll()
      .execute()
    const offsets = rows.filter((row) => row.superseded === 0n).map(offsetOf)
    if (isCommit && offsets.length > 0) await this.#overwrite(offsets)
  }

  async remove(places: readonly Place[]): Promise<void> {
    if (places.length === 0) return
    for (const table of ['standalone_pending_offsets', 'standalone_offsets'] as const) {
      await this.#sql.deleteFrom(table).where(this.#isAt(places)).execute()
    }
  }

  /** Another transaction that sent its offsets earlier must not take them back by ending later. */
  async #supersedeOlderThan(producerId: bigint): Promise<void> {
    await sql`
      update standalone_pending_offsets as older set superseded = 1
      where group_id = ${this.#groupId} and exists (
        select 1 from standalone_pending_offsets as own
        where own.group_id = older.group_id and own.producer_id = ${producerId}
          and own.topic_id = older.topic_id and own."partition" = older."partition"
          and own.committed_ms > older.committed_ms)`.execute(this.#sql)
  }

  async #overwrite(offsets: readonly Offset[]): Promise<void> {
    await this.#sql
      .insertInto('standalone_offsets')
      .columns([...KEY, ...VALUES])
      .expression(this.#given(offsets))
      .onConflict((conflict) => conflict.columns(KEY).doUpdateSet(OVERWRITE))
      .execute()
  }

  /** The last for each partition, in one order for all writers, so that they cannot deadlock. */
  #given(offsets: readonly Offset[]) {
    const rows = [...new Map(offsets.map((one) => [keyOf(one), one])).values()].map((one) => ({
      topic_id: one.topicId,
      partition: one.partition,
      committed_offset: one.offset,
      leader_epoch: one.leaderEpoch,
      metadata: JSON.stringify(one.metadata),
    }))
    return this.#sql
      .selectFrom(bulkRows(this.#dialect, 'given', OFFSET_COLUMNS, rows))
      .select(sql`cast(${this.#groupId} as text)`.as('group_id'))
      .select(['topic_id', 'partition', 'committed_offset', 'leader_epoch', 'metadata'])
      .select(nowMs(this.#dialect).as('committed_ms'))
      .where(sql<boolean>`true`)
      .orderBy('topic_id')
      .orderBy('partition')
  }

  #isAt(places: readonly Place[]): Expression<SqlBool> {
    const rows = places.map(({ topicId, partition }) => ({ topic_id: topicId, partition }))
    const given = this.#sql
      .selectFrom(bulkRows(this.#dialect, 'given', PLACE_COLUMNS, rows))
      .selectAll()
    return sql`group_id = ${this.#groupId} and (topic_id, "partition") in ${given}`
  }
}
