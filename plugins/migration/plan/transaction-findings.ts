// What transactions and key compaction mean for a migration, and the rights that they take.
import type { SettingTexts } from '../../../runtime/settings.ts'
import type { KafkaClient } from '../../classic/service.ts'
import { seesAllTransactions } from '../transactions.ts'
import { cutoverBlocker, type Finding, warning } from './finding.ts'

export const TRANSACTIONS_WARNING = warning(
  'transactions',
  'it has transactional producers, and the way back to Kafka ends with their first write after the cutover',
  'Run "icebridge verify" while it is still mirroring.',
)

/** `config` has Kafka's settings and ours, with their defaults. */
export function compactionFindings(config: SettingTexts): Finding[] {
  const isShared = (config['iceberg.mode']?.trim().toLowerCase() ?? 'shared') === 'shared'
  if (!isShared || !config['cleanup.policy']?.includes('compact')) return []
  return [
    warning(
      'compacted',
      'it is compacted, and a shared table loses history as the log does',
      'For a table that keeps every record, --set iceberg.mode=copy.',
    ),
  ]
}

/** For a topic with transactions. Found only after the cutover, a lack would stop its producers. */
export async function transactionRightFindings(kafka: KafkaClient): Promise<Finding[]> {
  const lacks = (await seesAllTransactions(kafka)) ? [] : ['Describe on all transactional ids']
  if (lacks.length === 0) return []
  return [
    cutoverBlocker(
      'transaction-rights',
      `it has transactions, and the worker's principal lacks ${lacks.join(', and ')}`,
      'Grant the ACLs in docs/transactions.md.',
    ),
  ]
}
