// Real clients and Kafka's own tools, against a standalone worker with logins and ACLs.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { withAdmin } from '../../plugins/demo/kafka-admin.ts'
import { CreateAcls } from '../../schemas/kafka/codec.ts'
import type { ClientOptions } from '../drivers/client.ts'
import { readTopic, startConsumer } from '../drivers/consumer.ts'
import { produce } from '../drivers/producer.ts'
import { openWire, type Wire } from '../interop/gateway/wire.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { kafkaClient, kafkaTool } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { runPython } from '../support/python.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { type Acl, bindingOf, byScram, logIn, passwordOf } from './security-rig.ts'

const CLIENTS = [
  ['java', 'SCRAM-SHA-512'],
  ['librdkafka', 'SCRAM-SHA-256'],
  ['kafkajs', 'PLAIN'],
] as const

const FIRST_ERROR = `
import json, sys
from confluent_kafka import Producer
errors = []
producer = Producer({**json.loads(sys.argv[1]), "error_cb": errors.append})
while not errors:
    producer.poll(0.1)
print(errors[0])
`

let worker: Worker
let admin: Wire

function loginOf(
  client: ClientOptions['client'],
  mechanism: string,
  username: string,
  password = passwordOf(username),
): Required<Pick<ClientOptions, 'settings' | 'kafkajs'>> {
  const module = 'org.apache.kafka.common.security.scram.ScramLoginModule'
  const secret: Record<string, string> =
    client === 'java'
      ? { 'sasl.jaas.config': `${module} required username="${username}" password="${password}";` }
      : { 'sasl.username': username, 'sasl.password': password }
  return {
    settings: { 'security.protocol': 'SASL_PLAINTEXT', 'sasl.mechanism': mechanism, ...secret },
    kafkajs: { sasl: { mechanism: 'plain', username, password } },
  }
}

async function tool(
  name: 'acls' | 'configs' | 'topics',
  args: string,
  user = 'admin',
  password?: string,
): Promise<string> {
  const file = join(await scratchFolder('login'), 'client.properties')
  const { settings } = loginOf('java', 'SCRAM-SHA-512', user, password)
  await writeFile(
    file,
    Object.entries(settings)
      .map((pair) => pair.join('='))
      .join('\n'),
  )
  const target = ['--bootstrap-server', worker.bootstrapServers, '--command-config', file]
  const { stdout, stderr } = await kafkaTool(name, [...target, ...args.split(' ')])
  return stdout + stderr
}

describe.skipIf(lacks('kafka'))('with logins and ACLs', () => {
  beforeAll(async () => {
    worker = await startWorker({
      'standalone.users': ['admin', 'alice', 'bob']
        .map((user) => `${user}:${passwordOf(user)}`)
        .join(),
      'super.users': 'User:admin',
      'group.initial.rebalance.delay.ms': 0,
    })
    admin = await openWire(worker)
    await logIn(admin, byScram('admin'))
    const acls: Acl[] = [
      { user: 'alice', operation: 'Write', on: 'pay.' },
      { user: 'alice', operation: 'Read', on: 'pay.' },
      { user: 'alice', operation: 'Read', on: 'pay.', isGroup: true },
      { user: 'bob', operation: 'Describe', on: 'pay.' },
      { user: 'bob', operation: 'Describe', on: '*', isGroup: true },
      // KafkaJS hides the reason when it may not even find the coordinator.
      { user: 'alice', operation: 'Describe', on: 'foreign', isGroup: true },
      { user: 'alice', operation: 'Describe', on: 'foreign', isTransactionalId: true },
      // Enough for a producer id.
      { user: 'bob', operation: 'Write', on: 'unborn.' },
    ]
    await admin.call(CreateAcls, 3, { creations: acls.map(bindingOf) })
  })

  test.each(CLIENTS)('%s logs in with %s, and is held to its rights', async (client, mechanism) => {
    const topic = `pay.${client}`
    await admin.create(topic)
    const alice = { client, ...loginOf(client, mechanism, 'alice') }
    const producer = await produce(worker, { ...alice, topic, count: 20 })
    const consumer = await startConsumer(worker, { ...alice, topics: [topic], group: topic })
    await consumer.catchUp([producer])
    await consumer.stop()
    expect([...producer.errors, ...consumer.errors]).toEqual([])
    expect(consumer.received).toHaveLength(20)

    const bob = loginOf(client, mechanism, 'bob')
    const refused = await produce(worker, { client, ...bob, topic, count: 1 })
    expect(refused.errors.join()).toMatch(/authoriz/i)
    expect((await admin.latest(topic)).offset).toBe(20n)
  })

  test('librdkafka reads nothing without the right', async () => {
    const bob = loginOf('librdkafka', 'SCRAM-SHA-512', 'bob')
    await expect(readTopic(worker, 'pay.librdkafka', bob)).rejects.toThrow(/authoriz/i)
  })

  test('librdkafka is told of a wrong password', async () => {
    const { settings } = loginOf('librdkafka', 'SCRAM-SHA-512', 'alice', 'wrong')
    const given = JSON.stringify({ ...settings, 'bootstrap.servers': worker.bootstrapServers })
    expect(await runPython(FIRST_ERROR, [given])).toContain('Invalid username or password')
  })

  test('KafkaJS is told of a wrong password, a foreign group and a foreign transactional id', async () => {
    const kafka = (password?: string) =>
      kafkaClient(worker.bootstrapServers, {
        ...loginOf('kafkajs', 'PLAIN', 'alice', password).kafkajs,
        retry: { retries: 0 },
      })
    await expect(withAdmin(kafka('wrong'), async () => 0)).rejects.toThrow(
      /Invalid username or password/,
    )
    const retry = { retries: 0, restartOnFailure: async () => false }
    const consumer = kafka().consumer({ groupId: 'foreign', retry })
    const crash = new Promise<Error>((resolve) =>
      consumer.on('consumer.crash', ({ payload }) => resolve(payload.error)),
    )
    await consumer.subscribe({ topic: 'pay.kafkajs' })
    await consumer.run({ eachMessage: async () => undefined })
    expect((await crash).message).toMatch(/authoriz/i)
    const producer = kafka().producer({ transactionalId: 'foreign', retry: { retries: 1 } })
    const begun = producer.connect().then(() => producer.transaction())
    await expect(begun.finally(() => producer.disconnect())).rejects.toThrow(/authoriz/i)
  })

  test("Kafka's tools make a user, give it rights, and take both away", async () => {
    await admin.create('reports')
    const user = '--entity-type users --entity-name carol'
    const secret = `SCRAM-SHA-512=[iterations=8192,password=${passwordOf('carol')}]`
    expect(await tool('configs', `--alter ${user} --add-config ${secret}`)).toContain('Completed')
    expect(await tool('configs', `--describe ${user}`)).toContain('SCRAM-SHA-512=iterations=8192')

    const right = '--allow-principal User:carol --consumer --topic reports --group reports'
    await tool('acls', `--add ${right}`)
    expect(await tool('acls', '--list --principal User:carol')).toMatch(
      /User:carol.*operation=READ/,
    )
    expect((await tool('topics', '--list', 'carol')).trim()).toBe('reports')
    await tool('acls', `--remove --force ${right}`)
    expect((await tool('topics', '--list', 'carol')).trim()).toBe('')

    await tool('configs', `--alter ${user} --delete-config SCRAM-SHA-512`)
    expect(await tool('topics', '--list', 'carol')).toContain('Invalid username or password')
  }, 300_000)

  test('Java repeats its login, and goes on', async () => {
    await worker.restart({ 'connections.max.reauth.ms': 3000 })
    const alice = { client: 'java', ...loginOf('java', 'SCRAM-SHA-512', 'alice') } as const
    const consumer = await startConsumer(worker, {
      ...alice,
      topics: ['pay.java'],
      group: 'pay.long',
    })
    const producer = await produce(worker, {
      ...alice,
      topic: 'pay.java',
      count: 200,
      recordsPerSecond: 20,
    })
    await consumer.catchUp([producer])
    expect(producer.acknowledged).toHaveLength(200)
    expect([...producer.errors, ...consumer.errors]).toEqual([])
  })
})
