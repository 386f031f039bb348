// Who has been heard from: heartbeats gather in memory, and are written together once a second.
import { sql } from 'kysely'
import type { Database, Transaction } from '../../../runtime/services.ts'
import { bulkRows, greatest, nowMs } from '../../../runtime/sql/portable.ts'
import type { Moment } from './kind.ts'
import type { Tables } from './tables.ts'

export const FLUSH_INTERVAL_MS = 1000
/** A member may have been heard this much later than is written, by a worker about to say so. */
const UNWRITTEN_MS = FLUSH_INTERVAL_MS + 500
/** A longer gap between two flushes means that this worker or the database was away. */
const AWAY_MS = 3 * FLUSH_INTERVAL_MS
const COLUMNS = { group_id: 'text', member_id: 'text' } as const

export class Liveness {
  readonly #database: Database
  #unwritten = new Map<string, { group_id: string; member_id: string }>()
  #flushedMs = 0
  #awakeSinceMs = 0

  constructor(database: Database) {
    this.#database = database
  }

  heard(groupId: string, memberId: string): void {
    this.#unwritten.set(`${groupId}\0${memberId}`, { group_id: groupId, member_id: memberId })
  }

  /** Gives every member a whole timeout from now on. */
  forgive(): void {
    this.#flushedMs = 0
  }

  async flush(): Promise<void> {
    const { dialect, sql: tables } = this.#database
    const written = this.#unwritten
    this.#unwritten = new Map()
    try {
      if (written.size > 0) {
        const given = bulkRows(dialect, 'given', COLUMNS, [...written.values()])
        const stored = sql.ref('standalone_heartbeats.heard_ms')
        await tables
          .withTables<Tables>()
          .insertInto('standalone_heartbeats')
          .columns(['group_id', 'member_id', 'heard_ms'])
          .expression(
            tables
              .selectFrom(given)
              .select(['group_id', 'member_id', nowMs(dialect).as('heard_ms')])
              .where(sql<boolean>`true`)
              .orderBy('group_id')
              .orderBy('member_id'),
          )
          .onConflict((conflict) =>
            conflict
              .columns(['group_id', 'member_id'])
              .doUpdateSet({ heard_ms: greatest<bigint>(dialect, stored, nowMs(dialect)) }),
          )
          .execute()
      }
      const now = await this.nowMs(tables)
      this.#awakeSinceMs = this.#awakeSince(now)
      this.#flushedMs = now
    } catch (error) {
      for (const [key, member] of written) this.#unwritten.set(key, member)
      this.forgive()
      throw error
    }
  }

  async forgetOlderThan(ageMs: number): Promise<void> {
    const tables = this.#database.sql.withTables<Tables>()
    const cutoffMs = BigInt((await this.nowMs(this.#database.sql)) - ageMs)
    await tables.deleteFrom('standalone_heartbeats').where('heard_ms', '<', cutoffMs).execute()
  }

  async nowMs(transaction: Transaction): Promise<number> {
    const now = nowMs(this.#database.dialect).as('now')
    return Number((await transaction.selectNoFrom(now).executeTakeFirstOrThrow()).now)
  }

  async moment(transaction: Transaction, groupId: string): Promise<Moment> {
    const rows = await transaction
      .withTables<Tables>()
      .selectFrom('standalone_heartbeats')
      .select(['member_id', 'heard_ms'])
      .where('group_id', '=', groupId)
      .execute()
    const written = new Map(rows.map((row) => [row.member_id, Number(row.heard_ms)]))
    const now = await this.nowMs(transaction)
    const awakeSinceMs = this.#awakeSince(now)
    const heardMs = (memberId: string): number =>
      this.#unwritten.has(`${groupId}\0${memberId}`)
        ? now
        : Math.max(awakeSinceMs, (written.get(memberId) ?? 0) + UNWRITTEN_MS)
    return { nowMs: now, awakeSinceMs, heardMs }
  }

  #awakeSince(now: number): number {
    return now - this.#flushedMs > AWAY_MS ? now : this.#awakeSinceMs
  }
}
