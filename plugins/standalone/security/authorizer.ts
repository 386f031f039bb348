// Decides what a client may do under a set of ACLs, by the rules of Kafka's standard authorizer.
import { isIPv6, SocketAddress } from 'node:net'
import { groupBy } from '../../../schemas/group-by.ts'
import { OPERATION_CODES, type Operation, type Resource } from '../broker/access.ts'
import type { Client } from '../broker/handler.ts'
import {
  type Acl,
  ALL_OPERATIONS,
  covers,
  PATTERN,
  PERMISSION,
  RESOURCE_TYPES,
  WILDCARD,
} from './acls.ts'
import type { SecurityPlan } from './settings.ts'

type Asker = Pick<Client, 'principal' | 'host'>
type Defaults = Pick<SecurityPlan, 'superUsers' | 'allowsIfNoAcl'>

const EVERY_USER = 'User:*'
/** Only an ALLOW implies anything: to deny reading is not to deny describing. */
const IMPLIED_BY: Partial<Record<Operation, readonly Operation[]>> = {
  describe: ['read', 'write', 'delete', 'alter'],
  'describe-configs': ['alter-configs'],
}

/** Java spells IPv6 out in full and Node does not, and a dual-stack socket maps IPv4 into it. */
function canonical(host: string): string {
  if (!isIPv6(host)) return host
  return new SocketAddress({ address: host, family: 'ipv6' }).address.replace(
    /^::ffff:(?=.*\.)/,
    '',
  )
}

function keyOf(resourceType: number, patternType: number, name: string): string {
  return `${resourceType} ${patternType} ${name}`
}

function isDenial(acl: Acl): boolean {
  return acl.permissionType === PERMISSION.deny
}

function binding(acls: readonly Acl[], asker: Asker, operation: Operation): Acl[] {
  const host = canonical(asker.host)
  const codes: number[] = [ALL_OPERATIONS, OPERATION_CODES[operation]]
  const implying: number[] = (IMPLIED_BY[operation] ?? []).map((one) => OPERATION_CODES[one])
  return acls.filter(
    (acl) =>
      (acl.principal === asker.principal || acl.principal === EVERY_USER) &&
      (acl.host === host || acl.host === WILDCARD) &&
      (codes.includes(acl.operation) || (!isDenial(acl) && implying.includes(acl.operation))),
  )
}

export class Authorizer {
  readonly #defaults: Defaults
  readonly #onTopics: readonly Acl[]
  readonly #byResource: ReadonlyMap<string, readonly Acl[]>
  /** With these, a decision takes a few look-ups however many ACLs there are. */
  readonly #prefixLengths: readonly number[]

  constructor(given: readonly Acl[], defaults: Defaults) {
    const acls = given.map((acl) => ({ ...acl, host: canonical(acl.host) }))
    const prefixed = acls.filter((acl) => acl.patternType === PATTERN.prefixed)
    this.#defaults = defaults
    this.#onTopics = acls.filter((acl) => acl.resourceType === RESOURCE_TYPES.topic)
    this.#byResource = groupBy(acls, (acl) =>
      keyOf(acl.resourceType, acl.patternType, acl.resourceName),
    )
    this.#prefixLengths = [...new Set(prefixed.map((acl) => acl.resourceName.length))]
  }

  may(asker: Asker, operation: Operation, resource: Resource): boolean {
    if (this.#defaults.superUsers.includes(asker.principal)) return true
    const covering = this.#covering(resource)
    if (covering.length === 0) return this.#defaults.allowsIfNoAcl
    const rules = binding(covering, asker, operation)
    return rules.length > 0 && !rules.some(isDenial)
  }

  /** Whether any topic, even one that is yet to be made, could be written. That earns a producer id. */
  mayWriteSomeTopic(asker: Asker): boolean {
    // Kafka also tries a name like this one, which finds super users and open clusters.
    if (this.may(asker, 'write', { type: 'topic', name: '\0' })) return true
    const rules = binding(this.#onTopics, asker, 'write')
    const denials = rules.filter(isDenial)
    const isVoid = (grant: Acl): boolean =>
      denials.some(
        (denial) =>
          covers(denial, grant.resourceName) &&
          (grant.patternType === PATTERN.literal ||
            denial.patternType === PATTERN.prefixed ||
            denial.resourceName === WILDCARD),
      )
    return rules.some((rule) => !isDenial(rule) && !isVoid(rule))
  }

  #covering({ type, name }: Resource): Acl[] {
    const code = RESOURCE_TYPES[type]
    const prefixes = this.#prefixLengths
      .filter((length) => length <= name.length)
      .map((length) => keyOf(code, PATTERN.prefixed, name.slice(0, length)))
    const literals = [name, WILDCARD].map((one) => keyOf(code, PATTERN.literal, one))
    return [...literals, ...prefixes].flatMap((key) => this.#byResource.get(key) ?? [])
  }
}
