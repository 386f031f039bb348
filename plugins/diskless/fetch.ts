// Serves a fetch: locates each partition, reads the planned extents, and cuts them to size.
import { isKind } from '../../schemas/errors.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { AbortedTransaction, Extent, Stretch } from '../offset-map/service.ts'
import { batchesBefore, cutBatches, gapMarker } from './batches.ts'
import { type PartitionPlan, planFetch } from './fetch-plan.ts'
import { begunIn, firstDoubtful, readablePart, withWholeMarkers } from './isolation.ts'
import { epochAt } from './leader-epochs.ts'
import { MAX_LOOKS, type Reading } from './reading.ts'
import type { Fetched, Read } from './service.ts'

/** Kafka's default for `fetch.max.bytes` on a broker. */
const MAX_FETCH_BYTES = 55 * 2 ** 20

interface Progress {
  readonly read: Read
  errorCode: number
  damage?: string
  stretch?: Stretch | undefined
  sources: readonly Buffer[]
  coveredTo: bigint
  aborted?: readonly AbortedTransaction[]
}

export async function fetch(
  reading: Reading,
  reads: readonly Read[],
  requestedBytes: number,
): Promise<Fetched[]> {
  const maxBytes = Math.min(requestedBytes, MAX_FETCH_BYTES)
  const all = reads.map(
    (read): Progress => ({ read, errorCode: ErrorCode.NONE, sources: [], coveredTo: read.offset }),
  )
  let pending = all
  for (let look = 1; pending.length > 0; look++) {
    await Promise.all(pending.map((progress) => locate(reading, progress, look > 1)))
    pending = await load(reading, pending, maxBytes, look < MAX_LOOKS)
  }

  let usedBytes = 0
  const answers = all.map((progress) => {
    const { read, sources, coveredTo, errorCode } = progress
    const limitBytes = Math.min(read.maxBytes, maxBytes - usedBytes)
    const cut = cutBatches(sources, read.offset, limitBytes, usedBytes === 0)
    usedBytes += cut.sizeBytes
    const isGap = cut.sizeBytes === 0 && !cut.isFull && coveredTo > read.offset
    return isGap && errorCode === ErrorCode.NONE
      ? crossGap(reading, progress)
      : answer(progress, cut.records)
  })
  return Promise.all(answers)
}

function answer({ errorCode, damage, stretch, aborted }: Progress, records: Buffer[]): Fetched {
  const bounds = errorCode === ErrorCode.NONE ? stretch?.bounds : undefined
  return {
    errorCode,
    damage,
    highWatermark: bounds?.highWatermark ?? -1n,
    lastStable: bounds?.lastStable ?? -1n,
    logStart: bounds?.logStart ?? -1n,
    aborted: aborted ? begunIn(records, aborted) : [],
    records,
  }
}

function fail(reading: Reading, progress: Progress, error: unknown): void {
  reading.reportFailure('A fetch', error)
  progress.errorCode = ErrorCode.KAFKA_STORAGE_ERROR
  if (isKind(error, 'corrupt')) progress.damage = error.message
}

async function locate(reading: Reading, progress: Progress, isRepeat: boolean): Promise<void> {
  const { locator } = reading
  const { read } = progress
  try {
    const stretch = await (isRepeat ? locator.lookUp(read) : locator.locate(read))
    progress.stretch = stretch && readablePart(stretch, read)
    if (stretch === undefined) {
      progress.errorCode = ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    } else if (
      read.offset < stretch.bounds.logStart ||
      read.offset > stretch.bounds.highWatermark
    ) {
      progress.errorCode = ErrorCode.OFFSET_OUT_OF_RANGE
    }
  } catch (error) {
    fail(reading, progress, error)
  }
}

/** Returns the partitions whose extents were replaced meanwhile, and which are to look again. */
async function load(
  reading: Reading,
  pending: readonly Progress[],
  maxBytes: number,
  mayLookAgain: boolean,
): Promise<Progress[]> {
  const { extents } = reading
  const readable = pending.filter(({ errorCode }) => errorCode === ErrorCode.NONE)
  const located = readable.map(({ read, stretch }) => ({ read, stretch }))
  const plans = planFetch(located, maxBytes, (extent) => extents.isCached(extent))
  const missed = new Set<Progress>()

  const follow = async (progress: Progress, plan: PartitionPlan | undefined): Promise<void> => {
    if (plan === undefined) return
    const reads = Promise.allSettled(plan.extents.map((extent) => extents.read(extent)))
    if (plan.readAhead) extents.readAhead(plan.readAhead)
    const sources: Buffer[] = []
    for (const result of await reads) {
      if (result.status === 'fulfilled') {
        sources.push(result.value)
        continue
      }
      if (mayLookAgain && isKind(result.reason, 'missing')) missed.add(progress)
      else if (sources.length === 0) fail(reading, progress, result.reason)
      break
    }
    // What precedes a failed extent is still served.
    const isComplete = sources.length === plan.extents.length
    const coveredTo = isComplete ? plan.coveredTo : plan.extents[sources.length - 1]?.endOffset
    progress.sources = sources
    progress.coveredTo = coveredTo ?? progress.read.offset
    if (progress.read.isolation === undefined || missed.has(progress)) return
    try {
      if (!(await isolate(reading, progress, plan.extents))) missed.add(progress)
    } catch (error) {
      fail(reading, progress, error)
      progress.sources = []
    }
  }
  await Promise.all(readable.map((progress, index) => follow(progress, plans[index])))
  for (const progress of missed) {
    progress.sources = []
    progress.coveredTo = progress.read.offset
  }
  return mayLookAgain ? readable.filter((progress) => missed.has(progress)) : []
}

/** Keeps what is decided, and finds what of it was aborted. False if the index no longer tells. */
async function isolate(
  { offsets }: Reading,
  progress: Progress,
  extents: readonly Extent[],
): Promise<boolean> {
  const { read, stretch } = progress
  if (stretch === undefined) return true
  const { lastStable } = stretch.bounds
  if (extents.some(({ endOffset }) => endOffset > lastStable)) {
    progress.sources = progress.sources.map((source) => batchesBefore(source, lastStable))
    if (progress.coveredTo > lastStable) progress.coveredTo = lastStable
  }
  const from = firstDoubtful(read, stretch.bounds, extents)
  if (from === undefined) return true
  const now = await offsets.aborts(read, from, progress.coveredTo)
  // The bytes may come from memory, and be older than a compaction or a truncation.
  if (!now || now.bounds.compactedTo > from || now.bounds.lastStable < progress.coveredTo)
    return false
  progress.aborted = now.aborted
  const markerOffsets = new Set(now.aborted.map(({ markerOffset }) => markerOffset))
  progress.sources = progress.sources.map((source) => withWholeMarkers(source, markerOffsets))
  return true
}

async function crossGap(reading: Reading, progress: Progress): Promise<Fetched> {
  const { read, coveredTo } = progress
  try {
    const leaderEpoch = epochAt(await reading.offsets.epochs(read), coveredTo - 1n)
    return { ...answer(progress, [gapMarker(coveredTo, leaderEpoch)]), aborted: [] }
  } catch (error) {
    fail(reading, progress, error)
    return answer(progress, [])
  }
}
