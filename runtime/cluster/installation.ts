// Facts that are recorded once and then bind every worker of an installation.
import { randomUUID } from 'node:crypto'
import { IcebridgeError } from '../../schemas/errors.ts'
import {
  type Database,
  type Installation,
  KAFKA_CLUSTER_ID,
  type Migration,
  NO_KAFKA,
  type Transaction,
} from '../services.ts'

type Tables = { installation: { name: string; value: string } }

const createTable: Migration = ({ schema }) =>
  schema
    .createTable('installation')
    .addColumn('name', 'text', (column) => column.primaryKey())
    .addColumn('value', 'text', (column) => column.notNull())
    .execute()

export async function openInstallation(database: Database): Promise<Installation> {
  await database.migrate('installation', [createTable])

  async function pinned(
    name: string,
    sql: Transaction = database.sql,
  ): Promise<string | undefined> {
    const tables = sql.withTables<Tables>()
    const query = tables.selectFrom('installation').select('value').where('name', '=', name)
    return (await query.executeTakeFirst())?.value
  }

  async function pin(
    name: string,
    value: string,
    sql: Transaction = database.sql,
  ): Promise<string> {
    await sql
      .withTables<Tables>()
      .insertInto('installation')
      .values({ name, value })
      .onConflict((conflict) => conflict.doNothing())
      .execute()
    return (await pinned(name, sql)) ?? value
  }

  return { id: await pin('id', randomUUID()), pin, pinned }
}

/** Refuses to run without Kafka on the data of an installation that has one. */
export async function pinNoKafka(installation: Installation): Promise<void> {
  const clusterId = await installation.pin(KAFKA_CLUSTER_ID, NO_KAFKA)
  if (clusterId === NO_KAFKA) return
  throw new IcebridgeError(
    'invalid',
    `This installation belongs to the Kafka cluster ${clusterId}, but bootstrap.servers is not set. Set it, or choose another data.dir or metadata.url.`,
  )
}
