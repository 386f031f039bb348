// The worker's own login and rights, on a real broker where it is no super user.
import { once } from 'node:events'
import { writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { pathToFileURL } from 'node:url'
import { beforeAll, describe, expect, test } from 'vitest'
import classic from '../../plugins/classic/plugin.ts'
import { Classic } from '../../plugins/classic/service.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { DISKLESS_CONFIG, valuesOf, type Wire } from '../interop/gateway/wire.ts'
import { boot } from '../support/boot.ts'
import { STORE_PASSWORD } from '../support/certificates.ts'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { kafkaTool } from '../support/kafka.ts'
import { BRISK, migrate, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { runPython } from '../support/python.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { bootGateway, jaasOf, startKafkaWithAcls, workerSettings } from './security-gateway.ts'
import { byScram, passwordOf, type SecuredKafka, tokenFor } from './security-rig.ts'

const DENIED = ErrorCode.TOPIC_AUTHORIZATION_FAILED

let kafka: SecuredKafka
let alice: Wire

describe.skipIf(lacks('kafka', 'python'))('on a secured cluster', () => {
  beforeAll(async () => {
    kafka = await startKafkaWithAcls()
    const [, port] = await bootGateway(kafka)
    alice = await kafka.connect(port, byScram('alice'))
  })

  describe('the worker', () => {
    const start = (changes: Record<string, string>) =>
      boot([classic], workerSettings(kafka, changes))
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
      const [certified, certifiedPort] = await bootGateway(kafka, {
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
        ...workerSettings(kafka),
        'gateway.ssl.keystore.location': kafka.authority.path('gateway.p12'),
        'gateway.ssl.keystore.password': STORE_PASSWORD,
      })
    })

    test('needs only the listed ACLs, and keeps librdkafka and Java going', async () => {
      const password = { 'sasl.username': 'alice', 'sasl.password': passwordOf('alice') }
      await writeAndRead('before', { 'sasl.mechanism': 'SCRAM-SHA-512', ...password })
      await migrate(migrator, 'pay.orders')

      const javaSettings = kafka.authority.path('java.properties')
      const lines = Object.entries(workerSettings(kafka, { 'sasl.jaas.config': jaasOf('alice') }))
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
