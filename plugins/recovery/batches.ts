// Reads a partition's batches: those that have their offsets, and those whose commit nobody recorded.
import { splitBatches } from '../../schemas/kafka/batch.ts'
import type { Log } from '../diskless/service.ts'
import type { Extent } from '../offset-map/service.ts'
import type { Parquet } from '../parquet/service.ts'
import type { Storage } from '../storage/service.ts'
import { createdMsOf } from './entry.ts'
import type { Unplaced } from './evidence.ts'
import { byFirstOffset } from './ranges.ts'
import { inSlices } from './slices.ts'

export interface TailServices {
  readonly storage: Storage
  readonly log: Pick<Log, 'readExtents'>
  readonly parquet: Pick<Parquet, 'replay'>
}

/** An earlier recovery has weighed every marker before its copies. Rescued ones are simply old. */
export function uploadedMs({ objectKey }: Extent): number {
  return createdMsOf(objectKey.replace('recovered-', '')) ?? 0
}

/** Of the extents that end after `from`, in the order in which they begin. */
export async function* batchesOf(
  { log, parquet }: TailServices,
  extents: readonly Extent[],
  from: bigint,
): AsyncGenerator<readonly [Buffer, Extent]> {
  const read = async (extent: Extent) =>
    [
      extent.kind === 'wal' ? await log.readExtents([extent]) : [await parquet.replay(extent)],
      extent,
    ] as const
  const wanted = extents.filter(({ endOffset }) => endOffset > from).sort(byFirstOffset)
  for await (const [contents, extent] of inSlices(wanted, read)) {
    for (const batch of contents.flatMap((bytes) => splitBatches(bytes))) yield [batch, extent]
  }
}

/** In the order of their uploads, each with the time of its own. */
export async function readUnplaced(
  storage: Storage,
  unplaced: readonly Unplaced[],
): Promise<Map<Buffer, number>> {
  const read = async ({ key, range, createdMs }: Unplaced) =>
    [await storage.wal.get(key, range), createdMs] as const
  const batches = new Map<Buffer, number>()
  for await (const [bytes, createdMs] of inSlices(unplaced, read)) {
    for (const batch of splitBatches(bytes)) batches.set(batch, createdMs)
  }
  return batches
}
