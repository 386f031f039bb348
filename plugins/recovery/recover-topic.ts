// Rebuilds one topic's log from its table, its files and the WAL.
import { IcebridgeError } from '../../schemas/errors.ts'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import type { TableRecovery } from '../iceberg/service.ts'
import type { OffsetMap, ParquetExtent } from '../offset-map/service.ts'
import type { Parquet, SurveyedFile } from '../parquet/service.ts'
import type { StoredObject } from '../storage/service.ts'
import { isErased } from '../topics/service.ts'
import type { TailServices } from './batches.ts'
import { type Candidate, chooseFiles, NO_TABLE, type TableView } from './choose-files.ts'
import { listingOf } from './cleaned-files.ts'
import { Copies } from './copies.ts'
import type { TopicState } from './entry.ts'
import { EMPTY_OUTLINE, highest, type TopicEvidence } from './evidence.ts'
import { RecentBatches } from './producers.ts'
import { byPartition, Coverage, type Range } from './ranges.ts'
import { inSlices } from './slices.ts'
import { type Moved, rebuildTail, type Tail } from './tail.ts'

/** Between the clock of a worker and that of the store. */
const CLOCK_SKEW_MS = 900_000

export interface TopicServices extends TailServices {
  readonly offsets: OffsetMap
  readonly parquet: Parquet
  readonly tables: TableRecovery
}

export interface TopicReport {
  readonly name: string
  readonly phase: string
  readonly fileCount: number
  readonly moved: readonly Moved[]
  /** Acknowledged offsets whose object is gone, and that no file holds. */
  readonly missing: readonly Range[]
  /** Why a table could not follow its directory to another path. */
  readonly stranded: readonly string[]
}

export async function recoverTopic(
  services: TopicServices,
  state: TopicState,
  { placed, unplaced }: TopicEvidence,
  walKeys: ReadonlySet<string>,
): Promise<TopicReport> {
  const { topic, outlines } = state
  const stranded: string[] = []
  const reclaimed = await services.tables.reclaim(topic, (message) => stranded.push(message))
  const table = reclaimed ?? NO_TABLE
  const recents = new Map<number, RecentBatches>()
  const recentOf = (partition: number): RecentBatches => {
    const recent = recents.get(partition) ?? new RecentBatches()
    recents.set(partition, recent)
    return recent
  }
  const candidates = await surveyFiles(services, topic.id, table, recentOf)
  const listing = listingOf(state)
  const { files, partial } = chooseFiles(candidates, table, listing)
  const dropsRecords = listing !== undefined || outlines.some((it) => it.longestTransaction > 0n)
  const log = { topicId: topic.id, tableSequence: reclaimed?.sequence ?? 0n }
  const phase = topic.deleted ? 'deleted' : topic.phase
  const about = { name: topic.name, phase, stranded }
  if (isErased(topic)) {
    // Only the files of an earlier shared table stay. The backup's offsets would be skipped later.
    const kept = files.filter(({ standing }) => standing !== 'pending')
    await services.offsets.rebuild({ ...log, files: kept, partitions: [] })
    await services.offsets.eraseLog(topic)
    return { ...about, fileCount: kept.length, moved: [], missing: [] }
  }
  const filed = new Coverage(files.flatMap(({ spans }) => spans))
  const reached = new Coverage(placed)
  const produced = placed.filter(({ leaderEpoch }) => leaderEpoch !== undefined)
  const explained = new Coverage(produced)

  const present = placed.filter(({ objectKey }) => walKeys.has(objectKey))
  const sources = byPartition([...present, ...partial.flatMap(extentsOf)])
  const doubts = byPartition(unplaced)
  const sinceMs = unplaced.reduce((least, { createdMs }) => Math.min(least, createdMs), Infinity)
  const young = byPartition(
    files.filter(({ storedMs }) => storedMs > sinceMs - CLOCK_SKEW_MS).flatMap(extentsOf),
  )
  const count = [...sources.keys(), ...doubts.keys(), ...recents.keys()].reduce(
    (most, partition) => Math.max(most, partition + 1),
    Math.max(topic.partitions, outlines.length),
  )

  const copies = new Copies(services.storage.wal, topic.id)
  const rebuilt: Tail[] = []
  for (let partition = 0; partition < count; partition++) {
    const known = outlines[partition] ?? EMPTY_OUTLINE
    // A mirror may have gone back since, and copies again whatever lies beyond its batches.
    const highWatermark =
      topic.phase === 'mirroring' || topic.phase === 'classic'
        ? known.logStart
        : highest(known.highWatermark, reached.end(partition))
    const evidence = {
      partition,
      outline: { ...known, highWatermark },
      dropsRecords,
      takesMarkers: topic.marks?.transactional === true,
      filedTo: highest(filed.end(partition), table.sourceOffsets.get(partition) ?? 0n),
      sources: sources.get(partition) ?? [],
      unplaced: doubts.get(partition) ?? [],
      youngExtents: young.get(partition) ?? [],
      explained,
      recent: recentOf(partition),
    }
    rebuilt.push(await rebuildTail(services, evidence, copies))
  }
  await copies.flush()

  const tails = byPartition(copies.extents)
  await services.offsets.rebuild({
    ...log,
    files,
    partitions: rebuilt.map(({ outline, openedAt }, partition) => ({
      ...outline,
      openedAt,
      extents: tails.get(partition) ?? [],
      producedBatches: recentOf(partition).all(),
    })),
  })

  for (const extent of copies.extents) filed.add(extent)
  const missing = produced.filter(({ partition, endOffset, objectKey }) => {
    const { logStart, compactedTo, longestTransaction } =
      rebuilt[partition]?.outline ?? EMPTY_OUTLINE
    if (topic.deleted || endOffset <= logStart || filed.has(partition, endOffset - 1n)) return false
    // Markers, aborted records and replaced ones are in no file.
    const mayBeGap = dropsRecords || longestTransaction > 0n
    return !mayBeGap || (endOffset > compactedTo && !walKeys.has(objectKey))
  })
  const moved = rebuilt.flatMap((tail) => tail.moved ?? [])
  const fileCount = files.filter(({ spans }) => spans.length > 0).length
  return { ...about, fileCount, moved, missing: new Coverage(missing).all() }
}

/** Also brings the topic's columns up to those of its newest file. */
async function surveyFiles(
  { storage, parquet }: TopicServices,
  topicId: string,
  { currentKeys }: TableView,
  recentOf: (partition: number) => RecentBatches,
): Promise<Candidate[]> {
  const stored: StoredObject[] = []
  for await (const object of storage.objects.list(`tables/${topicId}/data/`)) {
    if (object.key.endsWith('.parquet')) stored.push(object)
  }
  const keys = new Set(stored.map(({ key }) => key))
  const lost = [...currentKeys].find((key) => !keys.has(key))
  if (lost !== undefined) {
    throw new IcebridgeError('corrupt', `The table has ${lost}, which is gone. Restore that file.`)
  }
  // A decided batch is never sent again, and aborted ones may have taken its producer further.
  const see = (partition: number, header: BatchHeader): void => {
    const recent = recentOf(partition)
    if (!header.isTransactional) recent.see(header)
  }
  const survey = async ({ key, modifiedMs }: StoredObject) =>
    [await parquet.survey(key, see), modifiedMs] as const
  const candidates: Candidate[] = []
  let newest: SurveyedFile | undefined
  for await (const [surveyed, storedMs] of inSlices(stored, survey)) {
    const { file, spans } = surveyed
    candidates.push({ file, spans, storedMs })
    if (file.columnsVersion > (newest?.file.columnsVersion ?? 0)) newest = surveyed
  }
  if (newest) await parquet.restoreColumns(topicId, newest)
  return candidates
}

function extentsOf({ file, spans }: Candidate): ParquetExtent[] {
  return spans.map((span) => ({ ...span, kind: 'parquet', objectKey: file.key }))
}
