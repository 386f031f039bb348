// Takes over a Kafka cluster's ACLs.
import type { Transaction } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { addAcls } from './acl-rows.ts'
import { type Acl, aclProblem } from './acls.ts'
import { tablesOf } from './tables.ts'

export { SECURITY_MIGRATIONS, SECURITY_TABLES } from './tables.ts'
export type { Acl }

/** Replaces all ACLs. One that cannot be kept is `invalid`, since it may be a denial. */
export async function importAcls(transaction: Transaction, acls: readonly Acl[]): Promise<void> {
  for (const acl of acls) {
    const problem = aclProblem(acl)
    if (problem === undefined) continue
    const which = `of ${JSON.stringify(acl.principal)} on ${JSON.stringify(acl.resourceName)}`
    const message = `An ACL ${which} cannot be imported. ${problem} Remove it from Kafka.`
    throw new IcebridgeError('invalid', message)
  }
  await tablesOf(transaction).deleteFrom('standalone_acls').execute()
  await addAcls(transaction, acls)
}
