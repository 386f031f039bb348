// An entry of the journal: what a worker tells the bucket about the database. No I/O.
import { randomUUID } from 'node:crypto'
import { crc32c } from '@node-rs/crc32'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { Outline, WalExtent } from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'

export const JOURNAL_PREFIX = 'journal/'
const VERSION = 1

export interface TopicState {
  readonly topic: Topic
  readonly outlines: readonly Outline[]
  /** The log's files, if key compaction may have replaced some. Read after the outlines. */
  readonly fileKeys?: readonly string[] | undefined
  /** What other plugins keep about the topic, by the name of their annex. */
  readonly annexes: Readonly<Record<string, unknown>>
}

/** The outcome of a WAL object's commit. With no extents, none of it entered the log. */
export interface Receipt {
  readonly key: string
  readonly extents: readonly (readonly [topicId: string, extent: WalExtent])[]
}

export interface Entry {
  readonly topics: readonly TopicState[]
  readonly receipts: readonly Receipt[]
}

/** What a key says, so that neither a start nor the pruning has to read an entry. */
export interface EntryName {
  readonly key: string
  /** A value that the database's counter had reached before the entry was written. */
  readonly tick: bigint
  /** The times in the keys of the first and last WAL object that it has a receipt for. */
  readonly fromMs: number
  readonly toMs: number
}

type StoredOutline = [
  logStart: string,
  highWatermark: string,
  epochs: [number, string][],
  compactedTo: string,
  compactedMs: number,
  markerCursor: string,
  longestTransaction: string,
]
type StoredExtent = [
  topicId: string,
  partition: number,
  firstOffset: string,
  endOffset: string,
  position: number,
  sizeBytes: number,
  leaderEpoch: number | null,
]

interface StoredEntry {
  readonly version: number
  readonly topics: (Omit<TopicState, 'outlines'> & { readonly outlines: StoredOutline[] })[]
  readonly receipts: [key: string, objectBytes: number, extents: StoredExtent[]][]
}

/** Absent for an object of copies, which has no receipt. */
export function createdMsOf(walKey: string): number | undefined {
  const digits = /^wal\/(\d+)-/.exec(walKey)?.[1]
  return digits === undefined ? undefined : Number(digits)
}

export function keyOfEntry(tick: bigint, { receipts }: Entry): string {
  const times = receipts.map(({ key }) => createdMsOf(key) ?? 0).sort((a, b) => a - b)
  return `${JOURNAL_PREFIX}${tick}-${times[0] ?? 0}-${times.at(-1) ?? 0}-${randomUUID()}.json`
}

export function nameOfEntry(key: string): EntryName | undefined {
  const [, tick, from, to] = /^journal\/(\d+)-(\d+)-(\d+)-[\da-f-]+\.json$/.exec(key) ?? []
  if (tick === undefined) return undefined
  return { key, tick: BigInt(tick), fromMs: Number(from), toMs: Number(to) }
}

export function encodeEntry({ topics, receipts }: Entry): Buffer {
  const storeOutline = (outline: Outline): StoredOutline => [
    `${outline.logStart}`,
    `${outline.highWatermark}`,
    outline.epochs.map(({ leaderEpoch, startOffset }) => [leaderEpoch, `${startOffset}`]),
    `${outline.compactedTo}`,
    outline.compactedMs,
    `${outline.markerCursor}`,
    `${outline.longestTransaction}`,
  ]
  const storeExtent = ([topicId, extent]: Receipt['extents'][number]): StoredExtent => [
    topicId,
    extent.partition,
    `${extent.firstOffset}`,
    `${extent.endOffset}`,
    extent.range.position,
    extent.range.sizeBytes,
    extent.leaderEpoch ?? null,
  ]
  const stored: StoredEntry = {
    version: VERSION,
    topics: topics.map((state) => ({ ...state, outlines: state.outlines.map(storeOutline) })),
    receipts: receipts.map(({ key, extents }) => [
      key,
      extents[0]?.[1].objectBytes ?? 0,
      extents.map(storeExtent),
    ]),
  }
  const json = JSON.stringify(stored)
  return Buffer.from(`${json}\n${crc32c(json)}`)
}

/** Extents come back without their greatest timestamps, which the batches have. */
export function decodeEntry(key: string, bytes: Buffer): Entry {
  const stored = parse(key, bytes)
  const loadOutline = ([start, end, epochs, to, ms, cursor, longest]: StoredOutline): Outline => ({
    logStart: BigInt(start),
    highWatermark: BigInt(end),
    epochs: epochs.map(([leaderEpoch, offset]) => ({ leaderEpoch, startOffset: BigInt(offset) })),
    compactedTo: BigInt(to),
    compactedMs: ms,
    markerCursor: BigInt(cursor),
    longestTransaction: BigInt(longest),
  })
  return {
    topics: stored.topics.map((state) => ({ ...state, outlines: state.outlines.map(loadOutline) })),
    receipts: stored.receipts.map(([objectKey, objectBytes, extents]) => ({
      key: objectKey,
      extents: extents.map(([topicId, partition, first, end, position, sizeBytes, epoch]) => [
        topicId,
        {
          kind: 'wal',
          partition,
          firstOffset: BigInt(first),
          endOffset: BigInt(end),
          maxTimestamp: -1n,
          logBytes: sizeBytes,
          objectKey,
          objectBytes,
          range: { position, sizeBytes },
          leaderEpoch: epoch ?? undefined,
        },
      ]),
    })),
  }
}

/** A line of JSON, and a line with its CRC32C. */
function parse(key: string, bytes: Buffer): StoredEntry {
  const [json = '', crc] = bytes.toString().split('\n')
  if (crc !== String(crc32c(json))) {
    const message = `${key} is damaged. Restore it, or move it away to recover without it.`
    throw new IcebridgeError('corrupt', message)
  }
  const stored: StoredEntry = JSON.parse(json)
  if (stored.version === VERSION) return stored
  throw new IcebridgeError('conflict', `${key} is from a newer Icebridge. Upgrade this one.`)
}
