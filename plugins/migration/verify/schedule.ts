// Gives each topic with a table its scheduled run, one at a time, and raises or clears the alarm.

import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Scope } from '../../../runtime/plugin.ts'
import { deadline, pause, repeat } from '../../../runtime/waiting.ts'
import { messageOf } from '../../../schemas/errors.ts'
import type { Reporter, Topic } from '../../topics/service.ts'
import { tableModeOf } from '../table-mode.ts'
import type { CursorStore } from './cursor-store.ts'
import {
  ALARM,
  alarmOf,
  type Cursor,
  disputedAfter,
  firstCursor,
  hasReached,
  MAX_OFFSETS,
} from './increment.ts'
import type { VerifyServices } from './reading.ts'
import type { VerificationStore } from './store.ts'

const ROUND_MS = { min: 100, max: 60_000 }
const MAX_RUN_MS = 15 * 60_000
const TOO_LONG = 'The run took too long. The next one compares half as much.'
/** As the start of a wait: the topic is due in the next round. */
const LONG_AGO_MS = 0

export interface Scheduling {
  readonly services: VerifyServices
  readonly store: CursorStore
  readonly manual: VerificationStore
  readonly intervalMs: number
}

interface Outcome {
  readonly cursor: Cursor
  /** Absent leaves the alarm as it is. */
  readonly alarm?: { readonly message: string | undefined }
  /** Whether the bound on a run has left something for the next. */
  readonly isBehind?: boolean
}

export function schedule(scope: Scope, scheduling: Scheduling): void {
  const roundMs = Math.min(ROUND_MS.max, Math.max(ROUND_MS.min, scheduling.intervalMs))
  scope.spawn('waiting for the first verification', async (signal) => {
    await pause(roundMs, signal)
    if (!signal.aborted) repeat(scope, 'scheduled verify', roundMs, () => round(scheduling, signal))
  })
}

export function scheduleReporter(store: CursorStore): Reporter {
  return async (topics) => {
    const cursors = await store.cursors(topics.length === 1 ? topics[0]?.id : undefined)
    const reports = new Map<string, Record<string, unknown>>()
    for (const [id, { ranAt, offsets, recordsRead, error = null }] of cursors) {
      const fields = { ran_at: ranAt, verified_to: offsets, records_read: recordsRead, error }
      if (ranAt !== undefined) reports.set(id, { scheduled_verify: fields })
    }
    return reports
  }
}

async function round(scheduling: Scheduling, signal: AbortSignal): Promise<void> {
  const { services, store, intervalMs } = scheduling
  if (!(await store.takeTurn())) return
  await services.topics.refresh()
  const waits = await store.waits()
  for (const { id, deleted, settings } of services.topics.all()) {
    if (signal.aborted) return
    if (waits.has(id) || deleted || tableModeOf(settings) === 'none') continue
    const progress = await services.tables.progress(id)
    if (progress) await store.save(id, firstCursor(progress.tableUuid), Date.now())
    await nextTurn()
  }
  for (const [id, sinceMs] of waits) {
    if (signal.aborted || Date.now() < sinceMs + intervalMs || !(await store.takeTurn())) return
    await visit(scheduling, id, signal)
    await nextTurn()
  }
}

async function visit(scheduling: Scheduling, id: string, signal: AbortSignal): Promise<void> {
  const { services, store, manual } = scheduling
  const { topics, tables } = services
  const topic = topics.byId(id)
  const progress = topic && !topic.deleted ? await tables.progress(id) : undefined
  if (!topic || !progress) {
    await topics.alarm(id, ALARM, undefined)
    return store.forget(id)
  }
  const stored = (await store.cursors(id)).get(id)
  // A cursor of another version is a newer worker's.
  if (!stored || (await manual.latest(id))?.state === 'running') return
  const before = stored.tableUuid === progress.tableUuid ? stored : firstCursor(progress.tableUuid)
  const isAlarmed = (await topics.alarms(id)).some(({ name }) => name === ALARM)
  const start = { ...before, disputed: isAlarmed ? before.disputed : [], error: undefined }
  const isIdle = !isAlarmed && hasReached(start.offsets, progress.sourceOffsets)
  const { cursor, alarm, isBehind }: Outcome = isIdle
    ? { cursor: start }
    : await run(services, topic, start, progress.sourceOffsets, signal)
  if (signal.aborted || !(await store.takeTurn())) return
  if (alarm) await topics.alarm(id, ALARM, alarm.message)
  const ranAt = new Date().toISOString()
  await store.save(id, { ...cursor, ranAt }, isBehind ? LONG_AGO_MS : Date.now())
}

async function run(
  services: VerifyServices,
  topic: Topic,
  cursor: Cursor,
  ends: ReadonlyMap<number, bigint>,
  signal: AbortSignal,
): Promise<Outcome> {
  const inTime = deadline(MAX_RUN_MS, signal)
  try {
    // Loaded only now, since it brings in Arrow, which would slow every start.
    const { verifyIncrement } = await import('./incremental.ts')
    const { report, reached, recordsRead } = await verifyIncrement(services, topic, cursor, inTime)
    const disputed = disputedAfter(cursor.disputed, report)
    const judged = { ...cursor, disputed, recordsRead }
    if (report.differs) return { cursor: judged, alarm: { message: alarmOf(report) } }
    return {
      cursor: { ...judged, ...reached, maxOffsets: Math.min(MAX_OFFSETS, cursor.maxOffsets * 2) },
      isBehind: !hasReached(reached.offsets, ends),
      ...(disputed.length === 0 && { alarm: { message: undefined } }),
    }
  } catch (error) {
    if (!inTime.aborted) return { cursor: { ...cursor, error: messageOf(error) } }
    return { cursor: { ...cursor, error: TOO_LONG, maxOffsets: Math.ceil(cursor.maxOffsets / 2) } }
  }
}
