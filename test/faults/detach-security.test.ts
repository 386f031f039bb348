// A secured Kafka is left behind, and its ACLs go on binding its users.
import { describe, expect, test } from 'vitest'
import { CreateAcls } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { batchOf, openWire, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { migrate } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker } from '../support/worker.ts'
import { commitPatiently, committed, detach, PATIENT } from './detach-rig.ts'
import { byScram, logIn, passwordOf, SecuredKafka } from './security-rig.ts'

const DESCRIBE_CLUSTER = {
  resourceType: 4,
  resourceName: 'kafka-cluster',
  resourcePatternType: 3,
  principal: 'User:worker',
  host: '*',
  operation: 8,
  permissionType: 3,
}

describe.skipIf(lacks('kafka'))('a detach from a Kafka with logins and ACLs', () => {
  test('names the rights and settings that it lacks, and keeps the ACLs', {
    timeout: 900_000,
  }, async () => {
    const kafka = await SecuredKafka.start()
    for (const name of ['orders', 'secret']) await kafka.admin.create(name)
    await kafka.grant(
      { user: 'worker', operation: 'All', on: 'orders' },
      { user: 'alice', operation: 'All', on: 'orders' },
      { user: 'alice', operation: 'Read', on: 'readers', isGroup: true },
    )
    await commitPatiently(kafka.admin, 'readers', 'orders', 5n)
    const worker = await startWorker({
      ...PATIENT,
      'plan.watch.ms': 100,
      'bootstrap.servers': kafka.address('SASL_SSL'),
      'security.protocol': 'SASL_SSL',
      'ssl.truststore.location': kafka.authority.path('ca.crt'),
      'sasl.mechanism': 'SCRAM-SHA-512',
      'sasl.username': 'worker',
      'sasl.password': passwordOf('worker'),
    })
    await migrate(worker, 'orders')
    await worker.cli('finalize', 'orders')
    const complaints = async (): Promise<string> => (await worker.cli('detach', '--dry-run')).stdout
    expect(await complaints()).toContain('lacks Describe on the cluster')

    await kafka.admin.call(CreateAcls, 3, { creations: [DESCRIBE_CLUSTER] })
    await eventually(async () => expect(await complaints()).toContain('the topics secret'))
    const text = await complaints()
    expect(text).toContain('Describe on every group, such as readers')
    expect(text).toContain('would have no users')
    expect(text).toContain('SCRAM secrets for alice, bob, stranger, worker')

    await kafka.grant(
      { user: 'worker', operation: 'All', on: 'secret' },
      { user: 'worker', operation: 'Describe', on: '*', isGroup: true },
    )
    await migrate(worker, 'secret')
    await worker.cli('finalize', 'secret')
    const users = ['alice', 'bob'].map((user) => `${user}:${passwordOf(user)}`).join()
    await worker.restart({ 'standalone.users': users })
    expect(await complaints()).toContain("would not enforce Kafka's ACLs")
    await worker.restart({ 'super.users': 'User:admin' })
    expect(await detach(worker)).toMatchObject({ status: 0, imported: { acls: 6, groups: 1 } })

    const as = async (user: string): Promise<Wire> => {
      const wire = await openWire(worker)
      await logIn(wire, byScram(user))
      return wire
    }
    const alice = await as('alice')
    expect(await committed(alice, 'readers', 'orders')).toBe(5n)
    expect(await alice.produce('orders', batchOf('allowed'))).toMatchObject({ errorCode: 0 })
    const denied = { errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED }
    expect(await alice.produce('secret', batchOf('denied'))).toMatchObject(denied)
    expect(await (await as('bob')).produce('orders', batchOf('denied'))).toMatchObject(denied)
  })
})
