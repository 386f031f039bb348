// The transaction that turns an uploaded WAL object into part of the log.
import { sql } from 'kysely'
import type { Transaction } from '../../runtime/services.ts'
import { nowMs as databaseClock } from '../../runtime/sql/portable.ts'
import { pause } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import { type MapContext, tablesOf } from './context.ts'
import { type CommitState, decideCommit } from './decide-commit.ts'
import { REMEMBER_COMMITTED_MS } from './objects.ts'
import { PartitionDraft } from './partition-draft.ts'
import { loadProducers, saveProducers } from './producers.ts'
import { extentRow, keyRow, larger } from './rows.ts'
import {
  type Committed,
  MAX_UPLOAD_AGE_MS,
  type MirroredGroup,
  nameOf,
  type Upload,
  type Witness,
} from './service.ts'

/** By then a client has stopped waiting for the answer. */
const MAX_DOUBT_MS = 30_000
const MAX_RETRY_PAUSE_MS = 500

interface LockedState extends CommitState {
  /** By the database's clock. */
  readonly clockMs: bigint
  /** The same, but no earlier than any commit to these partitions. */
  readonly nowMs: bigint
}

/** A try that got as far as asking to commit. The object's row names the one that went through. */
interface Try {
  readonly committed: Committed
  readonly clockMs: bigint
}

export async function commit(
  context: MapContext,
  upload: Upload,
  witness?: Witness,
): Promise<Committed> {
  const tries: Try[] = []
  const deadlineMs = performance.now() + MAX_DOUBT_MS
  for (let pauseMs = 0; ; pauseMs = Math.min(pauseMs * 2 + 10, MAX_RETRY_PAUSE_MS)) {
    try {
      const committed = await context.database.transaction((transaction) =>
        tryCommit(context, transaction, upload, tries),
      )
      witness?.settled(upload.key, committed.growth)
      return committed
    } catch (error) {
      if (tries.length === 0) witness?.settled(upload.key, [])
      const inDoubt = tries.length > 0 && !isKind(error, 'conflict')
      if (!inDoubt || context.signal.aborted || performance.now() > deadlineMs) throw error
    }
    await pause(pauseMs, context.signal)
  }
}

async function tryCommit(
  context: MapContext,
  transaction: Transaction,
  upload: Upload,
  tries: Try[],
): Promise<Committed> {
  const state = await lockState(context, transaction, upload)
  const committed = decideCommit(upload, state)
  const extentCount = committed.growth.reduce((sum, { extents }) => sum + extents.length, 0)
  const inserted = await context.statements.insertObjects(transaction, [
    {
      object_key: upload.key,
      attempt: tries.length,
      extent_count: extentCount,
      in_table: 0,
      released_ms: extentCount === 0 ? state.nowMs : null,
      size_bytes: upload.sizeBytes,
    },
  ])
  if (inserted.length === 0) return earlierOutcome(transaction, upload, tries)
  if (tries[0]) await checkRemembered(context, transaction, upload, tries[0])
  await writeGrowth(context, transaction, state)
  await upload.within?.(transaction, committed)
  tries.push({ committed, clockMs: state.clockMs })
  return committed
}

async function lockState(
  context: MapContext,
  transaction: Transaction,
  upload: Upload,
): Promise<LockedState> {
  const staged = [...upload.produced, ...upload.mirrored.flatMap(({ runs }) => runs)]
  const keys = [...new Map(staged.map((key) => [nameOf(key), key])).values()]
  const topicIds = [...new Set(keys.map(({ topicId }) => topicId))]
  const routeEpochs = await context.topics.epochsIn(transaction, topicIds)

  const lostLeases = new Map<MirroredGroup, Error>()
  for (const group of upload.mirrored) {
    await context.cluster.fence(transaction, group.lease).catch((error: unknown) => {
      if (!isKind(error, 'fenced')) throw error
      lostLeases.set(group, error)
    })
  }

  const rows = await context.statements.lockPartitions(transaction, keys.map(keyRow))
  const clockMs = rows[0]?.now_ms ?? BigInt(upload.createdMs)
  checkAge(upload, clockMs)
  const drafts = new Map<string, PartitionDraft>()
  let nowMs = clockMs
  for (const row of rows) {
    const draft = new PartitionDraft(upload, row)
    drafts.set(nameOf(draft.key), draft)
    nowMs = larger(nowMs, row.committed_ms)
  }
  await loadProducers(context, transaction, upload, drafts, clockMs)
  return { routeEpochs, lostLeases, drafts, clockMs, nowMs }
}

function checkAge(upload: Upload, clockMs: bigint): void {
  const ageMs = Number(clockMs) - upload.createdMs
  if (Math.abs(ageMs) <= MAX_UPLOAD_AGE_MS) return
  throw new IcebridgeError(
    'conflict',
    `${upload.key} is ${ageMs} ms old by the database's clock, and cannot be committed. If this repeats, check the clocks of this worker and of the database.`,
  )
}

/**
 * That the object had no row proves the earlier tries failed only while a row would still be there.
 * The clock is read after the insert, since the worker may have been frozen at any point before it.
 */
async function checkRemembered(
  { database }: MapContext,
  transaction: Transaction,
  upload: Upload,
  first: Try,
): Promise<void> {
  const { rows } = await sql`
    select 1 where ${databaseClock(database.dialect)} - ${first.clockMs} < ${REMEMBER_COMMITTED_MS}
  `.execute(transaction)
  if (rows.length > 0) return
  throw new IcebridgeError('conflict', `It is too late to tell if ${upload.key} was committed.`)
}

async function earlierOutcome(
  transaction: Transaction,
  upload: Upload,
  tries: readonly Try[],
): Promise<Committed> {
  const { attempt } = await tablesOf(transaction)
    .selectFrom('log_objects')
    .select('attempt')
    .where('object_key', '=', upload.key)
    .executeTakeFirstOrThrow()
  const outcome = attempt === null ? undefined : tries[Number(attempt)]
  if (outcome !== undefined) return outcome.committed
  const fate = attempt === null ? 'swept away before its commit' : 'committed before'
  throw new IcebridgeError('conflict', `${upload.key} was ${fate}.`)
}

async function writeGrowth(
  context: MapContext,
  transaction: Transaction,
  { drafts, nowMs }: LockedState,
): Promise<void> {
  const { statements } = context
  const all = [...drafts.values()]
  const progress = all
    .filter((draft) => draft.hasGrown)
    .map((draft) => ({
      topic_id: draft.key.topicId,
      partition_index: draft.key.partition,
      high_watermark: draft.highWatermark,
      leader_epoch: draft.leaderEpoch,
      compacted_to: draft.compactedTo,
      time_ceiling: draft.timeCeiling,
      committed_ms: nowMs,
    }))
  const extents = all.flatMap(({ key, extents }) =>
    extents.map(({ extent, timeCeiling }) =>
      extentRow(key.topicId, extent, { time_ceiling: timeCeiling, committed_ms: nowMs }),
    ),
  )
  const epochs = all.flatMap(({ key, epochs }) =>
    epochs.map(({ leaderEpoch, startOffset }) => ({
      ...keyRow(key),
      leader_epoch: leaderEpoch,
      start_offset: startOffset,
    })),
  )
  await statements.updatePartitions(transaction, progress)
  await statements.insertExtents(transaction, extents)
  await statements.insertEpochs(transaction, epochs)
  const ledgers = all.map(({ ledger }) => ledger)
  await saveProducers(context, transaction, ledgers, nowMs)
}
