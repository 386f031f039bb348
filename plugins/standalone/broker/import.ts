// Stores the roll of brokers, and carries Kafka's over to it.

import type { Migration, Transaction } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { EMPTY_ROLL, inherit, type Roll } from './roll.ts'

const FORMAT_VERSION = 1

/** It has one row. */
export type BrokerTables = { standalone_brokers: { roll: string } }

export const BROKER_TABLES = 'standalone-brokers'
export const BROKER_MIGRATIONS: readonly Migration[] = [
  async (transaction) => {
    await transaction.schema
      .createTable('standalone_brokers')
      .addColumn('roll', 'text', (column) => column.notNull())
      .execute()
    await transaction
      .withTables<BrokerTables>()
      .insertInto('standalone_brokers')
      .values({ roll: formatRoll(EMPTY_ROLL) })
      .execute()
  },
]

export function formatRoll({ leaderEpoch, seats }: Roll): string {
  return JSON.stringify({ version: FORMAT_VERSION, leaderEpoch, seats })
}

export function parseRoll(text: string): Roll {
  const { version, leaderEpoch, seats } = JSON.parse(text)
  if (version === FORMAT_VERSION) return { leaderEpoch, seats }
  throw new IcebridgeError('invalid', 'A newer Icebridge wrote the list of brokers. Upgrade.')
}

export interface KafkaBrokers {
  readonly brokerIds: readonly number[]
  /** The highest of any partition. */
  readonly leaderEpoch: number
}

export async function importBrokers(transaction: Transaction, kafka: KafkaBrokers): Promise<void> {
  const tables = transaction.withTables<BrokerTables>()
  const row = await tables.selectFrom('standalone_brokers').selectAll().executeTakeFirstOrThrow()
  const roll = formatRoll(inherit(parseRoll(row.roll), kafka.brokerIds, kafka.leaderEpoch))
  await tables.updateTable('standalone_brokers').set({ roll }).execute()
}
