// Creates and deletes the diskless topics that queries write.
import type { SettingTexts } from '../../../runtime/settings.ts'
import { deadline, pause } from '../../../runtime/waiting.ts'
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import type { SqlColumn } from '../../../schemas/sql/types.ts'
import { DROP_WITH_TOPIC, defaultTableName, qualified } from '../../iceberg/service.ts'
import { DISKLESS, type Topic } from '../../topics/service.ts'
import { avroSchemaOf } from './avro-schema.ts'
import type { OutputNeeds } from './needs.ts'

const RESERVED_COLUMN = /^(_kafka_|_event_ms$)/i
const DROP_TIMEOUT_MS = 20_000
const DROP_POLL_MS = 50
const NEVER = new AbortController().signal

/** Event times may be years old, and a query that reads the topic must find every row. */
const KEEP_EVERYTHING: SettingTexts = {
  'cleanup.policy': 'delete',
  'retention.ms': '-1',
  'retention.bytes': '-1',
  'message.timestamp.type': 'CreateTime',
}

export interface WantedOutput {
  readonly name: string
  readonly kind: 'stream' | 'changelog' | 'table'
  readonly topic: string
  /** `NS.NAME` or `NAME`. By default it follows from `name`. */
  readonly table?: string | undefined
  readonly columns: readonly SqlColumn[]
  readonly partitions: number
  /** More topic settings. */
  readonly settings?: SettingTexts
}

export interface Output {
  readonly topicId: string
  /** `NS.NAME`. */
  readonly table: string
}

/** Safe to repeat, for as long as nothing has been written to the topic. */
export async function createOutput(needs: OutputNeeds, wanted: WantedOutput): Promise<Output> {
  const { topics, topicAdmin } = needs
  const format = formatSettings(wanted)
  const table = wanted.table ?? defaultTableName(wanted.name)
  const marks = { ...KEEP_EVERYTHING, 'iceberg.table': table }
  const settings = { ...marks, ...format, ...wanted.settings }
  await topics.refresh()
  if (topics.byName(wanted.topic) === undefined) {
    const fresh = { name: wanted.topic, partitions: wanted.partitions, settings }
    try {
      const name = await freeTable(needs, fresh)
      return { topicId: (await topicAdmin.create(fresh)).id, table: name }
    } catch (error) {
      await topics.refresh()
      if (!isKind(error, 'conflict') && topics.byName(wanted.topic) === undefined) throw error
    }
  }
  const topic = await reusable(needs, wanted, marks)
  await topics.configure(topic.id, { 'value.format': null, 'value.schema.avro': null, ...settings })
  const name = await needs.tables.nameOf(topic)
  return { topicId: topic.id, table: name ? qualified(name) : table }
}

/** Deletes the topic, and its table if the catalog can. Says whether the table is gone. */
export async function purgeOutput(
  { topics, topicAdmin, tables, catalog }: OutputNeeds,
  topicId: string,
  signal: AbortSignal = NEVER,
): Promise<boolean> {
  await topics.refresh()
  const topic = topics.byId(topicId)
  if (topic === undefined) return true
  if (!topic.deleted) {
    if (topic.phase !== 'diskless') {
      const message = `${topic.name} is being moved (${topic.phase}). Purge it when that is over.`
      throw new IcebridgeError('conflict', message)
    }
    await topics.configure(topicId, { [DROP_WITH_TOPIC]: 'true' })
    await topicAdmin.delete(topicId)
  }
  const deleted = topics.byId(topicId) ?? topic
  const canDrop = catalog.drop !== undefined && deleted.settings[DROP_WITH_TOPIC] === 'true'
  // The committer drops it, as only that can be sure that no commit is under way.
  const patience = deadline(DROP_TIMEOUT_MS, signal)
  while (await tables.nameOf(deleted)) {
    if (!canDrop || patience.aborted) return false
    await pause(DROP_POLL_MS, patience)
  }
  return true
}

function formatSettings({ kind, columns }: WantedOutput): SettingTexts {
  const reserved = columns.find(({ name }) => RESERVED_COLUMN.test(name))
  if (reserved !== undefined) {
    const message = `The column name ${reserved.name} is reserved. Give the column another with AS.`
    throw new IcebridgeError('invalid', message)
  }
  if (kind === 'table') return { 'value.schema.avro': avroSchemaOf(columns) }
  return { 'value.format': 'json' }
}

/** The table's full name, unless a topic or another writer has it. */
async function freeTable(
  { topics, tables, catalog }: OutputNeeds,
  fresh: Pick<Topic, 'name' | 'partitions' | 'settings'>,
): Promise<string> {
  const unborn = { ...DISKLESS, ...fresh, id: '', epoch: 0, defaults: {}, deleted: false }
  const name = await tables.nameOf(unborn)
  if (name === undefined) throw new Error('An output always has a table.')
  const taken = (cause?: unknown): IcebridgeError => {
    const message = `The table ${qualified(name)} already exists. Name another with WITH ('iceberg.rest.catalog.table.name'='…').`
    return new IcebridgeError('invalid', message, { cause })
  }
  if (await catalog.load(name)) throw taken()
  await topics.check(fresh.name, { 'iceberg.table': qualified(name) }).catch((error: unknown) => {
    throw isKind(error, 'invalid') ? taken(error) : error
  })
  return qualified(name)
}

/** The topic that an earlier attempt made, which its settings give away. */
async function reusable(
  { topics, log }: OutputNeeds,
  wanted: WantedOutput,
  marks: SettingTexts,
): Promise<Topic> {
  const refusal = (reason: string): IcebridgeError => {
    const message = `The topic ${wanted.topic} already exists, and ${reason}. Name another with WITH ('topic'='…').`
    return new IcebridgeError('conflict', message)
  }
  const topic = topics.byName(wanted.topic)
  if (topic?.phase !== 'diskless') throw refusal('is not diskless')
  const bounds = await log.bounds(topic.id)
  if (bounds.some(({ highWatermark }) => highWatermark > 0n)) throw refusal('has been written to')
  const isOurs = Object.entries(marks).every(([key, value]) => topic.settings[key] === value)
  if (!isOurs || topic.partitions !== wanted.partitions)
    throw refusal('was not made for this query')
  return topic
}
