// Gathers what the journal, the database and the WAL say about every topic.
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import { readBatchHeader, splitBatches } from '../../schemas/kafka/batch.ts'
import { decodeWalHeader, readWalSection, type WalSectionEntry } from '../../schemas/wal/object.ts'
import type { Outline, WalExtent } from '../offset-map/service.ts'
import type { ByteRange } from '../storage/service.ts'
import { type JournalServices, readStates } from './entries.ts'
import { decodeEntry, type EntryName, type TopicState } from './entry.ts'
import { inSlices } from './slices.ts'

/** Produced batches whose commit nobody recorded: they may or may not have been acknowledged. */
export interface Unplaced {
  readonly partition: number
  readonly key: string
  readonly createdMs: number
  readonly range: ByteRange
}

export interface TopicEvidence {
  /** The newest route and settings, with the furthest bounds. Absent for an unknown topic. */
  state: TopicState | undefined
  /** Batches with known offsets, in objects that may be gone by now. They may overlap. */
  readonly placed: WalExtent[]
  readonly unplaced: Unplaced[]
}

export interface Evidence {
  readonly topics: ReadonlyMap<string, TopicEvidence>
  readonly walKeys: ReadonlySet<string>
}

export async function gather(
  services: JournalServices,
  names: readonly EntryName[],
  databaseTick: bigint,
): Promise<Evidence> {
  const { storage, offsets } = services
  const topics = new Map<string, TopicEvidence>()
  const about = (topicId: string): TopicEvidence => {
    const evidence = topics.get(topicId) ?? { state: undefined, placed: [], unplaced: [] }
    topics.set(topicId, evidence)
    return evidence
  }
  const learn = (state: TopicState, isLater: boolean): void => {
    const evidence = about(state.topic.id)
    evidence.state = evidence.state ? combine(evidence.state, state, isLater) : state
  }
  for (const state of await readStates(services)) {
    learn(state, true)
    const { placed } = about(state.topic.id)
    for (const extent of await offsets.allWalExtents(state.topic.id)) placed.push(extent)
  }

  const walKeys = new Set<string>()
  for await (const { key } of storage.wal.list('wal/')) walKeys.add(key)
  const settled = new Set(await offsets.knownObjects([...walKeys]))
  const read = async ({ key, tick }: EntryName) =>
    [tick, decodeEntry(key, await storage.objects.get(key))] as const
  for await (const [tick, entry] of inSlices(names, read)) {
    for (const state of entry.topics) learn(state, tick > databaseTick)
    for (const { key, extents } of entry.receipts) {
      settled.add(key)
      for (const [topicId, extent] of extents) about(topicId).placed.push(extent)
    }
  }

  for (const key of [...walKeys].filter((key) => !settled.has(key)).sort()) {
    const object = await storage.wal.get(key)
    const { createdMs, sections } = checkedHeader(key, object)
    for (const section of sections) {
      const { placed, unplaced } = about(section.topicId)
      const { partition, position, sizeBytes } = section
      if (section.kind === 'mirrored') placed.push(...extentsOfCopies(key, object, section))
      else unplaced.push({ partition, key, createdMs, range: { position, sizeBytes } })
    }
  }
  return { topics, walKeys }
}

function combine(known: TopicState, other: TopicState, isLater: boolean): TopicState {
  const lead = other.topic.epoch - known.topic.epoch
  const newest = lead > 0 || (lead === 0 && isLater) ? other : known
  const older = newest === other ? known : other
  const count = Math.max(known.outlines.length, other.outlines.length)
  const outlines = Array.from({ length: count }, (_, partition) =>
    furthest(newest.outlines[partition], older.outlines[partition]),
  )
  return { ...newest, outlines }
}

export const EMPTY_OUTLINE: Outline = {
  logStart: 0n,
  highWatermark: 0n,
  epochs: [],
  compactedTo: 0n,
  compactedMs: 0,
  markerCursor: 0n,
  longestTransaction: 0n,
}

/** How far the WAL was compacted stays as the newer has it, which goes with its list of files. */
function furthest(newer = EMPTY_OUTLINE, older = EMPTY_OUTLINE): Outline {
  return {
    ...newer,
    logStart: highest(newer.logStart, older.logStart),
    highWatermark: highest(newer.highWatermark, older.highWatermark),
    epochs: older.epochs.length > newer.epochs.length ? older.epochs : newer.epochs,
    markerCursor: highest(newer.markerCursor, older.markerCursor),
    longestTransaction: highest(newer.longestTransaction, older.longestTransaction),
  }
}

export function highest(left: bigint, right: bigint): bigint {
  return left > right ? left : right
}

function checkedHeader(key: string, object: Buffer): ReturnType<typeof decodeWalHeader> {
  try {
    const header = decodeWalHeader(object)
    for (const section of header.sections) readWalSection(object, section)
    return header
  } catch (cause) {
    const message = `Cannot read ${key}. ${messageOf(cause)} Restore it, or move it away to recover without its records.`
    throw new IcebridgeError('corrupt', message, { cause })
  }
}

/** Copied batches carry their offsets, which hold whether or not the object was committed. */
function extentsOfCopies(key: string, object: Buffer, section: WalSectionEntry): WalExtent[] {
  const extents: WalExtent[] = []
  let position = section.position
  for (const batch of splitBatches(readWalSection(object, section))) {
    const { baseOffset, lastOffset, maxTimestamp } = readBatchHeader(batch)
    const run = extents.at(-1)?.endOffset === baseOffset ? extents.pop() : undefined
    const sizeBytes = (run?.logBytes ?? 0) + batch.length
    extents.push({
      kind: 'wal',
      partition: section.partition,
      firstOffset: run?.firstOffset ?? baseOffset,
      endOffset: lastOffset + 1n,
      maxTimestamp,
      logBytes: sizeBytes,
      objectKey: key,
      objectBytes: object.length,
      range: { position: run?.range.position ?? position, sizeBytes },
      leaderEpoch: undefined,
    })
    position += batch.length
  }
  return extents
}
