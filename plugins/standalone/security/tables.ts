// The tables of users and ACLs, and the one row that orders changes to them.
import { randomBytes } from 'node:crypto'
import type { Kysely } from 'kysely'
import type { Migration, Transaction } from '../../../runtime/services.ts'
import { blobType } from '../../../runtime/sql/portable.ts'

type Tables = {
  standalone_security: { revision: bigint; salt_key: Buffer }
  standalone_acls: {
    /** A digest of the rest, which may be too long for an index. */
    id: string
    resource_type: bigint
    resource_name: string
    pattern_type: bigint
    principal: string
    host: string
    operation: bigint
    permission_type: bigint
  }
  standalone_credentials: {
    name: string
    mechanism: bigint
    iterations: bigint
    salt: Buffer
    stored_key: Buffer
    server_key: Buffer
  }
}

export function tablesOf(sql: Transaction): Kysely<Tables> {
  return sql.withTables<Tables>()
}

export const SECURITY_TABLES = 'standalone-security'

export const SECURITY_MIGRATIONS: readonly Migration[] = [
  async (sql, dialect) => {
    const blob = blobType(dialect)
    await sql.schema
      .createTable('standalone_security')
      .addColumn('revision', 'bigint', (column) => column.notNull())
      .addColumn('salt_key', blob, (column) => column.notNull())
      .execute()
    await tablesOf(sql)
      .insertInto('standalone_security')
      .values({ revision: 0n, salt_key: randomBytes(32) })
      .execute()
    await sql.schema
      .createTable('standalone_acls')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('resource_type', 'bigint', (column) => column.notNull())
      .addColumn('resource_name', 'text', (column) => column.notNull())
      .addColumn('pattern_type', 'bigint', (column) => column.notNull())
      .addColumn('principal', 'text', (column) => column.notNull())
      .addColumn('host', 'text', (column) => column.notNull())
      .addColumn('operation', 'bigint', (column) => column.notNull())
      .addColumn('permission_type', 'bigint', (column) => column.notNull())
      .execute()
    await sql.schema
      .createTable('standalone_credentials')
      .addColumn('name', 'text', (column) => column.notNull())
      .addColumn('mechanism', 'bigint', (column) => column.notNull())
      .addColumn('iterations', 'bigint', (column) => column.notNull())
      .addColumn('salt', blob, (column) => column.notNull())
      .addColumn('stored_key', blob, (column) => column.notNull())
      .addColumn('server_key', blob, (column) => column.notNull())
      .addPrimaryKeyConstraint('standalone_credentials_key', ['name', 'mechanism'])
      .execute()
  },
]

export function readHead(sql: Transaction): Promise<Tables['standalone_security']> {
  return tablesOf(sql).selectFrom('standalone_security').selectAll().executeTakeFirstOrThrow()
}

/** Comes first in every change, since it also makes other changes wait. */
export async function raiseRevision(transaction: Transaction): Promise<void> {
  await tablesOf(transaction)
    .updateTable('standalone_security')
    .set((row) => ({ revision: row('revision', '+', 1n) }))
    .execute()
}
