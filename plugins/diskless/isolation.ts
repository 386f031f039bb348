// What a `read_committed` consumer may be sent, and what it must be told to drop. No I/O.
import { readBatchHeader, splitBatches } from '../../schemas/kafka/batch.ts'
import { EMPTIED, encodeMarker } from '../../schemas/kafka/marker.ts'
import type { Bounds, Extent, Stretch } from '../offset-map/service.ts'
import { endOffsetOf } from './batches.ts'
import type { Fetched, Isolation, ReadPosition } from './service.ts'

export function readableEnd(bounds: Bounds, isolation: Isolation): bigint {
  return isolation === 'committed' ? bounds.lastStable : bounds.highWatermark
}

/** Its last extent may still reach beyond its end. */
export function readablePart(stretch: Stretch, { offset, isolation }: ReadPosition): Stretch {
  const to = readableEnd(stretch.bounds, isolation)
  if (to >= stretch.to) return stretch
  const extents = offset < to ? stretch.extents.filter(({ firstOffset }) => firstOffset < to) : []
  return { ...stretch, to, extents }
}

/**
 * The offset from which these extents may hold aborted records, if they may. Files hold none, and no
 * markers either: told of a transaction that ends in one, a consumer would never see it end.
 */
export function firstDoubtful(
  { offset, isolation }: ReadPosition,
  { lastAbort = -1n }: Bounds,
  extents: readonly Extent[],
): bigint | undefined {
  if (isolation !== 'committed') return undefined
  const walStart = extents.find(({ kind }) => kind === 'wal')?.firstOffset
  if (walStart === undefined) return undefined
  const first = walStart > offset ? walStart : offset
  return first <= lastAbort ? first : undefined
}

/** Only a marker with its record makes a consumer stop dropping a producer's batches. */
export function withWholeMarkers(source: Buffer, markerOffsets: ReadonlySet<bigint>): Buffer {
  const batches = splitBatches(source)
  const mended = batches.map((batch) => {
    const header = readBatchHeader(batch)
    const isEmptied =
      header.isControl && header.recordCount === 0 && markerOffsets.has(header.baseOffset)
    return isEmptied ? encodeMarker(EMPTIED, header.maxTimestamp, header) : batch
  })
  return mended.some((batch, index) => batch !== batches[index]) ? Buffer.concat(mended) : source
}

/** Those of `aborted` that begin before the end of `records`. */
export function begunIn(
  records: readonly Buffer[],
  aborted: Fetched['aborted'],
): Fetched['aborted'] {
  const last = records.slice(-1).flatMap(splitBatches).at(-1)
  const end = last ? endOffsetOf(last) : 0n
  return aborted
    .filter(({ firstOffset }) => firstOffset < end)
    .map(({ producerId, firstOffset }) => ({ producerId, firstOffset }))
}
