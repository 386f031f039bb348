// The checks on a Kafka with ACLs, as a worker with few rights sees it.
import { beforeAll, describe, expect, test } from 'vitest'
import { CreateAcls } from '../../schemas/kafka/codec.ts'
import { batchOf } from '../interop/gateway/wire.ts'
import { STORE_PASSWORD } from '../support/certificates.ts'
import { eventually } from '../support/eventually.ts'
import { migrate } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { transactor } from './cutover-rig.ts'
import { blocking, planOf, warned } from './plan-rig.ts'
import { passwordOf, SecuredKafka } from './security-rig.ts'

const [TOPIC, CLUSTER] = [2, 4]
const [READ, DESCRIBE] = [3, 8]
const ALLOWED = { resourcePatternType: 3, permissionType: 3 }

describe.skipIf(lacks('kafka'))('a worker with few rights', () => {
  let kafka: SecuredKafka
  let worker: Worker

  beforeAll(async () => {
    kafka = await SecuredKafka.start()
    for (const topic of ['readable', 'hidden']) await kafka.admin.create(topic)
    await kafka.admin.produce('readable', batchOf('a', 'b'))
    await kafka.grant(
      { user: 'worker', operation: 'Read', on: 'readable' },
      { user: 'worker', operation: 'DescribeConfigs', on: 'readable' },
    )
    worker = await startWorker({
      'bootstrap.servers': kafka.address('SASL_SSL'),
      'security.protocol': 'SASL_SSL',
      'ssl.truststore.password': STORE_PASSWORD,
      'ssl.truststore.location': kafka.authority.path('java-trust.p12'),
      'sasl.mechanism': 'SCRAM-SHA-512',
      'sasl.username': 'worker',
      'sasl.password': passwordOf('worker'),
    })
  })

  test('is told which rights a migration needs', async () => {
    expect((await planOf(worker, 'hidden')).blockers).toMatchObject([
      { blocks: 'mirror', cause: expect.stringContaining('lacks Describe, Read on') },
    ])
    expect((await planOf(worker, 'readable')).blockers).toMatchObject([
      { blocks: 'cutover', cause: expect.stringContaining('lacks Write, AlterConfigs on') },
    ])
  })

  test('is told which rights the checks need, and still gets a size', async () => {
    const { warnings, estimate } = await planOf(worker, 'readable')
    const text = warnings.map(({ cause }) => cause).join('\n')
    expect(text).toMatch(/all groups .* Describe on the cluster and on every group/)
    expect(text).toMatch(/ACLs that name a host .* Describe on the cluster/)
    expect(text).toMatch(/quotas .* DescribeConfigs on the cluster/)
    expect(estimate?.size_bytes).toBe(batchOf('a', 'b').length)
  })

  test('is warned of an ACL that names a host, once it may list them', async () => {
    const ofHost = { resourceType: TOPIC, resourceName: '*', principal: 'User:alice' }
    const ofCluster = { resourceType: CLUSTER, resourceName: 'kafka-cluster', host: '*' }
    await kafka.admin.call(CreateAcls, 3, {
      creations: [
        { ...ALLOWED, ...ofHost, host: '127.0.0.1', operation: READ },
        { ...ALLOWED, ...ofCluster, principal: 'User:worker', operation: DESCRIBE },
      ],
    })
    await eventually(async () =>
      expect(warned(await planOf(worker, 'readable'))).toContain('host-acl'),
    )
  })

  test('is told which rights transactions need, until it has them', async () => {
    await kafka.admin.create('ledger')
    await (await transactor(kafka.admin, 'teller', 'ledger')).run('debit', 'commit')
    await kafka.grant({ user: 'worker', operation: 'All', on: 'ledger' })
    await eventually(async () => expect((await kafka.admin.latest('ledger')).offset).toBe(2n))
    expect((await worker.cli('migrate', 'ledger')).stderr).toContain(
      'lacks Describe, Write on all transactional ids, and Create, Read, Write on topics with the prefix',
    )
    await kafka.grant(
      { user: 'worker', operation: 'Write', on: '*', isTransactionalId: true },
      { user: 'worker', operation: 'All', on: '__icebridge_' },
    )
    expect(blocking(await planOf(worker, 'ledger'))).toEqual([])
  })

  test('mirrors', async () => {
    expect(blocking(await planOf(worker, 'readable', '--to', 'mirroring'))).toEqual([])
    expect(await migrate(worker, 'readable', '--to', 'mirroring')).toMatch(/mirror/)
  })
})
