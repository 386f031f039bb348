// The standalone cluster's stored state: made out of what Kafka held, and read by the monitor.
import type { Database, Dialect, Transaction } from '../../runtime/services.ts'
import type { SettingTexts } from '../../runtime/settings.ts'
import { ADMIN_MIGRATIONS, ADMIN_TABLES, importTopicDefaults } from './admin/import.ts'
import {
  BROKER_MIGRATIONS,
  BROKER_TABLES,
  importBrokers,
  type KafkaBrokers,
} from './broker/import.ts'
import {
  GROUP_MIGRATIONS,
  GROUP_TABLES,
  type ImportedOffset,
  importOffsets,
} from './groups/import.ts'
import { type Acl, importAcls, SECURITY_MIGRATIONS, SECURITY_TABLES } from './security/import.ts'
import {
  type ImportedProducers,
  importProducers,
  TRANSACTION_MIGRATIONS,
  TRANSACTION_TABLES,
} from './transactions/import.ts'

export { storedOffsets } from './groups/offsets/listing.ts'
export { SECURITY_SETTINGS, type SecurityConfig, securityOf } from './security/settings.ts'
export type { ImportedTransactor } from './transactions/import.ts'
export type { Acl }

/** The cluster id, and the topics with their ids and settings, are in the database already. */
export interface ClusterSnapshot {
  readonly brokers: KafkaBrokers
  readonly topicDefaults: SettingTexts
  readonly offsets: readonly ImportedOffset[]
  readonly acls: readonly Acl[]
  readonly producers: ImportedProducers
}

/** Creates the tables that `importCluster` fills. */
export async function prepareImport(database: Database): Promise<void> {
  await database.migrate(BROKER_TABLES, BROKER_MIGRATIONS)
  await database.migrate(ADMIN_TABLES, ADMIN_MIGRATIONS)
  await database.migrate(GROUP_TABLES, GROUP_MIGRATIONS)
  await database.migrate(SECURITY_TABLES, SECURITY_MIGRATIONS)
  await database.migrate(TRANSACTION_TABLES, TRANSACTION_MIGRATIONS)
}

export async function importCluster(
  transaction: Transaction,
  dialect: Dialect,
  snapshot: ClusterSnapshot,
): Promise<void> {
  await importBrokers(transaction, snapshot.brokers)
  await importTopicDefaults(transaction, snapshot.topicDefaults)
  await importOffsets(transaction, dialect, snapshot.offsets)
  await importAcls(transaction, snapshot.acls)
  await importProducers(transaction, dialect, snapshot.producers)
}
