// What a cancel and a rollback that is given up must leave behind, in Kafka and for consumers.
import { pino } from 'pino'
import { describe, expect, test } from 'vitest'
import { offsetForLeaderEpoch } from '../../../plugins/gateway/apis/offsets.ts'
import { clearFrozenEpochs } from '../../../plugins/gateway/apis/replayed-epochs.ts'
import { Router } from '../../../plugins/gateway/router.ts'
import { windDown } from '../../../plugins/migration/cancel/wind-down.ts'
import { FRESH } from '../../../plugins/migration/journal.ts'
import { forKafka, outgoing } from '../../../plugins/migration/rollback/batches.ts'
import { rollBack } from '../../../plugins/migration/rollback/task.ts'
import { TopicsCopy } from '../../../plugins/topics/copy.ts'
import {
  CANCELLING,
  DISKLESS,
  REPLAY_SETTINGS,
  REPLAYING,
} from '../../../plugins/topics/service.ts'
import { patchBatch } from '../../../schemas/kafka/batch.ts'
import {
  decodeResponse,
  encodeRequest,
  OffsetForLeaderEpoch,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'

const OWN = { 'max.message.bytes': '5000', 'retention.ms': '60000' }
const FENCED = { ...OWN, 'max.message.bytes': '78' }
const base = { id: 'id', name: 't', partitions: 1, epoch: 5, settings: OWN, defaults: {} }
const nothing = async () => {}

describe('the frozen epoch', () => {
  const replays = [{ partition: 0, leaderEpoch: 3, firstOffset: '10', endOffset: '20' }]
  const cancelled = { ...base, ...CANCELLING, deleted: true, marks: { replays } }

  async function gatewayOf(...history: object[]) {
    const changedSince = async () => history.map((topic) => ({ topic, revision: 1n }))
    const cluster = { generation: () => 1, liveUntilMs: () => Infinity }
    const topics = new TopicsCopy({ changedSince }, cluster)
    await topics.refresh()
    const standIns = { learn: nothing, has: () => false }
    return { topics, router: new Router(topics, {}, { names: new Set() }, standIns) }
  }

  test('is not committed after a cancel, unless the name has passed on', async () => {
    const committed = async (ref: object, ...history: object[]) => {
      const partitions = [{ partitionIndex: 0, committedLeaderEpoch: 3, committedOffset: 20n }]
      clearFrozenEpochs((await gatewayOf(...history)).router, [{ ...ref, partitions }])
      return partitions[0].committedLeaderEpoch
    }
    expect(await committed({ name: 't' }, cancelled)).toBe(-1)
    expect(await committed({ name: '', topicId: 'id' }, cancelled)).toBe(-1)
    expect(await committed({ name: 't' }, cancelled, { ...base, ...CANCELLING, id: 'new' })).toBe(3)
  })

  test('ends where it did, in a log that was mirrored anew', async () => {
    const gateway = {
      ...(await gatewayOf({ ...cancelled, ...DISKLESS, deleted: false })),
      settings: { 'gateway.hold.max.ms': 0 },
      log: { endOfEpoch: async () => ({ errorCode: 0, leaderEpoch: 3, offset: 10n }) },
    }
    const session = {
      signal: new AbortController().signal,
      vouch: async (_, names) => new Set(names),
    }
    const header = { apiVersion: 4, correlationId: 1, clientId: 'c' }
    const topics = [{ topic: 't', partitions: [{ partition: 0, leaderEpoch: 3 }] }]
    const unframed = (chunks: Buffer[]) => Buffer.concat(chunks).subarray(4)
    const frame = unframed(encodeRequest(OffsetForLeaderEpoch, header, { topics }))
    const answer = unframed(await offsetForLeaderEpoch.handle(frame, session, gateway))
    const { body } = decodeResponse(OffsetForLeaderEpoch, 4, answer)
    expect(body.topics[0].partitions).toMatchObject([
      { errorCode: 0, leaderEpoch: 3, endOffset: 20n },
    ])
  })
})

/** One topic, its entry in the journal, and its settings in Kafka. */
function world(route: object, inKafka: object, entry: object = {}) {
  const state = {
    topic: { ...base, ...route, deleted: false },
    entry: { ...FRESH, ...entry },
    inKafka,
    alarms: [] as string[],
  }
  const change = async (_, changes, within) => {
    await within?.()
    state.topic = { ...state.topic, ...changes, epoch: state.topic.epoch + 1 }
  }
  const migrations = {
    cutoverTimeoutMs: 1000,
    cluster: { fence: nothing },
    database: { transaction: (work) => work() },
    offsets: { bounds: async () => [] },
    topics: {
      refresh: nothing,
      byId: () => state.topic,
      epochsIn: async () => new Map([['id', state.topic.epoch]]),
      reroute: change,
      amend: change,
      alarm: async (_, name, message) => message && state.alarms.push(name),
    },
    journal: {
      read: async () => state.entry,
      note: async (_, __, changes) => Object.assign(state.entry, changes),
    },
    classic: {
      describeTopics: async () => [
        { id: 'id', name: 't', partitions: [{ leader: 1, leaderEpoch: 3 }] },
      ],
      describeConfigs: async () => ({ settings: state.inKafka, defaults: {} }),
      alterConfigs: async (_, changes) => {
        state.inKafka = { ...state.inKafka, ...changes }
      },
    },
  }
  return { state, migrations }
}

describe('a cancel', () => {
  /** Runs until the settings have been replaced, or an alarm is up. */
  async function cancel(inKafka: object, classic: object = {}) {
    const { state, migrations } = world(CANCELLING, inKafka)
    Object.assign(migrations.classic, classic)
    const stop = new AbortController()
    const { amend, alarm } = migrations.topics
    migrations.topics.amend = (...given) => amend(...given).then(() => stop.abort())
    migrations.topics.alarm = async (...given) => (await alarm(...given)) && stop.abort()
    const tables = { nameOf: nothing }
    await windDown({ services: { migrations, tables }, signal: stop.signal }, 'id')
    return state
  }
  const denied = { alterConfigs: () => Promise.reject(new Error('Denied.')) }

  test.each([FENCED, { 'max.message.bytes': REPLAY_SETTINGS['max.message.bytes'] }])(
    'undoes %j',
    async (late) => {
      expect(await cancel(late)).toMatchObject({ inKafka: OWN, entry: { farewell: {} } })
    },
  )

  test('keeps the settings for as long as it cannot lift the fence', async () => {
    const { topic, alarms } = await cancel(FENCED, denied)
    expect([topic.settings, alarms]).toEqual([OWN, ['cancel-waiting']])
  })

  test('changes nothing in Kafka without a fence, or under a name that has passed on', async () => {
    const successor = { ...denied, describeTopics: async () => [{ id: 'new' }] }
    for (const state of [await cancel(OWN, denied), await cancel(FENCED, successor)]) {
      expect(state).toMatchObject({ alarms: [], entry: { farewell: {} } })
    }
  })
})

test('a rollback that is given up saves its cursors before retention returns', async () => {
  const rollback = { scratchId: '7', cursors: [['10', 0]], failure: 'why', echoes: [] }
  const { state, migrations } = world(REPLAYING, REPLAY_SETTINGS, { rollback })
  const batch = encodeRecords([{ timestamp: 1n, value: Buffer.from('v') }], { baseOffset: 10n })
  const replayed = forKafka(outgoing([batch], { offset: 10n, sequence: 0 }, 7n)[0], 1000)
  patchBatch(replayed, 10n, 3)
  const isKept = () => state.inKafka['retention.ms'] === '-1'
  const fetch = async () => {
    const found = isKept() ? { records: replayed } : { errorCode: ErrorCode.OFFSET_OUT_OF_RANGE }
    return { responses: [{ partitions: [found] }] }
  }
  const changes: unknown[] = []
  const { alterConfigs } = migrations.classic
  Object.assign(migrations.classic, {
    dedicated: () => ({ call: fetch, close() {} }),
    call: async () => ({
      responses: [{ partitionResponses: [{ errorCode: ErrorCode.MESSAGE_TOO_LARGE }] }],
    }),
    async alterConfigs(name, settings) {
      await alterConfigs(name, settings)
      changes.push([isKept(), state.entry.rollback.cursors[0][0]])
    },
  })
  Object.assign(migrations, {
    mirror: { kafkaOffsets: async () => [11n] },
    log: {
      listOffset: async () => ({ offset: 11n }),
      fetch: async ([{ offset }]) => [{ errorCode: 0, records: offset === 10n ? [batch] : [] }],
    },
  })
  const signal = new AbortController().signal
  await rollBack({ services: { migrations }, signal, log: pino({ enabled: false }) }, 'id')
  expect(state).toMatchObject({ topic: DISKLESS, entry: { sealedAt: ['11'] }, inKafka: FENCED })
  expect(changes).toEqual([
    [true, '10'],
    [false, '11'],
  ])
})
