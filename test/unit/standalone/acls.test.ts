// The authorizer's rules, and the filters and checks of ACLs.
import { describe, expect, test } from 'vitest'
import {
  group,
  OPERATION_CODES,
  type Operation,
  topic,
} from '../../../plugins/standalone/broker/access.ts'
import {
  type Acl,
  type AclFilter,
  aclProblem,
  isFound,
} from '../../../plugins/standalone/security/acls.ts'
import { Authorizer } from '../../../plugins/standalone/security/authorizer.ts'

const ANN = { principal: 'User:ann', host: '10.0.0.1' }
const DENY = { permissionType: 2 }
const ALL = { operation: 2 }
const prefix = (resourceName: string) => ({ resourceName, patternType: 4 })
const named = (resourceName: string) => ({ resourceName })
const doing = (operation: Operation) => ({ operation: OPERATION_CODES[operation] })

/** Lets Ann write to `pay.eu`, unless changed. */
function acl(...changes: Partial<Acl>[]): Acl {
  const resource = { resourceType: 2, resourceName: 'pay.eu', patternType: 3 }
  const entry = { principal: 'User:ann', host: '*', operation: 4, permissionType: 3 }
  return Object.assign({ ...resource, ...entry }, ...changes)
}

function under(acls: Acl[], allowsIfNoAcl = false): Authorizer {
  return new Authorizer(acls, { superUsers: ['User:root'], allowsIfNoAcl })
}

describe('the authorizer', () => {
  test.each<[string, Acl[], Operation, boolean]>([
    ['no ACL', [], 'write', false],
    ['the name', [acl()], 'write', true],
    ['another operation', [acl()], 'read', false],
    ['all operations', [acl(ALL)], 'delete', true],
    ['a prefix', [acl(prefix('pay.'))], 'write', true],
    ['the whole name as a prefix', [acl(prefix('pay.eu'))], 'write', true],
    ['a longer prefix', [acl(prefix('pay.eu.'))], 'write', false],
    ['a name that is only a prefix', [acl(named('pay.'))], 'write', false],
    ['the wildcard', [acl(named('*'))], 'write', true],
    ['a star as a prefix', [acl(prefix('*'))], 'write', false],
    ['every user', [acl({ principal: 'User:*' })], 'write', true],
    ['another letter case', [acl({ principal: 'User:Ann' })], 'write', false],
    ['her host', [acl({ host: '10.0.0.1' })], 'write', true],
    ['another host', [acl({ host: '10.0.0.10' })], 'write', false],
    ['a wider denial', [acl(), acl(DENY, named('*'), ALL)], 'write', false],
    ['a narrower denial', [acl(named('*')), acl(DENY)], 'write', false],
    ['an implied Describe', [acl()], 'describe', true],
    ['Create, which implies nothing', [acl(doing('create'))], 'describe', false],
    ['an implied DescribeConfigs', [acl(doing('alter-configs'))], 'describe-configs', true],
    ['a denial, which implies nothing', [acl(), acl(DENY)], 'describe', true],
    ['a denied Describe', [acl(), acl(DENY, doing('describe'))], 'describe', false],
  ])('%s', (_, acls, operation, isAllowed) => {
    expect(under(acls).may(ANN, operation, topic('pay.eu'))).toBe(isAllowed)
  })

  test('a right on a topic is none on a group of that name', () => {
    expect(under([acl(ALL)]).may(ANN, 'read', group('pay.eu'))).toBe(false)
  })

  test('nothing binds a super user', () => {
    const authorizer = under([acl(DENY, ALL, { principal: 'User:*' })])
    expect(authorizer.may({ ...ANN, principal: 'User:root' }, 'write', topic('pay.eu'))).toBe(true)
  })

  test("anybody's ACL closes a resource that is otherwise open", () => {
    const authorizer = under([acl(prefix('pay.'), { principal: 'User:bob' })], true)
    expect(authorizer.may(ANN, 'write', topic('pay.eu'))).toBe(false)
    expect(authorizer.may(ANN, 'write', topic('other'))).toBe(true)
  })

  test.each([
    ['0:0:0:0:0:0:0:1', '::1'],
    ['10.0.0.1', '::ffff:10.0.0.1'],
  ])('the host %s is %s', (written, host) => {
    expect(under([acl({ host: written })]).may({ ...ANN, host }, 'write', topic('pay.eu'))).toBe(
      true,
    )
  })

  test.each<[string, Acl[], boolean]>([
    ['no ACL', [], false],
    ['a topic', [acl()], true],
    ['only reading', [acl(doing('read'))], false],
    ['a prefix, but for one name', [acl(prefix('pay.eu')), acl(DENY)], true],
    ['a prefix within a denied one', [acl(prefix('pay.')), acl(DENY, prefix('pay'))], false],
    ['a topic that is denied too', [acl(), acl(DENY)], false],
    ['a prefix, with all denied', [acl(prefix('pay.')), acl(DENY, named('*'))], false],
  ])('writing to some topic, with %s', (_, acls, isAllowed) => {
    expect(under(acls).mayWriteSomeTopic(ANN)).toBe(isAllowed)
  })
})

test.each<[Partial<AclFilter>, string[]]>([
  [{}, ['pay.eu', 'pay.', '*']],
  [{ resourceNameFilter: 'pay.eu' }, ['pay.eu']],
  [{ resourceNameFilter: 'pay.eu', patternTypeFilter: 2 }, ['pay.eu', 'pay.', '*']],
  [{ resourceNameFilter: 'other', patternTypeFilter: 2 }, ['*']],
  [{ resourceNameFilter: '*', patternTypeFilter: 3 }, ['*']],
  [{ patternTypeFilter: 4 }, ['pay.']],
  [{ principalFilter: 'User:*' }, []],
  [{ principalFilter: '' }, []],
  [{ operation: 2 }, []],
])('the filter %j finds %j', (fields, names) => {
  const codes = { resourceTypeFilter: 1, patternTypeFilter: 1, operation: 1, permissionType: 1 }
  const filter = {
    ...codes,
    resourceNameFilter: null,
    principalFilter: null,
    hostFilter: null,
    ...fields,
  }
  const found = [acl(), acl(prefix('pay.')), acl(named('*'))].filter((one) => isFound(filter, one))
  expect(found.map((one) => one.resourceName)).toEqual(names)
})

test.each<[Partial<Acl>, RegExp]>([
  [{ resourceType: 4 }, /kafka-cluster/],
  [named(''), /needs a name/],
  [named('a\0b'), /NUL/],
  [{ principal: 'ann' }, /User:ann/],
  [{ patternType: 2 }, /pattern type/],
  [{ operation: 1 }, /operation/],
  [{ permissionType: 0 }, /permission type/],
])('an ACL with %j is refused', (change, problem) => {
  expect(aclProblem(acl(change))).toMatch(problem)
})
