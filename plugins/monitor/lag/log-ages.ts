// Dates unread records in the log, and reads the object store only where an extent does not tell.
import type { Log } from '../../diskless/service.ts'
import type { OffsetMap } from '../../offset-map/service.ts'
import type { Oldest } from './arithmetic.ts'
import type { Stamps, Unread } from './stamps.ts'

/** A group that keeps up stands at a new offset every time, which is not worth a read. */
const RECENT_MS = 10_000
const MAX_LOCATED = 2000
const MAX_READS = 32
const PARTITION_BYTES = 32 * 1024
const FETCH_BYTES = 4 * 2 ** 20

/** Give it the furthest behind first. Returns estimates, for what `stamps` has not learnt. */
export async function dateInLog(
  { log, offsets }: { readonly log: Log; readonly offsets: OffsetMap },
  stamps: Stamps,
  wanted: readonly Unread[],
): Promise<Map<Unread, Oldest>> {
  const estimates = new Map<Unread, Oldest>()
  const open = wanted.filter((one) => stamps.oldestIn(one) === undefined).slice(0, MAX_LOCATED)
  if (open.length === 0) return estimates
  const stretches = await offsets.locate(open, 1)
  const doubtful: Unread[] = []
  for (const [index, unread] of open.entries()) {
    const stretch = stretches[index]
    if (stretch === undefined) continue
    const [extent] = stretch.extents
    if (extent === undefined) {
      estimates.set(unread, 'none')
      continue
    }
    const newestMs = Number(extent.maxTimestamp)
    if (newestMs >= 0) estimates.set(unread, newestMs)
    const isRecent = extent.kind === 'wal' && newestMs > Date.now() - RECENT_MS
    if (!isRecent) doubtful.push(unread)
  }
  // The estimate is worst for a short lag, which may be nothing but a marker.
  await stamps.search(doubtful.reverse(), MAX_READS, async (positions) => {
    const reads = positions.map((position) => ({ ...position, maxBytes: PARTITION_BYTES }))
    const fetched = await log.fetch(reads, FETCH_BYTES)
    return new Map(
      positions.flatMap((position, index) => {
        const one = fetched[index]
        return one && !one.errorCode ? [[position, Buffer.concat(one.records)] as const] : []
      }),
    )
  })
  return estimates
}
