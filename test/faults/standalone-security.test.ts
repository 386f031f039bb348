// Logins, users and ACLs on standalone workers, request by request.
import { pbkdf2Sync } from 'node:crypto'
import { connect } from 'node:net'
import { beforeAll, describe, expect, test } from 'vitest'
import { plain, scram } from '../../plugins/classic/sasl/mechanisms.ts'
import { AclCache, MAX_STALE_MS } from '../../plugins/standalone/security/acl-cache.ts'
import { aclOf } from '../../plugins/standalone/security/acls.ts'
import {
  importAcls,
  SECURITY_MIGRATIONS,
  SECURITY_TABLES,
} from '../../plugins/standalone/security/import.ts'
import { SECURITY_SETTINGS, securityOf } from '../../plugins/standalone/security/settings.ts'
import { parseSettings } from '../../runtime/settings.ts'
import {
  AlterUserScramCredentials,
  CreateAcls,
  DeleteAcls,
  DescribeAcls,
  DescribeUserScramCredentials,
  FindCoordinator,
  InitProducerId,
  Metadata,
  OffsetFetch,
  SaslAuthenticate,
  SaslHandshake,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { batchOf, only, openWire, valuesOf, Wire } from '../interop/gateway/wire.ts'
import { atEnd, scratchFolder } from '../support/cleanup.ts'
import { DIALECTS, freshDatabase, freshLocation } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import {
  type Acl,
  bindingOf,
  byPlain,
  byScram,
  filterOf,
  logIn,
  passwordOf,
} from './security-rig.ts'

const USERS = ['admin', 'alice', 'bob'].map((user) => `${user}:${passwordOf(user)}`).join()
const SECURED = {
  'standalone.users': USERS,
  'super.users': 'User:admin',
  'gateway.acl.cache.ms': 100,
  'log.level': 'debug',
}
const DENIED = ErrorCode.TOPIC_AUTHORIZATION_FAILED
const REFUSED = 'Authentication failed: Invalid username or password'

const secretOf = (username: string, password = passwordOf(username)) => ({
  username,
  password,
  isToken: false,
})

async function as(worker: Worker, user: string): Promise<Wire> {
  const wire = await openWire(worker)
  await logIn(wire, byScram(user))
  return wire
}

async function grant(admin: Wire, ...acls: Acl[]): Promise<void> {
  const { results } = await admin.call(CreateAcls, 3, { creations: acls.map(bindingOf) })
  expect(results.map(({ errorCode }) => errorCode)).toEqual(acls.map(() => 0))
}

async function setPassword(wire: Wire, name: string, password: string): Promise<number> {
  const salt = Buffer.from(`salt of ${name}`)
  const saltedPassword = pbkdf2Sync(password, salt, 4096, 64, 'sha512')
  const upsertions = [{ name, mechanism: 2, iterations: 4096, salt, saltedPassword }]
  return only((await wire.call(AlterUserScramCredentials, 0, { upsertions })).results).errorCode
}

async function challengeFor(worker: Worker, name: string): Promise<string> {
  const wire = await openWire(worker)
  await wire.call(SaslHandshake, 1, { mechanism: 'SCRAM-SHA-512' })
  const reply = await wire.call(SaslAuthenticate, 2, { authBytes: Buffer.from(`n,,n=${name},r=x`) })
  return String(reply.authBytes).replace(/^r=[^,]+,/, '')
}

describe('one worker', () => {
  let worker: Worker
  let admin: Wire

  beforeAll(async () => {
    worker = await startWorker(SECURED)
    admin = await as(worker, 'admin')
  })

  describe.each([0, 1])('after version %i of the handshake', (version) => {
    test.each([
      ['PLAIN', plain],
      ['SCRAM-SHA-256', scram.bind(null, 256)],
      ['SCRAM-SHA-512', scram.bind(null, 512)],
    ])('%s admits only the right password', async (_, by) => {
      const wire = await openWire(worker)
      await logIn(wire, by(secretOf('alice')), version)
      expect((await wire.call(Metadata, 12, { topics: [] })).brokers).not.toEqual([])
      for (const wrong of [secretOf('alice', passwordOf('bob')), secretOf('nobody')]) {
        const other = await openWire(worker)
        await expect(logIn(other, by(wrong), version)).rejects.toThrow(version ? REFUSED : 'closed')
        await other.closed
      }
    })
  })

  test('nothing is served without a login, or half way through one', async () => {
    await expect((await openWire(worker)).describe('any')).rejects.toThrow('closed')
    const wire = await openWire(worker)
    await wire.call(SaslHandshake, 1, { mechanism: 'SCRAM-SHA-512' })
    await wire.call(SaslAuthenticate, 2, { authBytes: Buffer.from('n,,n=admin,r=x') })
    await expect(wire.describe('any')).rejects.toThrow('closed')
  })

  test('another mechanism is told which there are', async () => {
    const reply = await (await openWire(worker)).call(SaslHandshake, 1, {
      mechanism: 'OAUTHBEARER',
    })
    expect(reply.errorCode).toBe(ErrorCode.UNSUPPORTED_SASL_MECHANISM)
    expect(reply.mechanisms).toEqual(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'])
  })

  test('a connection may log in again, but not as another', async () => {
    const wire = await as(worker, 'alice')
    await logIn(wire, byScram('alice'))
    await expect(logIn(wire, byScram('admin'))).rejects.toThrow(REFUSED)
  })

  test('producing and fetching each take their right, until it is revoked', async () => {
    await admin.create('pay.eu')
    const alice = await as(worker, 'alice')
    const produce = async () => (await alice.produce('pay.eu', batchOf('one'))).errorCode
    const fetch = async () => valuesOf(await alice.fetch({ 'pay.eu': 0n }))['pay.eu']
    expect([await produce(), await fetch()]).toEqual([DENIED, DENIED])
    expect((await alice.describe('pay.eu')).errorCode).toBe(DENIED)
    expect((await alice.call(Metadata, 12, { topics: null })).topics).toEqual([])

    await grant(admin, { user: 'alice', operation: 'Write', on: 'pay.' })
    expect([await produce(), await fetch()]).toEqual([0, DENIED])
    const reading: Acl = { user: 'alice', operation: 'Read', on: 'pay.eu' }
    await grant(admin, reading)
    expect(await fetch()).toEqual(['one'])

    await admin.call(DeleteAcls, 3, { filters: [filterOf(reading)] })
    await grant(admin, { user: '*', operation: 'Write', on: 'pay.eu', isDenial: true })
    await eventually(async () => (await fetch()) === DENIED && (await produce()) === DENIED)
  })

  // Elsewhere, loopback has only one address.
  test.runIf(process.platform === 'linux')("a host in an ACL is the client's own", async () => {
    await admin.create('local')
    await grant(admin, { user: 'bob', operation: 'Write', on: 'local', host: '127.0.0.2' })
    const socket = connect({
      host: '127.0.0.1',
      port: worker.gatewayPort,
      localAddress: '127.0.0.2',
    })
    atEnd(() => socket.destroy())
    const there = new Wire(socket)
    await logIn(there, byPlain('bob'))
    expect((await there.produce('local', batchOf('one'))).errorCode).toBe(0)
    expect((await (await as(worker, 'bob')).produce('local', batchOf('two'))).errorCode).toBe(
      DENIED,
    )
  })

  test('groups and transactional ids take rights of their own', async () => {
    const alice = await as(worker, 'alice')
    const codes = async (): Promise<number[]> => {
      const found = await alice.call(FindCoordinator, 3, { key: 'team', keyType: 0 })
      const offsets = await alice.call(OffsetFetch, 7, { groupId: 'team', topics: null })
      const producer = { transactionalId: 'till', transactionTimeoutMs: 60_000 }
      return [found, offsets, await alice.call(InitProducerId, 4, producer)].map(
        (one) => one.errorCode,
      )
    }
    const { GROUP_AUTHORIZATION_FAILED: noGroup, TRANSACTIONAL_ID_AUTHORIZATION_FAILED: noId } =
      ErrorCode
    expect(await codes()).toEqual([noGroup, noGroup, noId])
    await grant(
      admin,
      { user: 'alice', operation: 'Read', on: 'team', isGroup: true },
      { user: 'alice', operation: 'Write', on: 'till', isTransactionalId: true },
    )
    expect(await codes()).toEqual([0, 0, 0])
  })

  test('only an administrator sees or changes users and ACLs', async () => {
    const bob = await as(worker, 'bob')
    const acl: Acl = { user: 'bob', operation: 'All', on: '*' }
    const answers = [
      only((await bob.call(CreateAcls, 3, { creations: [bindingOf(acl)] })).results),
      only((await bob.call(DeleteAcls, 3, { filters: [filterOf(acl)] })).filterResults),
      await bob.call(DescribeAcls, 3, filterOf(acl)),
      await bob.call(DescribeUserScramCredentials, 0, { users: null }),
      { errorCode: await setPassword(bob, 'friend', 'friend-Secret') },
    ]
    for (const { errorCode } of answers)
      expect(errorCode).toBe(ErrorCode.CLUSTER_AUTHORIZATION_FAILED)
    expect(await setPassword(admin, 'bob', 'another')).toBe(ErrorCode.POLICY_VIOLATION)
  })

  test('the log says who changed what, and holds no password', () => {
    expect(worker.program.log).toMatch(/User:admin.*ACLs were created/)
    expect(worker.program.log).not.toMatch(/-Secret|nobody/)
  })

  test('a login lapses unless it is repeated', async () => {
    await worker.restart({ 'connections.max.reauth.ms': 300 })
    const wire = await as(worker, 'admin')
    await eventually(() =>
      wire.describe('pay.eu').then(
        () => false,
        () => true,
      ),
    )
  })

  test('a worker that would ignore the ACLs does not start', async () => {
    await expect(worker.restart({ 'super.users': '' })).rejects.toThrow()
    expect(worker.program.log).toContain('Set super.users')
  })
})

describe.runIf(DIALECTS.includes('postgres'))('two workers', () => {
  let one: Worker
  let other: Worker

  beforeAll(async () => {
    const { url = '' } = await freshLocation('postgres')
    const shared = {
      ...SECURED,
      'metadata.url': url,
      'storage.url': `file://${await scratchFolder('objects')}`,
    }
    one = await startWorker(shared)
    other = await startWorker(shared)
  })

  test("one knows the other's users and ACLs", async () => {
    const admin = await as(one, 'admin')
    await admin.create('shared')
    expect(await setPassword(admin, 'a,b=c', passwordOf('a,b=c'))).toBe(0)
    await logIn(await openWire(other), byPlain('a,b=c'))
    const newcomer = await as(other, 'a,b=c')
    const acl: Acl = { user: 'a,b=c', operation: 'Read', on: 'shared' }
    await grant(admin, acl)
    await eventually(async () => (await newcomer.describe('shared')).errorCode === 0)
    await admin.call(DeleteAcls, 3, { filters: [filterOf(acl)] })
    await eventually(async () => (await newcomer.describe('shared')).errorCode === DENIED)
    await admin.call(AlterUserScramCredentials, 0, { deletions: [{ name: 'a,b=c', mechanism: 2 }] })
    await expect(as(other, 'a,b=c')).rejects.toThrow(REFUSED)
  })

  test.each(['alice', 'nobody'])('%s gets the same salt from both', async (name) => {
    const challenge = await challengeFor(one, name)
    expect(challenge).toMatch(/^s=[\w+/=]{28,36},i=4096$/)
    expect(await challengeFor(other, name)).toBe(challenge)
  })
})

test.each(DIALECTS)(
  'on %s, imported ACLs replace all, and an old copy is not used',
  async (dialect) => {
    const database = await freshDatabase(dialect)
    await database.migrate(SECURITY_TABLES, SECURITY_MIGRATIONS)
    const cache = new AclCache(database, securityOf(parseSettings(SECURITY_SETTINGS, {})))
    const acls = Array.from({ length: 1200 }, (_, index) =>
      aclOf(bindingOf({ user: 'alice', operation: 'Read', on: `topic-${index}` })),
    )
    await cache.change((transaction) => importAcls(transaction, [...acls, ...acls]))
    expect(cache.acls).toHaveLength(1200)
    await cache.change((transaction) => importAcls(transaction, acls.slice(0, 1)))
    const bad = acls.map((acl) => ({ ...acl, principal: 'alice' }))
    await expect(cache.change((transaction) => importAcls(transaction, bad))).rejects.toThrow(
      'cannot be imported',
    )
    expect(cache.acls).toEqual(acls.slice(0, 1))
    expect(() => cache.requireFresh(performance.now() + MAX_STALE_MS)).toThrow(
      'not been able to read',
    )
  },
)
