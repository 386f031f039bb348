// Single transactional requests at a gateway in this process, on a broker with ACLs.
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import classic from '../../plugins/classic/plugin.ts'
import { reservePorts } from '../../plugins/demo/ports.ts'
import diskless from '../../plugins/diskless/plugin.ts'
import formats from '../../plugins/formats/plugin.ts'
import gateway from '../../plugins/gateway/plugin.ts'
import { Transactions } from '../../plugins/gateway/service.ts'
import offsetMap from '../../plugins/offset-map/plugin.ts'
import { OffsetMap } from '../../plugins/offset-map/service.ts'
import parquet from '../../plugins/parquet/plugin.ts'
import records from '../../plugins/records/plugin.ts'
import storage from '../../plugins/storage/plugin.ts'
import topicsPlugin from '../../plugins/topics/plugin.ts'
import {
  DISKLESS,
  MIRRORING,
  QUIESCING,
  REPLAYING,
  type Route,
  Topics,
} from '../../plugins/topics/service.ts'
import { markerTopicOf } from '../../plugins/transactions/names.ts'
import transactions from '../../plugins/transactions/plugin.ts'
import { Records } from '../../runtime/hosted/records.ts'
import {
  DeleteTopics,
  DescribeProducers,
  DescribeTransactions,
  ListOffsets,
  Metadata,
  Produce,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { batchOf, DISKLESS_CONFIG, only, valuesOf, type Wire } from '../interop/gateway/wire.ts'
import { type Booted, boot } from '../support/boot.ts'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { lacks } from '../support/needs.ts'
import { REQUESTS } from './security-requests.ts'
import { type Acl, byScram, passwordOf, SecuredKafka } from './security-rig.ts'
import { WireProducer } from './wire-producer.ts'

const LOG = [topicsPlugin, storage, offsetMap, formats, parquet, diskless]
const PLUGINS = [...LOG, classic, transactions, gateway, ...records]
const { TOPIC_AUTHORIZATION_FAILED, TRANSACTIONAL_ID_AUTHORIZATION_FAILED } = ErrorCode
const COMMITTED = { isolationLevel: 1 }

/** The lists in docs/security.md. */
const WORKER_ACLS: Acl[] = [
  { user: 'worker', operation: 'Describe', on: '*' },
  { user: 'worker', operation: 'DescribeConfigs', on: '*' },
  { user: 'worker', operation: 'Write', on: 'pay.' },
  { user: 'worker', operation: 'Write', on: 'pay.', isTransactionalId: true },
  ...(['Create', 'Alter', 'Delete', 'Read', 'Write'] as const).map((operation) => ({
    user: 'worker',
    operation,
    on: '__icebridge_markers_',
  })),
]

let kafka: SecuredKafka
let worker: Booted
let port: number
let alice: Wire
let count = 0

const connect = (user: string): Promise<Wire> => kafka.connect(port, byScram(user))

async function newTopic(settings: Record<string, string> = DISKLESS_CONFIG): Promise<string> {
  const name = `pay.topic-${++count}`
  await alice.create(name, settings)
  return name
}

async function newProducer(isV2: boolean, user = 'alice'): Promise<WireProducer> {
  return WireProducer.start(await connect(user), `pay.${user}-${++count}`, isV2)
}

async function reroute(name: string, route: Route): Promise<void> {
  const topics = worker.get(Topics)
  await topics.reroute(topics.byName(name), route)
}

async function committedValues(name: string): Promise<string[]> {
  const reader = worker.get(Records).reader([{ topic: name, partition: 0, offset: 0n }])
  const { records: read } = await reader.read(new AbortController().signal)
  reader.close()
  return read.map(({ value }) => `${value}`)
}

describe.skipIf(lacks('kafka'))('transactions on a secured cluster', () => {
  beforeAll(async () => {
    kafka = await SecuredKafka.start()
    await kafka.grant(
      ...WORKER_ACLS,
      { user: 'alice', operation: 'All', on: '*' },
      { user: 'alice', operation: 'Write', on: 'pay.', isTransactionalId: true },
    )
    const ports = await reservePorts()
    atEnd(ports.release)
    port = ports.first
    worker = await boot(PLUGINS, {
      'bootstrap.servers': kafka.address('SASL_SSL'),
      'security.protocol': 'SASL_SSL',
      'sasl.mechanism': 'SCRAM-SHA-512',
      'sasl.username': 'worker',
      'sasl.password': passwordOf('worker'),
      'ssl.truststore.location': kafka.authority.path('ca.crt'),
      'gateway.port': `${port}`,
      'gateway.ssl.keystore.location': kafka.authority.path('gateway.pem'),
      'gateway.hold.max.ms': '900000',
    })
    alice = await connect('alice')
  })
  afterEach(() => void vi.restoreAllMocks())

  describe.for([false, true])('with version 2: %s', (isV2) => {
    test('pipelined writes to both kinds of topic keep their order and share an outcome', async () => {
      const names = [await newTopic({}), await newTopic()]
      const producer = await newProducer(isV2)
      await producer.join(...names)
      const admit = vi.spyOn(worker.get(Transactions), 'admit')
      const written = await Promise.all(
        ['a', 'b', 'c'].map((value) => producer.write(value, ...names)),
      )
      expect(written.flat()).toEqual([0, 0, 0, 0, 0, 0])
      expect(admit).toHaveBeenCalledTimes(1)
      await producer.end(false)
      await producer.join(...names)
      expect(await producer.write('d', ...names)).toEqual([0, 0])

      const offsets = Object.fromEntries(names.map((name) => [name, 0n]))
      const stable = {
        highWatermark: 5n,
        lastStableOffset: 4n,
        abortedTransactions: [{ producerId: producer.producerId, firstOffset: 0n }],
      }
      const { responses } = await alice.fetch(offsets, COMMITTED)
      expect(responses).toMatchObject([{ partitions: [stable] }, { partitions: [stable] }])
      const topics = names.map((name) => ({ name, partitions: [{ timestamp: -1n }] }))
      const listed = await alice.call(ListOffsets, 7, { replicaId: -1, ...COMMITTED, topics })
      expect(listed.topics.map(({ partitions }) => only(partitions).offset)).toEqual([4n, 4n])
      expect(await committedValues(names[1])).toEqual([])

      const reader = await connect('alice')
      const poll = reader.fetch({ [names[1]]: 4n }, { ...COMMITTED, maxWaitMs: 900_000 })
      await producer.end(true)
      expect(valuesOf(await poll)[names[1]][0]).toBe('d')
      expect(await committedValues(names[1])).toEqual(['d'])
    })

    test('a client needs the right to the transactional id, even in an open transaction', async () => {
      const [inKafka, inLog] = [await newTopic({}), await newTopic()]
      await kafka.grant(
        ...[inKafka, inLog].map((on): Acl => ({ user: 'bob', operation: 'Write', on })),
      )
      const owner = await newProducer(isV2)
      await owner.join(inKafka, inLog)
      await owner.write('own', inKafka, inLog)

      const other = owner.on(await connect('bob'))
      for (const name of [inKafka, inLog]) {
        expect(await other.add(name)).toEqual([TRANSACTIONAL_ID_AUTHORIZATION_FAILED])
        expect(await other.write('other', name)).toEqual([TRANSACTIONAL_ID_AUTHORIZATION_FAILED])
        const nameless = Object.assign(owner.on(alice), { transactionalId: null })
        expect(await nameless.write('other', name)).toEqual([TRANSACTIONAL_ID_AUTHORIZATION_FAILED])
        expect((await alice.latest(name)).offset).toBe(1n)
      }
    })

    test('a client needs the right to every topic, whatever the worker may do', async () => {
      const [allowed, inKafka, inLog] = [await newTopic(), await newTopic({}), await newTopic()]
      await kafka.grant(
        { user: 'bob', operation: 'Write', on: allowed },
        { user: 'bob', operation: 'Write', on: `pay.bob-${count + 1}`, isTransactionalId: true },
      )
      const producer = await newProducer(isV2, 'bob')
      for (const name of [inKafka, inLog]) {
        const codes = [ErrorCode.OPERATION_NOT_ATTEMPTED, TOPIC_AUTHORIZATION_FAILED]
        expect(await producer.add(allowed, name)).toEqual(codes)
        expect(await producer.write('other', name)).toEqual([TOPIC_AUTHORIZATION_FAILED])
        expect((await alice.latest(name)).offset).toBe(0n)
      }
      expect(worker.get(Topics).byName(inLog).marks?.transactional).toBeUndefined()
      await producer.join(allowed)
      expect(await producer.write('own', allowed)).toEqual([0])
    })

    test('a quiescing topic serves the transactions that have it, and holds new ones', async () => {
      const name = await newTopic({})
      const { topicId: id } = await alice.describe(name)
      await worker
        .get(Topics)
        .create({ ...MIRRORING, id, name, partitions: 1, settings: {}, defaults: {} }, (within) =>
          worker.get(OffsetMap).addPartitions(within, id, 1),
        )
      const [early, late] = [await newProducer(isV2), await newProducer(isV2)]
      await early.join(name)
      await early.write('first', name)
      await reroute(name, QUIESCING)

      const includes = vi.spyOn(worker.get(Transactions), 'includes')
      const held = late.join(name).then(() => late.write('held', name))
      await eventually(() => includes.mock.calls.length > 1)
      await early.join(name)
      expect(await early.write('second', name)).toEqual([0])
      expect((await alice.produce(name, batchOf('plain'))).errorCode).toBe(0)
      await reroute(name, MIRRORING)
      expect(await held).toEqual([0])
      expect(valuesOf(await alice.fetch({ [name]: 0n }))[name]).toEqual([
        'first',
        'second',
        'plain',
        'held',
      ])
    })

    test('a rollback holds a transaction, and lets plain writes pass', async () => {
      const name = await newTopic()
      const producer = await newProducer(isV2)
      await reroute(name, REPLAYING)
      const held = producer.join(name).then(() => producer.write('held', name))
      expect((await alice.produce(name, batchOf('plain'))).errorCode).toBe(0)
      expect(worker.get(Topics).byName(name).marks?.transactional).toBeUndefined()
      await reroute(name, DISKLESS)
      expect(await held).toEqual([0])
      expect(valuesOf(await alice.fetch({ [name]: 0n }))[name]).toEqual(['plain', 'held'])
    })

    test('a permit that has gone stale is renewed only under version 2', async () => {
      const name = await newTopic()
      const producer = await newProducer(isV2)
      await producer.join(name)
      await producer.write('earlier', name)
      await producer.end(true)
      await eventually(async () => (await alice.latest(name)).offset === 2n)
      await producer.join(name)
      const stale = [{ permit: { markerCursor: 0n, isV2 } }]
      vi.spyOn(worker.get(Transactions), 'admit').mockResolvedValueOnce(stale)

      const values = isV2 ? ['a', 'b', 'c'] : ['a']
      const written = await Promise.all(values.map((value) => producer.write(value, name)))
      expect(written.flat()).toEqual(isV2 ? [0, 0, 0] : [ErrorCode.INVALID_TXN_STATE])
      expect(valuesOf(await alice.fetch({ [name]: 2n }))[name]).toEqual(isV2 ? values : [])
    })
  })

  test('operators see the diskless topic, and no client can change its marker topic', async () => {
    const name = await newTopic()
    const producer = await newProducer(true)
    await producer.write('open', name)
    const { producerId, producerEpoch, transactionalId } = producer
    const described = await alice.call(DescribeTransactions, 0, {
      transactionalIds: [transactionalId],
    })
    expect(only(described.transactionStates).topics).toMatchObject([
      { topic: name, partitions: [0] },
    ])
    const { topics } = await alice.call(DescribeProducers, 0, {
      topics: [{ name, partitionIndexes: [0] }],
    })
    expect(only(only(topics).partitions).activeProducers).toMatchObject([
      { producerId, producerEpoch, lastSequence: 0, currentTxnStartOffset: 0n },
    ])

    const markers = markerTopicOf(worker.get(Topics).byName(name))
    const listedBy = async (wire: Wire) =>
      (await wire.call(Metadata, 12, { topics: null })).topics.map((one) => one.name)
    expect(await listedBy(kafka.admin)).toContain(markers)
    expect(await listedBy(alice)).toContain(name)
    expect(await listedBy(alice)).not.toContain(markers)
    for (const action of ['produce', 'trim'] as const) {
      expect((await REQUESTS[action](alice, markers)).errorCode, action).toBe(
        TOPIC_AUTHORIZATION_FAILED,
      )
    }
    for (const action of ['replaceConfigs', 'create', 'grow', 'delete'] as const) {
      expect((await REQUESTS[action](alice, markers)).errorCode, action).toBe(
        ErrorCode.POLICY_VIOLATION,
      )
    }
    const { topicId } = await alice.describe(markers)
    const topicData = [{ topicId, partitionData: [{ index: 0, records: batchOf('stray') }] }]
    const produced = await alice.call(Produce, 13, { acks: -1, topicData })
    expect(only(only(produced.responses).partitionResponses).errorCode).toBe(
      TOPIC_AUTHORIZATION_FAILED,
    )
    const deleted = await alice.call(DeleteTopics, 6, { topics: [{ name: null, topicId }] })
    expect(only(deleted.responses).errorCode).toBe(ErrorCode.POLICY_VIOLATION)
    expect(await kafka.admin.latest(markers)).toEqual({ errorCode: 0, offset: 0n })
  })
})
