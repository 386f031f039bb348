// Puts the write path and the read path together as the `Log`.
import type { Logger } from 'pino'
import type { Tally } from '../../runtime/metrics/tallies.ts'
import type { OffsetMap } from '../offset-map/service.ts'
import type { Parquet } from '../parquet/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import { ExtentReader } from './extent-reader.ts'
import { fetch } from './fetch.ts'
import type { FlushLimits } from './flush-queue.ts'
import { admitted, appendMarkers, connectionWriter, copy } from './intake.ts'
import { Locator } from './locator.ts'
import { LongPolls } from './long-polls.ts'
import { deleteRecords, findEndOfEpoch, listOffset } from './offset-queries.ts'
import type { Reading, ReportFailure } from './reading.ts'
import type { Log } from './service.ts'
import { WalWriter, type Writing } from './wal-writer.ts'

const REPORT_INTERVAL_MS = 5000

export interface LogNeeds extends FlushLimits {
  readonly wal: Pick<ObjectStore, 'get' | 'put'>
  readonly offsets: OffsetMap
  readonly parquet: Pick<Parquet, 'replay'>
  readonly cacheBytes: number
  readonly loggedBytes?: Tally
  readonly logger: Logger
}

export interface OpenLog extends Log {
  /** Stores and answers what it has taken, and refuses the rest. */
  close(): Promise<void>
}

/** An outage fails every request, so each kind of failure is logged only now and then. */
function failureReporter(logger: Logger): ReportFailure {
  const quietUntilMs = new Map<string, number>()
  return (action, error) => {
    if (performance.now() < (quietUntilMs.get(action) ?? 0)) return
    quietUntilMs.set(action, performance.now() + REPORT_INTERVAL_MS)
    logger.warn({ err: error }, `${action} failed`)
  }
}

export function openLog(needs: LogNeeds): OpenLog {
  const { wal, offsets } = needs
  const reportFailure = failureReporter(needs.logger)
  const locator = new Locator(offsets)
  const polls = new LongPolls(locator)
  const extents = new ExtentReader(wal, needs.parquet, needs.cacheBytes)
  const reading: Reading = { offsets, locator, extents, reportFailure }

  const committed: Writing['committed'] = (object, { growth }, begunMs) => {
    for (const [topicId, sizeBytes] of object.bytesByTopic)
      needs.loggedBytes?.add(topicId, sizeBytes)
    if (growth.length > 0) extents.remember(object.key, object.chunks)
    for (const stretch of growth) locator.extend(stretch, begunMs)
    for (const topicId of new Set(growth.map((stretch) => stretch.topicId))) polls.wake(topicId)
  }
  const writer = new WalWriter({ wal, offsets, reportFailure, committed }, needs)
  const stopListening = offsets.onMoved((topicId) => {
    locator.distrust(topicId)
    polls.wake(topicId)
  })

  return {
    flushMs: needs.flushMs,
    flushBytes: needs.flushBytes,
    writer: () => connectionWriter(writer),
    room: () => writer.room(),
    copy: (copies, lease) => copy(writer, copies, lease),
    appendAlone: (runs, within) => writer.storeAlone(runs.flatMap(admitted), within),
    appendMarkers: (runs) => appendMarkers(writer, runs),
    markerCursors: (topicId) => offsets.markerCursors(topicId),
    producers: (key) => offsets.producers(key),
    openEpochs: (producerId, keys) => offsets.openEpochs(producerId, keys),
    fetch: (reads, maxBytes) => fetch(reading, reads, maxBytes),
    waitForData: (positions, timeoutMs, signal) => polls.wait(positions, timeoutMs, signal),
    listOffset: (key, timestamp, isolation) => listOffset(reading, key, timestamp, isolation),
    endOfEpoch: (key, leaderEpoch) => findEndOfEpoch(reading, key, leaderEpoch),
    deleteRecords: (key, offset) => deleteRecords(reading, key, offset),
    bounds: (topicId) => offsets.bounds(topicId),
    readExtents: (wanted) => extents.readAll(wanted),
    close: () => writer.close().finally(stopListening),
  }
}
