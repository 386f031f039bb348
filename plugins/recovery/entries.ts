// The journal's entries in the store: listing them, writing one, and deleting those not needed.
import type { OffsetMap } from '../offset-map/service.ts'
import type { ObjectStore, Storage } from '../storage/service.ts'
import type { Topics } from '../topics/service.ts'
import {
  createdMsOf,
  type Entry,
  type EntryName,
  encodeEntry,
  JOURNAL_PREFIX,
  keyOfEntry,
  nameOfEntry,
  type TopicState,
} from './entry.ts'

export interface JournalServices {
  readonly storage: Storage
  readonly topics: Topics
  readonly offsets: OffsetMap
}

/** Beyond this, one query for all topics is cheaper than one for each. */
const MAX_SINGLE_QUERIES = 4

/** Oldest first. */
export async function listEntries(objects: ObjectStore): Promise<EntryName[]> {
  const names: EntryName[] = []
  for await (const { key } of objects.list(JOURNAL_PREFIX)) {
    const name = nameOfEntry(key)
    if (name) names.push(name)
  }
  return names.sort((left, right) => Number(left.tick - right.tick))
}

export function putEntry(objects: ObjectStore, tick: bigint, entry: Entry): Promise<void> {
  return objects.put(keyOfEntry(tick, entry), [encodeEntry(entry)])
}

/** As the database has them now. Without `ids`, every topic. */
export async function readStates(
  { topics, offsets }: JournalServices,
  ids?: ReadonlySet<string>,
): Promise<TopicState[]> {
  if (ids?.size === 0) return []
  await topics.refresh()
  const wanted = topics.all().filter(({ id }) => ids?.has(id) ?? true)
  const queries = wanted.length > MAX_SINGLE_QUERIES ? [undefined] : wanted.map(({ id }) => id)
  const answers = await Promise.all(queries.map((id) => offsets.outlines(id)))
  const outlines = new Map(answers.flatMap((answer) => [...answer]))
  const fileKeys = await offsets.cleanableFiles(wanted)
  const annexes = await Promise.all(
    topics.annexes.map(async (annex) => [annex.name, await annex.read()] as const),
  )
  return wanted.map((topic) => ({
    topic,
    outlines: outlines.get(topic.id) ?? [],
    fileKeys: fileKeys.get(topic.id),
    annexes: Object.fromEntries(annexes.map(([name, values]) => [name, values.get(topic.id)])),
  }))
}

/**
 * `superseded` were listed before an entry with every topic's state was begun, so only their
 * receipts can still matter, for as long as the objects are there.
 */
export async function prune(storage: Storage, superseded: readonly EntryName[]): Promise<void> {
  const times: number[] = []
  for await (const { key } of storage.wal.list('wal/')) times.push(createdMsOf(key) ?? -1)
  const spent = superseded.filter(
    ({ fromMs, toMs }) => !times.some((time) => fromMs <= time && time <= toMs),
  )
  if (spent.length > 0) await storage.objects.delete(spent.map(({ key }) => key))
}
