// Reads, adds and removes the ACLs in the database.
import { createHash } from 'node:crypto'
import type { Transaction } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { type Acl, type AclFilter, isFound } from './acls.ts'
import { raiseRevision, tablesOf } from './tables.ts'

/** Every worker holds them all in memory. */
const MAX_ACLS = 100_000
const ROWS_PER_STATEMENT = 500

function idOf(acl: Acl): string {
  const codes = [acl.resourceType, acl.patternType, acl.operation, acl.permissionType]
  const fields = JSON.stringify([...codes, acl.resourceName, acl.principal, acl.host])
  return createHash('sha256').update(fields).digest('base64url')
}

function* statementsOf<T>(rows: readonly T[]): Generator<T[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    yield rows.slice(start, start + ROWS_PER_STATEMENT)
  }
}

export async function readAcls(sql: Transaction): Promise<Acl[]> {
  const rows = await tablesOf(sql).selectFrom('standalone_acls').selectAll().execute()
  return rows.map((row) => ({
    resourceType: Number(row.resource_type),
    resourceName: row.resource_name,
    patternType: Number(row.pattern_type),
    principal: row.principal,
    host: row.host,
    operation: Number(row.operation),
    permissionType: Number(row.permission_type),
  }))
}

/** One that exists already is left alone. Throws `invalid` beyond `MAX_ACLS`. */
export async function addAcls(transaction: Transaction, acls: readonly Acl[]): Promise<void> {
  const tables = tablesOf(transaction)
  await raiseRevision(transaction)
  for (const some of statementsOf(acls)) {
    const rows = some.map((acl) => ({
      id: idOf(acl),
      resource_type: BigInt(acl.resourceType),
      resource_name: acl.resourceName,
      pattern_type: BigInt(acl.patternType),
      principal: acl.principal,
      host: acl.host,
      operation: BigInt(acl.operation),
      permission_type: BigInt(acl.permissionType),
    }))
    await tables
      .insertInto('standalone_acls')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute()
  }
  const { count } = await tables
    .selectFrom('standalone_acls')
    .select(({ fn }) => fn.countAll<bigint>().as('count'))
    .executeTakeFirstOrThrow()
  if (count > MAX_ACLS) {
    const message = `A cluster may have ${MAX_ACLS} ACLs. Replace some by prefixed ones.`
    throw new IcebridgeError('invalid', message)
  }
}

/** Returns what each filter found. */
export async function removeAcls(
  transaction: Transaction,
  filters: readonly AclFilter[],
): Promise<Map<AclFilter, Acl[]>> {
  await raiseRevision(transaction)
  const acls = await readAcls(transaction)
  const found = new Map<AclFilter, Acl[]>()
  let count = 0
  for (const filter of filters) {
    const matches = acls.filter((acl) => isFound(filter, acl))
    found.set(filter, matches)
    count += matches.length
    if (count > MAX_ACLS) {
      const message = `The filters match more than ${MAX_ACLS} times. Send fewer at once.`
      throw new IcebridgeError('invalid', message)
    }
  }
  for (const ids of statementsOf([...new Set([...found.values()].flat())].map(idOf))) {
    await tablesOf(transaction).deleteFrom('standalone_acls').where('id', 'in', ids).execute()
  }
  return found
}
