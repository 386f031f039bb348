// DescribeAcls, CreateAcls and DeleteAcls.
import type { Logger } from 'pino'
import { isKind } from '../../../schemas/errors.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import { CreateAcls, DeleteAcls, DescribeAcls } from '../../../schemas/kafka/codec.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import { type Call, type Handler, handler } from '../broker/handler.ts'
import { DONE, refusal } from '../broker/refusal.ts'
import type { AclCache } from './acl-cache.ts'
import { addAcls, removeAcls } from './acl-rows.ts'
import { aclOf, aclProblem, filterProblem, isFound } from './acls.ts'
import { audit, unlessAllowed } from './guards.ts'

const VERSIONS = { min: 1, max: 3 }
/** Kafka's bound too. */
const MAX_CREATIONS = 10_000
/** Each is compared with every ACL. */
const MAX_FILTERS = 1000

/** This code also tells the gateway that it need not ask about a client's rights. */
const DISABLED = refusal('SECURITY_DISABLED', 'ACLs are off. Set super.users on every worker.')

function invalid(problem: string | undefined): Failure | undefined {
  return problem === undefined ? undefined : refusal('INVALID_REQUEST', problem)
}

function overBound(error: unknown): Failure {
  if (isKind(error, 'invalid')) return refusal('INVALID_REQUEST', error.message)
  throw error
}

export function aclHandlers(cache: AclCache, checksAcls: boolean, log: Logger): Handler[] {
  const unlessOn = checksAcls ? undefined : DISABLED
  const unlessChangeable = (call: Call<unknown>, count: number, max: number): Failure | undefined =>
    unlessAllowed(call, 'alter') ??
    unlessOn ??
    invalid(count > max ? `Send at most ${max} of these in one request.` : undefined)

  const describe = handler(DescribeAcls, VERSIONS, async (call) => {
    const refused = unlessAllowed(call, 'describe') ?? unlessOn ?? invalid(filterProblem(call.body))
    if (refused) return refused
    await cache.refresh()
    const found = cache.acls.filter((acl) => isFound(call.body, acl))
    const byResource = groupBy(found, (acl) =>
      [acl.resourceType, acl.patternType, acl.resourceName].join(),
    )
    return { ...DONE, resources: [...byResource.values()].map((acls) => ({ ...acls[0], acls })) }
  })

  const create = handler(CreateAcls, VERSIONS, async (call) => {
    const given = call.body.creations.map(aclOf)
    const refused = unlessChangeable(call, given.length, MAX_CREATIONS)
    if (refused) return { results: given.map(() => refused) }
    const acls = given.filter((acl) => aclProblem(acl) === undefined)
    const outcome = await cache.change((sql) => addAcls(sql, acls)).then(() => DONE, overBound)
    if (outcome === DONE && acls.length > 0) audit(log, call, { acls }, 'ACLs were created')
    return { results: given.map((acl) => invalid(aclProblem(acl)) ?? outcome) }
  })

  const remove = handler(DeleteAcls, VERSIONS, async (call) => {
    const { filters } = call.body
    const valid = filters.filter((filter) => filterProblem(filter) === undefined)
    const found =
      unlessChangeable(call, filters.length, MAX_FILTERS) ??
      (await cache.change((sql) => removeAcls(sql, valid)).catch(overBound))
    if ('errorCode' in found) return { filterResults: filters.map(() => found) }
    const acls = [...found.values()].flat()
    if (acls.length > 0) audit(log, call, { acls }, 'ACLs were deleted')
    return {
      filterResults: filters.map((filter) => ({
        ...(invalid(filterProblem(filter)) ?? DONE),
        matchingAcls: (found.get(filter) ?? []).map((acl) => ({ ...DONE, ...acl })),
      })),
    }
  })

  return [describe, create, remove]
}
