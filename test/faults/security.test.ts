// Clients' logins and rights, through a gateway in front of a real broker with TLS, SASL and ACLs.
import { beforeAll, describe, expect, test } from 'vitest'
import classic from '../../plugins/classic/plugin.ts'
import { oauthBearer, scram } from '../../plugins/classic/sasl/mechanisms.ts'
import { Classic } from '../../plugins/classic/service.ts'
import { HOLDING, Topics } from '../../plugins/topics/service.ts'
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
import { eventually } from '../support/eventually.ts'
import { lacks } from '../support/needs.ts'
import { bootGateway, startKafkaWithAcls, workerSettings } from './security-gateway.ts'
import { REQUESTS } from './security-requests.ts'
import { type Acl, byPlain, byScram, logIn, type SecuredKafka, tokenFor } from './security-rig.ts'

const DENIED = ErrorCode.TOPIC_AUTHORIZATION_FAILED

let kafka: SecuredKafka
let worker: Booted
let port: number
let alice: Wire

const byToken = (token: string) => oauthBearer({ current: async () => token, forget() {} }, {})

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

describe.skipIf(lacks('kafka'))('on a secured cluster', () => {
  beforeAll(async () => {
    kafka = await startKafkaWithAcls()
    ;[worker, port] = await bootGateway(kafka, { 'gateway.hold.max.ms': '900000' })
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
      const [, hastyPort] = await bootGateway(kafka, { 'gateway.login.timeout.ms': '3000' })
      const silent = [await openWire(hastyPort), await kafka.connect(hastyPort)]
      const [, patientPort] = await bootGateway(kafka, { 'gateway.login.timeout.ms': '900000' })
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
      const own = (await boot([classic], workerSettings(kafka, lapsing))).get(Classic)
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
})
