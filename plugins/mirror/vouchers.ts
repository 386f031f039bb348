// How long a mirror can be sure that Kafka's cleaner has taken nothing that it needs.
//
// The cleaner removes a tombstone, or a transaction's marker, `delete.retention.ms` after the
// records that it overrules. So a mirror that had everything at some moment, or nothing yet, has
// that long to get what came afterwards.
import type { Migration, Transaction } from '../../runtime/services.ts'
import type { TopicConfigs } from '../gateway/service.ts'
import type { Needs } from './needs.ts'

export interface Voucher {
  readonly sinceMs: number
  /** The lowest `delete.retention.ms` since then. Raising it does not move what was stamped. */
  readonly retentionMs: number
}

export const NO_VOUCHER: Voucher = { sinceMs: 0, retentionMs: 0 }
const NEVER_CLEANED_MS = Number.MAX_SAFE_INTEGER

/** Settings that the worker may not read are taken for the worst. */
export function retentionMsOf({ settings, defaults }: TopicConfigs): number {
  const { 'cleanup.policy': policy, 'delete.retention.ms': text } = { ...defaults, ...settings }
  if (policy !== undefined && !policy.includes('compact')) return NEVER_CLEANED_MS
  return Math.min(Number(text) || 0, NEVER_CLEANED_MS)
}

/** After half the time: Kafka counts from when a cleaning began, and workers' clocks differ. */
export function hasLapsed({ sinceMs, retentionMs }: Voucher, nowMs: number): boolean {
  return nowMs - sinceMs >= retentionMs / 2
}

export function weakest(one: Voucher, other: Voucher): Voucher {
  return {
    sinceMs: Math.min(one.sinceMs, other.sinceMs),
    retentionMs: Math.min(one.retentionMs, other.retentionMs),
  }
}

type Tables = {
  mirror_vouchers: { topic_id: string; since_ms: bigint; retention_ms: bigint; ends: string }
}
type Stores = Pick<Needs, 'database' | 'offsets'>

export const migrations: readonly Migration[] = [
  (sql) =>
    sql.schema
      .createTable('mirror_vouchers')
      .addColumn('topic_id', 'text', (column) => column.primaryKey())
      .addColumn('since_ms', 'bigint', (column) => column.notNull())
      .addColumn('retention_ms', 'bigint', (column) => column.notNull())
      .addColumn('ends', 'text', (column) => column.notNull())
      .execute(),
]

/** It is void if the log has since lost its end, to a cancel or a recovery. */
export async function loadVoucher(
  { database, offsets }: Stores,
  topicId: string,
): Promise<Voucher> {
  const row = await database.sql
    .withTables<Tables>()
    .selectFrom('mirror_vouchers')
    .selectAll()
    .where('topic_id', '=', topicId)
    .executeTakeFirst()
  if (row === undefined) return NO_VOUCHER
  const bounds = await offsets.bounds(topicId)
  const isCut = row.ends
    .split(',')
    .some((end, at) => (bounds[at]?.highWatermark ?? 0n) < BigInt(end))
  return isCut
    ? NO_VOUCHER
    : { sinceMs: Number(row.since_ms), retentionMs: Number(row.retention_ms) }
}

export async function dropVoucher(transaction: Transaction, topicId: string): Promise<void> {
  const tables = transaction.withTables<Tables>()
  await tables.deleteFrom('mirror_vouchers').where('topic_id', '=', topicId).execute()
}

export async function saveVoucher(
  { database, offsets }: Stores,
  topicId: string,
  voucher: Voucher,
): Promise<void> {
  const ends = (await offsets.bounds(topicId)).map(({ highWatermark }) => highWatermark).join()
  const values = {
    ends,
    since_ms: BigInt(voucher.sinceMs),
    retention_ms: BigInt(voucher.retentionMs),
  }
  await database.transaction(async (transaction) => {
    await transaction
      .withTables<Tables>()
      .insertInto('mirror_vouchers')
      .values({ topic_id: topicId, ...values })
      .onConflict((conflict) => conflict.column('topic_id').doUpdateSet(values))
      .execute()
  })
}
