// An ACL in Kafka's codes, what makes one valid, and which ones a filter finds.
import type {
  CreateAclsRequestAclCreation,
  DeleteAclsRequestDeleteAclsFilter,
} from '../../../schemas/kafka/codec.ts'
import { CLUSTER } from '../broker/access.ts'

export interface Acl {
  readonly resourceType: number
  readonly resourceName: string
  readonly patternType: number
  readonly principal: string
  readonly host: string
  readonly operation: number
  readonly permissionType: number
}
export type AclFilter = DeleteAclsRequestDeleteAclsFilter

/** In a filter, for each of the four codes. */
const ANY = 1
export const ALL_OPERATIONS = 2
export const WILDCARD = '*'
export const RESOURCE_TYPES = { topic: 2, group: 3, cluster: 4, 'transactional-id': 5 } as const
export const PATTERN = { match: 2, literal: 3, prefixed: 4 } as const
export const PERMISSION = { deny: 2, allow: 3 } as const

/** Kafka also has rights on tokens, users and two-phase commits. They are kept, and bind nothing. */
const LAST_RESOURCE_TYPE = 7
const LAST_OPERATION = 15
const MAX_TEXT_LENGTH = 1024

export function aclOf(creation: CreateAclsRequestAclCreation): Acl {
  const { resourceType, resourceName, principal, host, operation, permissionType } = creation
  const patternType = creation.resourcePatternType
  return { resourceType, resourceName, patternType, principal, host, operation, permissionType }
}

function badCode(name: string, code: number, first: number, last: number): string | undefined {
  if (code >= first && code <= last) return undefined
  return `The ${name} must be from ${first} to ${last}, not ${code}.`
}

/** Why the ACL cannot be created, if it cannot. */
export function aclProblem(acl: Acl): string | undefined {
  const { resourceType, resourceName, principal, host } = acl
  if (resourceType === RESOURCE_TYPES.cluster && resourceName !== CLUSTER.name) {
    return `The cluster's resource must be named ${CLUSTER.name}.`
  }
  if (resourceName === '') return 'The resource needs a name. Use * for all.'
  if (!principal.includes(':')) return 'The principal needs a type, as in User:ann.'
  const texts = [resourceName, principal, host]
  if (texts.some((text) => text.length > MAX_TEXT_LENGTH || text.includes('\0'))) {
    return `A name, principal or host may have at most ${MAX_TEXT_LENGTH} characters, and no NUL.`
  }
  return (
    badCode('resource type', resourceType, RESOURCE_TYPES.topic, LAST_RESOURCE_TYPE) ??
    badCode('pattern type', acl.patternType, PATTERN.literal, PATTERN.prefixed) ??
    badCode('operation', acl.operation, ALL_OPERATIONS, LAST_OPERATION) ??
    badCode('permission type', acl.permissionType, PERMISSION.deny, PERMISSION.allow)
  )
}

export function filterProblem(filter: AclFilter): string | undefined {
  return (
    badCode('resource type', filter.resourceTypeFilter, ANY, LAST_RESOURCE_TYPE) ??
    badCode('pattern type', filter.patternTypeFilter, ANY, PATTERN.prefixed) ??
    badCode('operation', filter.operation, ANY, LAST_OPERATION) ??
    badCode('permission type', filter.permissionType, ANY, PERMISSION.allow)
  )
}

/** Whether the ACL applies to the resource of this name. */
export function covers({ patternType, resourceName }: Acl, name: string): boolean {
  if (patternType === PATTERN.prefixed) return name.startsWith(resourceName)
  return resourceName === name || resourceName === WILDCARD
}

function fits<T>(wanted: T | typeof ANY | null, actual: T): boolean {
  return wanted === null || wanted === ANY || wanted === actual
}

/** Only the pattern type `match` reads wildcards and prefixes. Otherwise a `*` finds just a `*`. */
export function isFound(filter: AclFilter, acl: Acl): boolean {
  const { patternTypeFilter, resourceNameFilter: name } = filter
  const isNamed =
    patternTypeFilter === PATTERN.match
      ? name === null || covers(acl, name)
      : fits(patternTypeFilter, acl.patternType) && fits(name, acl.resourceName)
  return (
    isNamed &&
    fits(filter.resourceTypeFilter, acl.resourceType) &&
    fits(filter.principalFilter, acl.principal) &&
    fits(filter.hostFilter, acl.host) &&
    fits(filter.operation, acl.operation) &&
    fits(filter.permissionType, acl.permissionType)
  )
}
