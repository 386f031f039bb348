// Rebuilds what one partition holds beyond its files, and appends what has no known offset.
import {
  type BatchHeader,
  patchBatch,
  readBatchHeader,
  writeBatchHeader,
} from '../../schemas/kafka/batch.ts'
import { blankFor, hasTransactional } from '../../schemas/kafka/uncommitted.ts'
import type { Extent, Outline, ParquetExtent } from '../offset-map/service.ts'
import { batchesOf, readUnplaced, type TailServices, uploadedMs } from './batches.ts'
import type { Copies } from './copies.ts'
import { Doubtful } from './doubtful.ts'
import { highest, type Unplaced } from './evidence.ts'
import type { RecentBatches } from './producers.ts'
import type { Coverage, Range } from './ranges.ts'
import { type Fate, Verdicts } from './verdicts.ts'

export interface PartitionEvidence {
  readonly partition: number
  /** Its high watermark is the highest offset that is known to have been reached. */
  readonly outline: Outline
  /** Whether records may have left the log on purpose: aborted ones, or those of replaced keys. */
  readonly dropsRecords: boolean
  /** Whether markers may have been stored that the outline does not know. */
  readonly takesMarkers: boolean
  /** Where its files end. */
  readonly filedTo: bigint
  /** What may hold batches beyond that. Of two that begin alike, the first counts. */
  readonly sources: readonly Extent[]
  readonly unplaced: readonly Unplaced[]
  /** The parts of its files that are new enough to hold an unplaced batch. */
  readonly youngExtents: readonly ParquetExtent[]
  /** The offsets that are known to have come from some other object than the unplaced ones. */
  readonly explained: Coverage
  readonly recent: RecentBatches
}

/** Records that were appended, since nothing says which offsets they had, if any. */
export interface Moved extends Range {
  /** The offsets from here up to `firstOffset` may have been given out, and stay empty. */
  readonly skippedFrom: bigint
}

export interface Tail {
  readonly outline: Outline
  /** By producer id, the first offset of its open transaction. */
  readonly openedAt: ReadonlyMap<bigint, bigint>
  readonly moved: Moved | undefined
}

export async function rebuildTail(
  services: TailServices,
  evidence: PartitionEvidence,
  copies: Copies,
): Promise<Tail> {
  const { partition, outline, recent, explained } = evidence
  const unplaced = await readUnplaced(services.storage, evidence.unplaced)
  const doubtful = new Doubtful([...unplaced.keys()].filter((it) => !readBatchHeader(it).isControl))
  const compare = (batch: Buffer): void =>
    doubtful.see(batch, explained.has(partition, readBatchHeader(batch).baseOffset))
  // It takes a second reading of the WAL, which most topics can do without.
  const judge = (): Promise<Verdicts> => readVerdicts(services, evidence, unplaced)
  const isJudged = evidence.takesMarkers || [...unplaced.keys()].some(hasTransactional)
  let verdicts = isJudged ? await judge() : undefined
  const openedAt = new Map<bigint, bigint>()
  const copy = (batch: Buffer, header: BatchHeader, fate: Fate): Promise<void> => {
    const { producerId, baseOffset } = header
    if (fate === 'open' && !openedAt.has(producerId)) openedAt.set(producerId, baseOffset)
    return copies.add(partition, standingAlone(batch, header, fate))
  }

  const epochs = [...outline.epochs]
  // What has been compacted is not taken from the WAL, which still has what was left out.
  const walStart = evidence.dropsRecords ? outline.compactedTo : 0n
  let end = evidence.filedTo
  let hasHole = false
  for await (const [batch, source] of batchesOf(services, evidence.sources, end)) {
    const header = readBatchHeader(batch)
    if (header.baseOffset < end || (source.kind === 'wal' && header.lastOffset < walStart)) continue
    hasHole ||= header.baseOffset > highest(end, walStart)
    end = header.lastOffset + 1n
    if (header.leaderEpoch > (epochs.at(-1)?.leaderEpoch ?? 0)) {
      epochs.push({ leaderEpoch: header.leaderEpoch, startOffset: header.baseOffset })
    }
    recent.see(header)
    compare(batch)
    if (header.isTransactional && source.kind === 'wal') verdicts ??= await judge()
    const isRecords = header.isTransactional && !header.isControl
    const fate = source.kind === 'wal' ? verdicts?.ofPlaced(header, uploadedMs(source)) : 'unmarked'
    await copy(batch, header, (isRecords && fate) || 'committed')
  }
  for (const header of recent.all()) doubtful.seeSequence(header)
  if (!doubtful.isEmpty) {
    for await (const [batch] of batchesOf(services, evidence.youngExtents, 0n)) compare(batch)
  }

  const knownEnd = highest(end, outline.highWatermark)
  hasHole ||= knownEnd > highest(end, walStart)
  // With no hole to lie in, an upload from before the last compaction was refused or left out.
  const mayBeNew = (batch: Buffer): boolean =>
    !evidence.dropsRecords || hasHole || (unplaced.get(batch) ?? 0) > outline.compactedMs
  const left = doubtful.left().filter(mayBeNew)
  // Offsets are given out without gaps, so none can have been beyond this.
  const firstOffset =
    knownEnd + (left.length > 0 ? doubtful.offsetCount : 0n) + (verdicts?.lostCount ?? 0n)
  let endOffset = firstOffset
  for (const batch of left) {
    patchBatch(batch, endOffset, epochs.at(-1)?.leaderEpoch ?? 0)
    const header = readBatchHeader(batch)
    const fate = (header.isTransactional && verdicts?.ofUnplaced(header)) || 'committed'
    recent.seeMoved(header)
    if (fate === 'aborted') continue
    endOffset = header.lastOffset + 1n
    await copy(batch, header, fate)
  }
  const markerCursor = highest(outline.markerCursor, verdicts?.markerCursor ?? 0n)
  const longestTransaction = highest(outline.longestTransaction, verdicts?.longestTransaction ?? 0n)
  const moved = { partition, skippedFrom: knownEnd, firstOffset, endOffset }
  return {
    outline: { ...outline, highWatermark: endOffset, epochs, markerCursor, longestTransaction },
    openedAt,
    moved: endOffset > firstOffset ? moved : undefined,
  }
}

/** A decided batch in a form that needs neither a marker nor the index of aborted transactions. */
function standingAlone(batch: Buffer, header: BatchHeader, fate: Fate): Buffer {
  if (fate === 'aborted') return blankFor(header)
  if (fate !== 'unmarked') return batch
  const plain = Buffer.from(batch)
  writeBatchHeader(plain, { ...header, isTransactional: false })
  return plain
}

async function readVerdicts(
  services: TailServices,
  { outline, sources }: PartitionEvidence,
  unplaced: ReadonlyMap<Buffer, number>,
): Promise<Verdicts> {
  const verdicts = new Verdicts(outline.compactedTo, outline.markerCursor)
  const inWal = sources.filter(({ kind }) => kind === 'wal')
  for await (const [batch] of batchesOf(services, inWal, outline.compactedTo)) {
    verdicts.seePlaced(batch)
  }
  verdicts.reach(outline.highWatermark)
  for (const [batch, createdMs] of unplaced) verdicts.seeUnplaced(batch, createdMs)
  return verdicts
}
