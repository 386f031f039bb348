// TLS, SASL and ACLs, on a real broker where the worker is no super user.
import { once } from 'node:events'
import { writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { pathToFileURL } from 'node:url'
import { beforeAll, describe, expect, test } from 'vitest'
import classic from '../../plugins/classic/plugin.ts'
import { oauthBearer, scram } from '../../plugins/classic/sasl/mechanisms.ts'
import { Classic } from '../../plugins/classic/service.ts'
import { reservePorts } from '../../plugins/demo/ports.ts'
import diskless from '../../plugins/diskless/plugin.ts'
import formats from '../../plugins/formats/plugin.ts'
import gateway from '../../plugins/gateway/plugin.ts'
import offsetMap from '../../plugins/offset-map/plugin.ts'
import parquet from '../../plugins/parquet/plugin.ts'
import storage from '../../plugins/storage/plugin.ts'
import topicsPlugin from '../../plugins/topics/plugin.ts'
import { HOLDING, Topics } from '../../plugins/topics/service.ts'
import transactions from '../../plugins/transactions/plugin.ts'
import { Database } from '../../runtime/services.ts'
import {
  Fetch,
  Metadata,
  Produce,
  SaslAuthenticate,
  SaslHandshake,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode, errorName } from '../../schemas/kafka/error-codes.ts'
import { sizePrefix } from '../../schemas/kafka/frames.ts'
import {
  batchOf,
  DISKLESS_CONFIG,
  only,
  openWire,
  produceRequest,
  valuesOf,
  type Wire,
} from '../interop/gateway/wire.ts'
import { type Booted, boot } from '../support/boot.ts'
import { STORE_PASSWORD } from '../support/certificates.ts'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { kafkaTool } from '../support/kafka.ts'
import { BRISK, migrate, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { runPython } from '../support/python.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { REQUESTS } from './security-requests.ts'
import {
  type Acl,
  byPlain,
  byScram,
  logIn,
  passwordOf,
  SecuredKafka,
  tokenFor,
} from './security-rig.ts'

const PLUGINS = [
  topicsPlugin,
  storage,
  offsetMap,
  formats,
  parquet,
  diskless,
  classic,
  transactions,
  gateway,
]
const DENIED = ErrorCode.TOPIC_AUTHORIZATION_FAILED
const SCRAM_MODULE = 'org.apache.kafka.common.security.scram.ScramLoginModule required'

/** The list in docs/security.md. */
const WORKER_ACLS: Acl[] = [
  { user: 'worker', operation: 'Describe', on: '*' },
  { user: 'worker', operation: 'DescribeConfigs', on: '*' },
  { user: 'worker', operation: 'Read', on: 'pay.' },
  { user: 'worker', operation: 'Write', on: 'pay.' },
  { user: 'worker', operation: 'AlterConfigs', on: 'pay.' },
]

let kafka: SecuredKafka
let worker: Booted
let port: number
let alice: Wire

const byToken = (token: string) => oauthBearer({ current: async () => token, forget() {} }, {})
const jaasOf = (user: string) =>
  `${SCRAM_MODULE} username="${user}" password="${passwordOf(user)}";`

function workerSettings(changes: Record<string, string> = {}): Record<string, string> {
  return {
    'bootstrap.servers': kafka.address('SASL_SSL'),
    'security.protocol': 'SASL_SSL',
    'sasl.mechanism': 'SCRAM-SHA-512',
    'sasl.jaas.config': jaasOf('worker'),
    'ssl.truststore.location': kafka.authority.path('java-trust.p12'),
    'ssl.truststore.password': STORE_PASSWORD,
    ...changes,
  }
}

async function bootGateway(changes: Record<string, string> = {}): Promise<[Booted, number]> {
  const ports = await reservePorts()
  atEnd(ports.release)
  const listening = {
    'gateway.port': `${ports.first}`,
    'gateway.ssl.keystore.location': kafka.authority.path('gateway.pem'),
  }
  return [await boot(PLUGINS, workerSettings({ ...listening, ...changes })), ports.first]
}

async function disklessTopic(name: string): Promise<string> {
  const id = await alice.create(name, DISKLESS_CONFIG)
  expect(await alice.produce(name, batchOf('secret'))).toMatchObject({ errorCode: 0 })
  return id
}

async function expectUntouched(name: string): Promise<void> {
  expect(valuesOf(await alice.fetch({ [name]: 0n }))).toEqual({ [name]: ['secret'] })
  expect(worker.get(Topics).byName(name)).toMatchObject({ partitions: 1, reads: 'log' })
  expect(worker.get(Topics).byName(name)?.settings).toEqual({})
  expect((await kafka.admin.latest(name)).offset).toBe(0n)
}

describe.skipIf(lacks('kafka', 'python'))('on a secured cluster', () => {
  beforeAll(async () => {
    kafka = await SecuredKafka.start()
    await kafka.grant(
      ...WORKER_ACLS,
      { user: 'alice', operation: 'All', on: 'pay.' },
      { user: 'alice', operation: 'Read', on: 'pay.', isGroup: true },
    )
    ;[worker, port] = await bootGateway({ 'gateway.hold.max.ms': '900000' })
    alice = await kafka.connect(port, byScram('alice'))
  })

  describe('a client that has not logged in', () => {
    beforeAll(() => disklessTopic('pay.closed'))

    test.for(Object.entries(REQUESTS))('cannot %s', async ([, request]) => {
      await expect(request(await kafka.connect(port), 'pay.closed')).rejects.toThrow('closed')
      await expectUntouched('pay.closed')
    })

    test('gets nothing halfway through a login, or after a failed one', async () => {
      const halfway = await kafka.connect(port)
      await halfway.call(SaslHandshake, 1, { mechanism: 'SCRAM-SHA-512' })
      await halfway.call(SaslAuthenticate, 2, { authBytes: Buffer.from('n,,n=alice,r=nonce') })
      const [guessing, forging] = [await kafka.connect(port), await kafka.connect(port)]
      const guess = scram(512, { username: 'alice', password: 'guess', isToken: false })
      await expect(logIn(guessing, guess)).rejects.toThrow('invalid credentials')
      await expect(logIn(forging, byToken('no.such.token'))).rejects.toThrow('invalid_token')
      for (const wire of [halfway, guessing, forging]) {
        await expect(REQUESTS.fetch(wire, 'pay.closed')).rejects.toThrow('closed')
      }
    })

    test('is dropped for a large request, for silence, or without TLS', async () => {
      const [, hastyPort] = await bootGateway({ 'gateway.login.timeout.ms': '3000' })
      const silent = [await openWire(hastyPort), await kafka.connect(hastyPort)]
      const [, patientPort] = await bootGateway({ 'gateway.login.timeout.ms': '900000' })
      const large = await kafka.connect(patientPort)
      await expect(large.exchange(sizePrefix(64 * 1024 + 1))).rejects.toThrow('closed')
      const plaintext = await openWire(patientPort)
      plaintext.socket
        .removeAllListeners('data')
        .resume()
        .write(plaintext.frame(Metadata, 12, {}))
      await Promise.all([plaintext, ...silent].map((wire) => wire.closed))
    })
  })

  describe('a login', () => {
    beforeAll(() => disklessTopic('pay.open'))

    test.for([0, 1])('passes with version %i of the handshake', async (version) => {
      for (const mechanism of [byPlain('alice'), byScram('alice'), byToken(tokenFor('alice'))]) {
        const wire = await kafka.connect(port, mechanism, version)
        const large = batchOf('x'.repeat(200_000))
        expect(await wire.produce('pay.open', large), mechanism.name).toMatchObject({
          errorCode: 0,
        })
      }
    })

    test('that lapses ends the connection unless it is renewed, the worker’s too', async () => {
      const lapsing = { 'sasl.mechanism': 'PLAIN' }
      const own = (await boot([classic], workerSettings(lapsing))).get(Classic)
      await own.brokerIds()
      const renewing = await kafka.connect(port, byPlain('alice'))
      const negligent = await kafka.connect(port, byPlain('alice'))
      await eventually(() => expect(negligent.latest('pay.open')).rejects.toThrow('closed'))

      await logIn(renewing, byPlain('alice'))
      expect(await renewing.produce('pay.open', batchOf('again'))).toMatchObject({ errorCode: 0 })
      const answers = await Promise.all([own.brokerIds(), own.describeTopics(['pay.open'])])
      expect(answers).toMatchObject([[1], [{ name: 'pay.open' }]])
    })
  })

  describe('a client without the right', () => {
    let stranger: Wire
    let topicId: string
    beforeAll(async () => {
      stranger = await kafka.connect(port, byScram('stranger'))
      topicId = await disklessTopic('pay.diskless')
      await alice.create('pay.classic')
      await disklessTopic('pay.held')
      const topics = worker.get(Topics)
      await topics.reroute(topics.byName('pay.held'), HOLDING)
    })

    test.for(Object.entries(REQUESTS))('cannot %s, and learns nothing', async ([, request]) => {
      const answerAbout = async (name: string) => {
        const answer = await request(stranger, name)
        return { ...answer, name: undefined, resourceName: undefined }
      }
      const kafkas = await answerAbout('pay.classic')
      expect(errorName(kafkas.errorCode)).toMatch(/AUTHORIZATION_FAILED/)
      for (const name of ['pay.diskless', 'pay.held', 'pay.missing']) {
        expect(await answerAbout(name), name).toEqual(kafkas)
      }
      await expectUntouched('pay.diskless')
      expect(worker.get(Topics).byName('pay.missing')).toBeUndefined()
      const intents = worker.get(Database).sql.selectFrom('gateway_creations').selectAll()
      expect(await intents.execute()).toEqual([])
    })

    test('gets no further by the topic’s id, or without acks', async () => {
      const partitions = [{ partition: 0, partitionMaxBytes: 1000 }]
      const fetched = await stranger.call(Fetch, 16, { topics: [{ topicId, partitions }] })
      expect(valuesOf(fetched)).toEqual({ [topicId]: DENIED })
      const topicData = [{ topicId, partitionData: [{ index: 0, records: batchOf('intruder') }] }]
      const { responses } = await stranger.call(Produce, 13, { acks: -1, topicData })
      expect(only(only(responses).partitionResponses).errorCode).toBe(DENIED)
      const quiet = await kafka.connect(port, byScram('stranger'))
      quiet.produceWithoutAnswer('pay.diskless', batchOf('intruder'))
      await quiet.closed
      await expectUntouched('pay.diskless')
    })
  })

  describe('a right', () => {
    test.for([
      ['Describe', ['listOffsets', 'endOfEpoch']],
      ['Read', ['fetch', 'listOffsets', 'endOfEpoch', 'describeProducers']],
      ['Write', ['produce', 'listOffsets', 'endOfEpoch']],
      ['Delete', ['listOffsets', 'endOfEpoch', 'trim', 'delete']],
      ['AlterConfigs', ['describeConfigs', 'migrate', 'changeOurs', 'replaceConfigs']],
    ] as const)('to %s allows only %j', async ([operation, expected]) => {
      const name = `pay.only-${operation}`
      await disklessTopic(name)
      await kafka.grant({ user: 'bob', operation, on: name })
      const bob = await kafka.connect(port, byScram('bob'))
      const allowed = []
      for (const [action, request] of Object.entries(REQUESTS)) {
        if ((await request(bob, name)).errorCode === ErrorCode.NONE) allowed.push(action)
      }
      expect(allowed).toEqual(expected)
    })

    test('counts for its own topic only, in a request that names two', async () => {
      await disklessTopic('pay.mine')
      await disklessTopic('pay.theirs')
      await kafka.grant({ user: 'bob', operation: 'All', on: 'pay.mine' })
      const bob = await kafka.connect(port, byScram('bob'))
      const batches = { 'pay.theirs': batchOf('intruder'), 'pay.mine': batchOf('own') }
      await bob.call(Produce, 12, produceRequest(batches))
      expect(valuesOf(await bob.fetch({ 'pay.theirs': 0n, 'pay.mine': 0n }))).toEqual({
        'pay.theirs': DENIED,
        'pay.mine': ['secret', 'own'],
      })
      await expectUntouched('pay.theirs')
    })

    test('ends when it is revoked, also in a long poll, and returns when granted', async () => {
      await disklessTopic('pay.revoked')
      const acl: Acl = { user: 'bob', operation: 'All', on: 'pay.revoked' }
      await kafka.grant(acl)
      const writer = await kafka.connect(port, byScram('bob'))
      const reader = await kafka.connect(port, byScram('bob'))
      const write = async () => (await writer.produce('pay.revoked', batchOf('more'))).errorCode
      expect(await write()).toBe(0)
      expect(await REQUESTS.fetch(reader, 'pay.revoked')).toMatchObject({ errorCode: 0 })
      const poll = reader.fetch({ 'pay.revoked': 2n }, { maxWaitMs: 900_000, minBytes: 2 ** 20 })

      await kafka.revoke(acl)
      await eventually(async () => (await write()) === DENIED)
      expect(valuesOf(await poll)).toEqual({ 'pay.revoked': DENIED })
      await kafka.grant(acl)
      expect(await write()).toBe(0)
    })
  })

  describe('the worker', () => {
    const start = (changes: Record<string, string>) => boot([classic], workerSettings(changes))
    const topicsSeenWith = async (changes: Record<string, string>) =>
      (await start(changes)).get(Classic).describeTopics(['pay.seen'])
    beforeAll(() => alice.create('pay.seen'))

    test('logs in with a user name and password, a token file or a token endpoint', async () => {
      const issuer = createServer((request, response) => {
        const isKnown = request.headers.authorization === `Basic ${btoa('id:safe')}`
        response.end(JSON.stringify(isKnown ? { access_token: tokenFor('worker') } : {}))
      })
      await once(issuer.listen(0, '127.0.0.1'), 'listening')
      atEnd(() => issuer.close())
      await writeFile(kafka.authority.path('token'), `${tokenFor('worker')}\n`)
      const oauth = (url: string) => ({
        'sasl.mechanism': 'OAUTHBEARER',
        'sasl.oauthbearer.token.endpoint.url': url,
        'sasl.jaas.config': "OAuthBearerLoginModule required clientId='id' clientSecret='safe';",
      })
      const named = { 'sasl.username': 'worker', 'sasl.password': passwordOf('worker') }
      for (const changes of [
        { 'sasl.mechanism': 'scram-sha-256', 'sasl.jaas.config': '', ...named },
        oauth(pathToFileURL(kafka.authority.path('token')).href),
        oauth(`http://127.0.0.1:${issuer.address().port}/token`),
      ]) {
        expect(await topicsSeenWith(changes)).toHaveLength(1)
      }
    })

    test('says what is wrong with its settings', async () => {
      await expect(start({ 'sasl.password': 'guess' })).rejects.toThrow('Check the sasl.* settings')
      await expect(start({ 'ssl.truststore.location': '' })).rejects.toThrow('Cannot trust Kafka')
      await expect(start({ 'security.protocol': 'SSL' })).rejects.toThrow('needs SASL')
      await expect(start({ 'security.protocol': 'SASL_PLAINTEXT' })).rejects.toThrow('needs TLS')
      const open = {
        'bootstrap.servers': kafka.address('PLAINTEXT'),
        'security.protocol': 'SASL_PLAINTEXT',
      }
      await expect(start(open)).rejects.toThrow('expects no SASL')
    })

    test('lends its certificate to no client', async () => {
      await kafka.grant({ user: 'CN=worker', operation: 'All', on: '*' })
      const [certified, certifiedPort] = await bootGateway({
        'bootstrap.servers': kafka.address('SSL'),
        'security.protocol': 'SSL',
        'ssl.keystore.location': kafka.authority.path('worker.p12'),
        'ssl.keystore.password': STORE_PASSWORD,
      })
      expect(await certified.get(Classic).describeTopics(['pay.seen'])).toHaveLength(1)
      const client = await kafka.connect(certifiedPort)
      await expect(client.describe('pay.seen')).rejects.toThrow('closed')
    })

    test('creates no shell that it may not describe', async () => {
      await kafka.grant({
        user: 'worker',
        operation: 'DescribeConfigs',
        on: 'pay.hidden',
        isDenial: true,
      })
      await expect(alice.create('pay.hidden', DISKLESS_CONFIG)).rejects.toThrow(
        "worker's principal",
      )
      expect((await alice.describe('pay.hidden')).errorCode).toBe(
        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
      )
    })
  })

  describe('a migration', () => {
    let migrator: Worker
    const written: string[] = []

    async function writeAndRead(value: string, login: Record<string, string>): Promise<void> {
      const settings = {
        'bootstrap.servers': migrator.bootstrapServers,
        'security.protocol': 'SASL_SSL',
        'ssl.ca.location': kafka.authority.path('ca.crt'),
        ...login,
      }
      const script = new URL('security_client.py', import.meta.url)
      const values = await runPython(script, [JSON.stringify(settings), 'pay.orders', value])
      written.push(value)
      expect(JSON.parse(values)).toEqual(written)
    }

    beforeAll(async () => {
      await alice.create('pay.orders')
      migrator = await startWorker({
        ...BRISK,
        ...workerSettings(),
        'gateway.ssl.keystore.location': kafka.authority.path('gateway.p12'),
        'gateway.ssl.keystore.password': STORE_PASSWORD,
      })
    })

    test('needs only the listed ACLs, and keeps librdkafka and Java going', async () => {
      const password = { 'sasl.username': 'alice', 'sasl.password': passwordOf('alice') }
      await writeAndRead('before', { 'sasl.mechanism': 'SCRAM-SHA-512', ...password })
      await migrate(migrator, 'pay.orders')

      const javaSettings = kafka.authority.path('java.properties')
      const lines = Object.entries(workerSettings({ 'sasl.jaas.config': jaasOf('alice') }))
      await writeFile(
        javaSettings,
        lines
          .slice(1)
          .map((line) => line.join('='))
          .join('\n'),
      )
      const target = ['--bootstrap-server', migrator.bootstrapServers, '--topic', 'pay.orders']
      const args = [...target, '--command-config', javaSettings, '--sync']
      const { status, stderr } = await kafkaTool('console-producer', args, { input: 'java\n' })
      expect(status, stderr).toBe(0)
      written.push('java')
      await writeAndRead('scram', { 'sasl.mechanism': 'SCRAM-SHA-256', ...password })
      await writeAndRead('plain', { 'sasl.mechanism': 'PLAIN', ...password })
      await writeAndRead('oauth', {
        'sasl.mechanism': 'OAUTHBEARER',
        'enable.sasl.oauthbearer.unsecure.jwt': 'true',
        'sasl.oauthbearer.config': 'principal=alice',
      })

      expect((await kafka.admin.latest('pay.orders')).offset).toBe(1n)
      const migrated = { phase: 'diskless', table_rows: written.length, alarms: [] }
      await eventually(async () =>
        expect(await statusOf(migrator, 'pay.orders')).toMatchObject(migrated),
      )
      const stranger = await kafka.connect(migrator.gatewayPort, byScram('stranger'))
      expect(valuesOf(await stranger.fetch({ 'pay.orders': 0n }))).toEqual({ 'pay.orders': DENIED })
      expect(migrator.program.log).not.toMatch(new RegExp(`-Secret|${STORE_PASSWORD}`))
    })
  })
})
