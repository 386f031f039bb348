// CreateTopics, and the creation of a topic that a client has merely asked about.
import { randomBytes } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import type { SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import {
  CreateTopics,
  type CreateTopicsRequestCreatableTopic,
  type CreateTopicsResponseCreatableTopicResult,
  type Draft,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type Failure, failureOf } from '../../../schemas/kafka/failure.ts'
import type { WantedTopic } from '../../gateway/service.ts'
import { defaultTableName } from '../../iceberg/service.ts'
import { DISKLESS, type NewTopic, type Topic } from '../../topics/service.ts'
import { CLUSTER, type Rights, topic as topicNamed } from '../broker/access.ts'
import { type Handler, handler } from '../broker/handler.ts'
import { DONE, refusal } from '../broker/refusal.ts'
import { liveTopics } from '../broker/view.ts'
import { type Admin, untilKnown } from './context.ts'
import { editedSettings } from './edits.ts'
import { topicEntries } from './entries.ts'
import { readTopicDefaults } from './import.ts'
import { KAFKA_DEFAULTS } from './kafka-settings.ts'
import {
  DENIED,
  distinct,
  illegalLayout,
  isInternal,
  MAX_PARTITIONS,
  nameExists,
  noRoom,
  partitionsOf,
  REPEATED,
  unusableName,
} from './rules.ts'

type Wanted = CreateTopicsRequestCreatableTopic
type Result = Draft<CreateTopicsResponseCreatableTopicResult>

/** One Metadata request may create many topics, and waits for each. */
const AUTO_SPREAD_MS = 1000
const MAX_TABLE_STEM_LENGTH = 240
const TOO_MANY = refusal(
  'POLICY_VIOLATION',
  `A request may create ${MAX_PARTITIONS} partitions at the most.`,
)

export function createTopics(admin: Admin): Handler {
  return handler(CreateTopics, { min: 2, max: 7 }, async (call) => {
    const { topics: wanteds, validateOnly } = call.body
    const counts = wanteds.map((wanted) => partitionsOf(wanted, admin.config['num.partitions']))
    const isTooLarge = counts.reduce((sum, count) => sum + Math.max(count, 1), 0) > MAX_PARTITIONS
    const results: Result[] = []
    const created: Topic[] = []
    for (const [wanted, isRepeated] of distinct(wanteds, ({ name }) => name)) {
      const { name } = wanted
      let outcome: Topic | Failure
      if (isRepeated) outcome = REPEATED
      else if (!mayCreate(call, name)) outcome = DENIED
      else outcome = isTooLarge ? TOO_MANY : await create(admin, wanted, validateOnly)
      results.push({ name, ...('id' in outcome ? resultOf(admin, call, outcome) : outcome) })
      if ('id' in outcome && !validateOnly) created.push(outcome)
    }
    await untilKnown(admin, created)
    return { topics: results }
  })
}

/** Returns an error code. With none, the topic is in this worker's copy. */
export async function autoCreate(admin: Admin, rights: Rights, name: string): Promise<number> {
  if (!admin.config['auto.create.topics.enable'] || isInternal(name)) {
    return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
  }
  if (!mayCreate(rights, name)) return DENIED.errorCode
  const wanted = { name, numPartitions: -1, replicationFactor: -1, assignments: [], configs: [] }
  const outcome = await create(admin, wanted, false)
  if ('id' in outcome) await untilKnown(admin, [outcome], AUTO_SPREAD_MS)
  if ('id' in outcome || admin.topics.byName(name)) return ErrorCode.NONE
  if (outcome.errorCode === ErrorCode.INVALID_TOPIC_EXCEPTION) return outcome.errorCode
  // Metadata has no room for the reason.
  admin.scope.log.warn({ topic: name }, `The topic was not created. ${outcome.errorMessage}`)
  return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
}

/** For the worker's own plugins, which need no rights. */
export async function createOwn(
  admin: Admin,
  own: WantedTopic,
  validateOnly = false,
): Promise<void> {
  const configs = Object.entries(own.settings).map(([name, value]) => ({ name, value }))
  const layout = { numPartitions: own.partitions, replicationFactor: -1, assignments: [] }
  const outcome = await create(admin, { name: own.name, ...layout, configs }, validateOnly)
  if ('id' in outcome) return untilKnown(admin, validateOnly ? [] : [outcome])
  const message = outcome.errorMessage ?? `${own.name} cannot be created.`
  const isTaken = outcome.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS
  const isPassing = outcome.errorCode === ErrorCode.REQUEST_TIMED_OUT
  throw new IcebridgeError(isTaken ? 'conflict' : isPassing ? 'unavailable' : 'invalid', message)
}

function mayCreate(rights: Rights, name: string): boolean {
  return rights.may('create', CLUSTER) || rights.may('create', topicNamed(name))
}

function resultOf({ topics }: Admin, rights: Rights, topic: Topic): Result {
  const result = { ...DONE, topicId: topic.id }
  if (!rights.may('describe-configs', topicNamed(topic.name))) {
    return { ...result, topicConfigErrorCode: DENIED.errorCode }
  }
  const configs = topicEntries(topic, topics.declared())
  return { ...result, numPartitions: topic.partitions, replicationFactor: 1, configs }
}

function create(admin: Admin, wanted: Wanted, validateOnly: boolean): Promise<Topic | Failure> {
  const creating = admin.inTurn(async () => {
    const planned = await plan(admin, wanted)
    if (!('id' in planned)) return planned
    return validateOnly ? { ...planned, epoch: 0, deleted: false } : store(admin, planned)
  })
  return creating.catch(failureOf)
}

async function plan(admin: Admin, wanted: Wanted): Promise<NewTopic | Failure> {
  const { name } = wanted
  const live = liveTopics(admin.topics)
  const badName = unusableName(name, live)
  if (badName) return badName
  const defaults = await defaultsInForce(admin)
  const given = editedSettings({}, defaults, wanted.configs, admin.topics.declared())
  const partitions = partitionsOf(wanted, admin.config['num.partitions'])
  const refused = illegalLayout(wanted) ?? noRoom(partitions, live, admin.config['max.partitions'])
  if (refused) return refused
  const id = newTopicId()
  try {
    const settings = await withFreeTable(admin, name, id, given)
    return { ...DISKLESS, id, name, partitions, settings, defaults }
  } catch (error) {
    // Another worker has just created it, so the settings were judged as a change to that topic.
    if (admin.topics.byName(name)) return nameExists(name)
    throw error
  }
}

async function defaultsInForce({ database }: Admin): Promise<SettingTexts> {
  return { ...KAFKA_DEFAULTS, ...(await readTopicDefaults(database.sql)) }
}

async function store(admin: Admin, topic: NewTopic): Promise<Topic | Failure> {
  const { topics, offsets } = admin
  try {
    const created = await topics.create(topic, (transaction) =>
      offsets.addPartitions(transaction, topic.id, topic.partitions),
    )
    // Another worker may have changed them before it could see this topic.
    const defaults = await defaultsInForce(admin)
    if (isDeepStrictEqual(defaults, topic.defaults)) return created
    return await topics.configure(topic.id, {}, defaults)
  } catch (error) {
    if (!isKind(error, 'conflict')) throw error
    await topics.refresh()
    return nameExists(topic.name)
  }
}

/** As in Kafka, none begins with a dash, which a command line would take for an option. */
function newTopicId(): string {
  const id = randomBytes(16).toString('base64url')
  return id.startsWith('-') ? newTopicId() : id
}

/**
 * Checks the settings. A deleted topic keeps its table, and a client such as Kafka Streams cannot
 * name another, so a default name that is taken gets a suffix from the topic's id.
 */
async function withFreeTable(
  { topics }: Admin,
  name: string,
  id: string,
  settings: SettingTexts,
): Promise<SettingTexts> {
  try {
    await topics.check(name, settings)
    return settings
  } catch (error) {
    if (!isKind(error, 'invalid') || settings['iceberg.table']) throw error
  }
  const stem = defaultTableName(name).slice(0, MAX_TABLE_STEM_LENGTH)
  const suffix = Buffer.from(id, 'base64url').toString('hex', 0, 4)
  const renamed = { ...settings, 'iceberg.table': `${stem}_${suffix}` }
  // Throws again if the name was not what was wrong.
  await topics.check(name, renamed)
  return renamed
}
