// Reads the committed batches that a topic's log has beyond some offsets, in bounded pieces.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import {
  blankUncommitted,
  hasTransactional,
  UncommittedFilter,
} from '../../../schemas/kafka/uncommitted.ts'
import type { Extent, WalExtent } from '../../offset-map/service.ts'
import type { PartitionBatches } from '../../parquet/service.ts'
import type { Needs } from '../needs.ts'

type TailNeeds = Pick<Needs, 'offsets' | 'log' | 'parquet' | 'tables'>

/** A piece ends with the extent that passes it. */
const PIECE_BYTES = 4 * 2 ** 20
const DECOMPRESSED_BYTES = 32 * 2 ** 20
const EXTENTS_AT_ONCE = 256

/** The offsets of a partition that are still to be read. */
interface Rest {
  readonly partition: number
  offset: bigint
  readonly end: bigint
}

/** Ends at the last stable offsets of now. Each piece is sorted by partition and offset. */
export async function* tailOf(
  needs: TailNeeds,
  topicId: string,
  from: ReadonlyMap<number, bigint>,
  signal: AbortSignal,
): AsyncIterable<PartitionBatches[]> {
  const rests = (await needs.offsets.bounds(topicId)).map(
    ({ firstOpen, highWatermark }, partition): Rest => ({
      partition,
      offset: from.get(partition) ?? 0n,
      end: firstOpen ?? highWatermark,
    }),
  )
  for (;;) {
    signal.throwIfAborted()
    const open = rests.filter(({ offset, end }) => offset < end)
    if (open.length === 0) return
    const extents = await nextExtents(needs, topicId, open)
    const contents = await committedIn(needs, topicId, extents)
    // Compaction has just moved them.
    if (contents === undefined) continue
    const read = extents.map((extent) => ({
      partition: extent.partition,
      batches: within(contents.get(extent) as Buffer, rests[extent.partition] as Rest),
    }))
    const fitting = await needs.parquet.fitting(read, DECOMPRESSED_BYTES)
    for (const { partition, endOffset } of extents.slice(0, fitting.length)) {
      const rest = rests[partition] as Rest
      rest.offset = endOffset
    }
    const piece = fitting.filter(({ batches }) => batches.length > 0)
    if (piece.length > 0) yield piece
  }
}

/** Ends a rest that has no extent left. */
async function nextExtents(needs: TailNeeds, topicId: string, open: Rest[]): Promise<Extent[]> {
  const positions = open.map(({ partition, offset }) => ({ topicId, partition, offset }))
  const each = Math.ceil(EXTENTS_AT_ONCE / open.length)
  const stretches = await needs.offsets.locate(positions, each)
  const taken: Extent[] = []
  let sizeBytes = 0
  for (const [index, rest] of open.entries()) {
    const stretch = stretches[index]
    const extents = stretch?.extents.filter(({ firstOffset }) => firstOffset < rest.end) ?? []
    const hasGap = (extents[0]?.firstOffset ?? rest.end) > rest.offset
    if (hasGap && rest.offset < (stretch?.bounds.logStart ?? 0n)) {
      await checkNotOvertaken(needs, topicId, rest)
    }
    if (extents.length === 0) rest.offset = rest.end
    for (const extent of extents) {
      if (sizeBytes >= PIECE_BYTES) return taken
      taken.push(extent)
      sizeBytes += extent.logBytes
    }
  }
  return taken
}

/** Retention may take what a newer snapshot has than the one that is being read. */
async function checkNotOvertaken(needs: TailNeeds, topicId: string, rest: Rest): Promise<void> {
  const reached = (await needs.tables.progress(topicId))?.sourceOffsets.get(rest.partition) ?? 0n
  if (reached <= rest.offset) return
  throw new IcebridgeError('missing', "The log's retention has overtaken the query. Try again.")
}

/** Nothing if a transaction's outcome can no longer be told from these extents. */
async function committedIn(
  { log, offsets, parquet }: TailNeeds,
  topicId: string,
  extents: readonly Extent[],
): Promise<Map<Extent, Buffer> | undefined> {
  const contents = new Map<Extent, Buffer>()
  const inWal = extents.filter((extent): extent is WalExtent => extent.kind === 'wal')
  const read = inWal.length > 0 ? await log.readExtents(inWal) : []
  const uncommitted = read.some(hasTransactional)
    ? await offsets.uncommittedIn(topicId, inWal)
    : new Map<number, never[]>()
  if (uncommitted === undefined) return undefined
  const filters = new Map([...uncommitted].map(([at, list]) => [at, new UncommittedFilter(list)]))
  for (const [index, extent] of inWal.entries()) {
    const [batches, filter] = [read[index] as Buffer, filters.get(extent.partition)]
    contents.set(extent, filter ? blankUncommitted(batches, filter) : batches)
  }
  for (const extent of extents) {
    if (extent.kind === 'parquet') contents.set(extent, await parquet.replay(extent))
  }
  return contents
}

/** A copy, since what was read may be shared. A merged extent may begin within the table. */
function within(batches: Buffer, { offset, end }: Rest): Buffer {
  const kept = splitBatches(batches).filter((batch) => {
    const { baseOffset, lastOffset } = readBatchHeader(batch)
    return lastOffset >= offset && baseOffset < end
  })
  return Buffer.concat(kept)
}
