// Puts the offset map together, and tells other workers when a topic's bounds move.
import { randomUUID } from 'node:crypto'
import { readBacklog, readUnrescued, readWalExtents } from './backlog.ts'
import { deleteIdleCounters, readChanges, removeApplied, topicsWithChanges } from './change-log.ts'
import { beginCleaning, finishCleaning, readCleaningView, swapCleaned } from './cleanings.ts'
import { commit } from './commit.ts'
import type { MapContext, MapNeeds } from './context.ts'
import { discardTrimmedWal, discardWal, dropLog, dropUnneededFiles, eraseLog } from './drops.ts'
import { holdLog } from './holds.ts'
import { readLogAges, trimToLimits } from './log-retention.ts'
import { createLookups } from './lookups.ts'
import { readFileExtents, readLastSequences, readMergeCandidates } from './merges.ts'
import {
  abandon,
  collectable,
  deleteForgottenObjects,
  forget,
  postpone,
  releaseAllFromTable,
  releaseFromTable,
} from './objects.ts'
import {
  readAllWalExtents,
  readCleanableFiles,
  readKnownObjects,
  readOutlines,
} from './outlines.ts'
import { addPartitions, readBounds, readEpochs, seal, trim } from './partitions.ts'
import { deleteExpiredProducers } from './producers.ts'
import { rebuild } from './rebuild.ts'
import { relocate } from './relocate.ts'
import { topicsToReview } from './reviews.ts'
import type { OffsetMap, Witness } from './service.ts'
import { prepareStatements } from './statements.ts'
import { readBoundsOfAll, unreleasedBytes } from './status.ts'
import { swap } from './swap.ts'
import { expireFromTable, tablesWithExpiredFiles } from './table-retention.ts'
import { migrations } from './tables.ts'
import { readAborts, readMarkerCursors, readOpenEpochs, readProducerViews } from './transactions.ts'
import { truncate } from './truncate.ts'
import { readUncommitted } from './uncommitted.ts'

/** A hint is a topic id, after the id of the map whose commit it reports, if any. */
const MOVED_CHANNEL = 'log-moved'

export interface OpenOffsetMap extends OffsetMap {
  /** Deletes rows that have expired. */
  tidy(): Promise<void>
}

export async function openOffsetMap(needs: MapNeeds): Promise<OpenOffsetMap> {
  const { database } = needs
  await database.migrate('offset-map', migrations)
  const context: MapContext = { ...needs, statements: prepareStatements(database) }
  const self = randomUUID()
  let witness: Witness | undefined
  const announce = (topicId: string): void => {
    witness?.changed(topicId)
    database.notify(MOVED_CHANNEL, ` ${topicId}`)
  }

  return {
    ...createLookups(database),
    async commit(upload) {
      const committed = await commit(context, upload, witness)
      for (const topicId of new Set(committed.growth.map((stretch) => stretch.topicId))) {
        database.notify(MOVED_CHANNEL, `${self} ${topicId}`)
      }
      return committed
    },
    onMoved: (listener) =>
      database.listen(MOVED_CHANNEL, (hint) => {
        if (!hint.startsWith(self)) listener(hint.slice(hint.indexOf(' ') + 1))
      }),
    async trim(key, logStart, skip = false) {
      const bounds = await trim(context, key, logStart, skip)
      announce(key.topicId)
      return bounds
    },
    async truncate(truncation) {
      const outcome = await truncate(context, truncation)
      if (outcome === 'done') announce(truncation.topic.id)
      return outcome
    },
    addPartitions: (transaction, topicId, count) =>
      addPartitions(context, transaction, topicId, count),
    bounds: (topicId) => readBounds(context, topicId),
    boundsOfAll: (topicIds) => readBoundsOfAll(database, topicIds),
    epochs: (key) => readEpochs(context, key),
    aborts: (key, from, to) => readAborts(context, key, from, to),
    markerCursors: (topicId, within) => readMarkerCursors(context, topicId, within),
    producers: (key) => readProducerViews(context, key),
    openEpochs: (producerId, keys) => readOpenEpochs(context, producerId, keys),
    seal: (transaction, topicId, seals) => seal(context, transaction, topicId, seals),

    backlog: () => readBacklog(database),
    walExtents: (topicId, maxBytes, takesUndecided) =>
      readWalExtents(database, topicId, maxBytes, takesUndecided),
    uncommittedIn: (topicId, extents) => readUncommitted(database, topicId, extents),
    swap: (topicId, replaced, file, spans, faults) =>
      swap(context, { topicId, replaced, file, spans, faults }).finally(() =>
        witness?.changed(topicId),
      ),

    mergeCandidates: (topicId, belowBytes) => readMergeCandidates(database, topicId, belowBytes),
    fileExtents: (key) => readFileExtents(database, key),
    lastSequences: () => readLastSequences(database),

    cleaningView: (topicId) => readCleaningView(database, topicId),
    beginCleaning: (topicId) => beginCleaning(database, topicId),
    swapCleaned: (cleaned) =>
      swapCleaned(context, cleaned).finally(() => witness?.changed(cleaned.topicId)),
    finishCleaning: (topicId, pass, progress) =>
      finishCleaning(database, topicId, pass, progress).finally(() => witness?.changed(topicId)),

    changes: (topicId, after, limit) => readChanges(database, topicId, after, limit),
    topicsWithChanges: () => topicsWithChanges(database),
    applied: (topicId, sequence, lease) => removeApplied(context, topicId, sequence, lease),
    holdLog: (topicId) => holdLog(database, topicId),
    releaseFromTable: (topicId, keys) => releaseFromTable(database, topicId, keys),
    releaseAllFromTable: (topicId) => releaseAllFromTable(database, topicId),
    unreleasedBytes: (topicIds, keys) => unreleasedBytes(database, topicIds, keys),

    logAges: () => readLogAges(database),
    async trimToLimits(topic, limits) {
      if (await trimToLimits(context, topic, limits)) announce(topic.id)
    },
    tablesWithExpiredFiles: (retentions) => tablesWithExpiredFiles(database, retentions),
    expireFromTable: (retention) =>
      expireFromTable(database, retention).finally(() => witness?.changed(retention.topicId)),
    topicsToReview: () => topicsToReview(database),
    dropUnneededFiles: (topicId) => dropUnneededFiles(context, topicId),
    discardTrimmedWal: (topicId) => discardTrimmedWal(context, topicId),
    discardWal: (topicId, extents) => discardWal(context, topicId, extents),
    dropLog: (topicId, awaitsTable) => dropLog(context, topicId, awaitsTable),
    eraseLog: (topic) => eraseLog(context, topic),
    unrescuedExtents: (topicId, maxBytes, heldSinceMs) =>
      readUnrescued(database, topicId, maxBytes, heldSinceMs),
    relocate: (rescue) => relocate(context, rescue),

    async collectable(graceMs, limit) {
      const keys = await collectable(database, graceMs, limit)
      if (keys.length > 0) await witness?.beforeDeleting()
      return keys
    },
    postpone: (keys) => postpone(database, keys),
    forget: (keys) => forget(database, keys),
    abandon: (keys) => abandon(context, keys),

    witnessBy(given) {
      witness = given
    },
    outlines: (topicId) => readOutlines(database, topicId),
    cleanableFiles: (topics) => readCleanableFiles(database, topics),
    allWalExtents: (topicId) => readAllWalExtents(database, topicId),
    knownObjects: (keys) => readKnownObjects(database, keys),
    rebuild: (log) => rebuild(context, log),
    async tidy() {
      await deleteExpiredProducers(context)
      await deleteForgottenObjects(database)
      await deleteIdleCounters(database)
    },
  }
}
