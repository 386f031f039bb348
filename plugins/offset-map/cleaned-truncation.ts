// A cleaned log cannot be cut short: the records that go may have displaced older ones, which Kafka
// still has. So a truncation that reaches into its files takes all of it, to be copied again.
import type { Transaction } from '../../runtime/services.ts'
import { tablesOf } from './context.ts'

/** Lowers `ends`, by partition, to the log's start if that is so. Stores nothing. */
export async function restartIfCleaned(
  transaction: Transaction,
  topicId: string,
  ends: Map<number, bigint>,
): Promise<boolean> {
  const rows = await tablesOf(transaction)
    .selectFrom('log_partitions as p')
    .innerJoin('log_cleanings as c', 'c.topic_id', 'p.topic_id')
    .select(['p.partition_index', 'p.log_start', 'p.compacted_to'])
    .where('p.topic_id', '=', topicId)
    .execute()
  const endOf = (partition: bigint): bigint | number => ends.get(Number(partition)) ?? Infinity
  if (rows.every((row) => endOf(row.partition_index) >= row.compacted_to)) return false
  for (const { partition_index, log_start } of rows) {
    if (log_start < endOf(partition_index)) ends.set(Number(partition_index), log_start)
  }
  return true
}

export async function forgetCleaning(transaction: Transaction, topicId: string): Promise<void> {
  await tablesOf(transaction).deleteFrom('log_cleanings').where('topic_id', '=', topicId).execute()
}
