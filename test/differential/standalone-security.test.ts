// Compares a standalone worker's ACLs and users with those of a broker that has an authorizer.
import { beforeAll, describe, test } from 'vitest'
import { FindCoordinator, InitProducerId } from '../../schemas/kafka/codec.ts'
import { byScram, logIn, passwordOf, SecuredKafka } from '../faults/security-rig.ts'
import { openWire, type Wire } from '../interop/gateway/wire.ts'
import { lacks } from '../support/needs.ts'
import { startWorker } from '../support/worker.ts'
import { ALLOWED } from './allowed.ts'
import { Client } from './client.ts'
import { expectSameAnswers, type Pair, SEEDS } from './compare.ts'
import { acls, type SecuredTarget, TOPICS, users } from './steps/security.ts'

async function prepare(admin: Wire, alice: Wire): Promise<SecuredTarget> {
  const target = {
    alice,
    topicConfigs: {},
    connect: async () => admin,
    untilAtRest: async () => undefined,
  }
  for (const topic of TOPICS) await admin.create(topic)
  // These wait until the coordinators are there.
  const client = new Client(target)
  for (const keyType of [0, 1]) await client.call(FindCoordinator, 3, { keyType, key: 'any' })
  await client.call(InitProducerId, 4, { transactionalId: null })
  return target
}

describe.skipIf(lacks('kafka'))('a standalone worker answers as Kafka does', () => {
  let targets: Pair<SecuredTarget>

  beforeAll(async () => {
    const logins = ['admin', 'alice'].map((user) => `${user}:${passwordOf(user)}`).join()
    const [kafka, worker] = await Promise.all([
      SecuredKafka.start(),
      startWorker({ 'standalone.users': logins, 'super.users': 'User:admin' }),
    ])
    const [admin, alice] = await Promise.all([openWire(worker), openWire(worker)])
    await logIn(admin, byScram('admin'))
    await logIn(alice, byScram('alice'))
    const port = Number(kafka.address('SASL_SSL').split(':')[1])
    targets = {
      reference: await prepare(kafka.admin, await kafka.connect(port, byScram('alice'))),
      candidate: await prepare(admin, alice),
    }
  })

  test.each(SEEDS)('ACLs, seed %i', (seed) => expectSameAnswers(targets, acls, seed, ALLOWED))
  test.each(SEEDS)('users, seed %i', (seed) => expectSameAnswers(targets, users, seed, ALLOWED))
})
