// The log on real topics, storage and SQL, with hooks through which tests inject faults.
import { randomBytes } from 'node:crypto'
import { committedOnly } from '../../../plugins/compactor/committed.ts'
import { type LogNeeds, type OpenLog, openLog } from '../../../plugins/diskless/log.ts'
import type { Appended, Isolation } from '../../../plugins/diskless/service.ts'
import { type OpenOffsetMap, openOffsetMap } from '../../../plugins/offset-map/offset-map.ts'
import type { Parquet } from '../../../plugins/parquet/service.ts'
import { DirectoryStore } from '../../../plugins/storage/directory.ts'
import type { ObjectStore } from '../../../plugins/storage/service.ts'
import topicsPlugin from '../../../plugins/topics/plugin.ts'
import { DISKLESS, type Route, type Topic, Topics } from '../../../plugins/topics/service.ts'
import type { Lease } from '../../../runtime/plugin.ts'
import { Database, type Dialect, type Transaction } from '../../../runtime/services.ts'
import type { SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { initCompression } from '../../../schemas/kafka/compression.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { boot, freshSettings } from '../../support/boot.ts'
import { atEnd, scratchFolder } from '../../support/cleanup.ts'
import { testLog } from '../../support/database.ts'
import { startParquet } from '../parquet/harness.ts'
import { consume, type Seen } from './batches.ts'

export const LEASE: Lease = { name: 'task', epoch: 2 }
export const LOST_LEASE: Lease = { name: 'task', epoch: 1 }

type Hook = () => unknown

/** A hook may wait, or throw. */
export interface Faults {
  put?: Hook
  get?: Hook
  replay?: Hook
  /** Before a transaction's work. */
  begin?: Hook
  /** After its work: a throw rolls it back. */
  commit?: Hook
  /** After its commit: a throw loses the reply. */
  reply?: Hook
  losesHints?: boolean
}

export interface Site {
  readonly settings: SettingTexts
  readonly wal: ObjectStore
}

export interface LogWorker {
  readonly faults: Faults
  readonly database: Database
  readonly topics: Topics
  readonly offsets: OpenOffsetMap
  readonly log: OpenLog
  readonly wal: ObjectStore
}

let sharedParquet: Promise<{ parquet: Parquet }> | undefined

async function parquet(): Promise<Parquet> {
  sharedParquet ??= startParquet({}, { 'parquet.threads': '1' })
  return (await sharedParquet).parquet
}

export function outage(): never {
  throw new IcebridgeError('unavailable', 'An injected fault')
}

export function once(hook: Hook): Hook {
  let hasRun = false
  return () => {
    if (hasRun) return undefined
    hasRun = true
    return hook()
  }
}

export async function freshSite(dialect: Dialect): Promise<Site> {
  const wal = await DirectoryStore.open(await scratchFolder('wal'))
  return { settings: await freshSettings(dialect), wal }
}

function withFaults(database: Database, faults: Faults): Database {
  return {
    ...database,
    async transaction(work) {
      await faults.begin?.()
      const result = await database.transaction(async (transaction) => {
        const done = await work(transaction)
        await faults.commit?.()
        return done
      })
      await faults.reply?.()
      return result
    },
    notify: (channel, payload) => void (faults.losesHints || database.notify(channel, payload)),
  }
}

async function fence(_: Transaction, lease: Lease): Promise<void> {
  if (lease.epoch !== LEASE.epoch) throw new IcebridgeError('fenced', 'The lease has moved on.')
}

async function bootTopics(site: Site): Promise<{ database: Database; topics: Topics }> {
  const booted = await boot([topicsPlugin], site.settings)
  return { database: booted.get(Database), topics: booted.get(Topics) }
}

export function clearFaults({ faults }: LogWorker): void {
  for (const name of Object.keys(faults)) Reflect.deleteProperty(faults, name)
}

/** SQLite admits one worker, so a second log on it shares the connection of the one `beside`. */
export async function startLog(
  site: Site,
  options: Partial<LogNeeds> & { producerExpiryMs?: number; beside?: LogWorker } = {},
): Promise<LogWorker> {
  const { database, topics } = options.beside ?? (await bootTopics(site))
  await initCompression()
  const faults: Faults = {}
  const offsets = await openOffsetMap({
    database: withFaults(database, faults),
    cluster: { fence },
    topics,
    producerExpiryMs: options.producerExpiryMs ?? 86_400_000,
    signal: new AbortController().signal,
  })
  const after = async <T>(hook: Hook | undefined, work: () => Promise<T>): Promise<T> => {
    await hook?.()
    return work()
  }
  const log = openLog({
    wal: {
      put: (key, chunks) => after(faults.put, () => site.wal.put(key, chunks)),
      get: (key, range) => after(faults.get, () => site.wal.get(key, range)),
    },
    parquet: {
      replay: (extent) => after(faults.replay, async () => (await parquet()).replay(extent)),
    },
    offsets,
    flushMs: 0,
    flushBytes: 2 ** 20,
    cacheBytes: 2 ** 24,
    logger: testLog,
    ...options,
  })
  atEnd(() => log.close())
  return { faults, database, topics, offsets, log, wal: site.wal }
}

export function createTopic(
  { topics, offsets }: LogWorker,
  partitions = 1,
  settings: SettingTexts = {},
  route: Route = DISKLESS,
): Promise<Topic> {
  const id = randomBytes(16).toString('base64url')
  return topics.create(
    { ...route, id, name: id, partitions, settings, defaults: {} },
    (transaction) => offsets.addPartitions(transaction, id, partitions),
  )
}

/** Sends one batch and waits for its answer. */
export async function send(
  { log }: LogWorker,
  topic: Topic,
  records: Buffer,
  partition = 0,
): Promise<Appended> {
  const [appended] = await log.writer().append([{ topic, partition, records }])
  if (appended === undefined) throw new Error('An append got no answer')
  return appended
}

/** Fetches as a consumer does, until it is at the end of what it may read. */
export async function readAll(
  { log }: LogWorker,
  topic: Topic,
  partition = 0,
  start = 0n,
  isolation?: Isolation,
): Promise<Seen[]> {
  const key = { topicId: topic.id, partition }
  const end = (await log.listOffset(key, -1n, isolation)).offset
  const all: Seen[] = []
  for (let offset = start; offset < end; ) {
    const [fetched] = await log.fetch([{ ...key, offset, isolation, maxBytes: 2000 }], 2000)
    if (fetched?.errorCode !== ErrorCode.NONE) throw new Error(`Fetch error ${fetched?.errorCode}`)
    const { seen, next } = consume(fetched.records, offset, fetched.aborted)
    if (next <= offset) throw new Error(`A fetch at ${offset} of ${end} made no progress`)
    all.push(...seen)
    offset = next
  }
  return all
}

/** Moves the topic's oldest WAL extents to Parquet, and deletes the objects that this frees. */
export async function compact(worker: LogWorker, topic: Topic, maxBytes = 2 ** 24): Promise<void> {
  const { offsets, log, wal } = worker
  const extents = await offsets.walExtents(topic.id, maxBytes)
  if (extents.length === 0) return
  const input = await committedOnly(offsets, topic, extents, await log.readExtents(extents))
  if (input === undefined) return
  const { file, spans } = await (await parquet()).write(topic, input)
  await offsets.swap(topic.id, extents, file, spans)
  const freed = await offsets.collectable(0, 10_000)
  await wal.delete(freed)
  await offsets.forget(freed)
}
