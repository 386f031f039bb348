// Judges whether the old job has stopped.
import type { Snapshot } from '../../../schemas/iceberg/metadata.ts'
import { isFeeding } from './history.ts'
import type { JobState } from './messages.ts'

const LEAST_QUIET_MS = 30_000
const PACE_SAMPLES = 20

export interface Signs {
  readonly line: readonly Snapshot[]
  /** When the job began its newest batch, if that is known. */
  readonly batchStartedMs?: number | undefined
  readonly running?: string | undefined
  /** Unset, twice the usual gap between the job's commits. */
  readonly quietMs?: number | undefined
}

/** Spark and Flink join no group and hold no lock. Only their silence tells that they have stopped. */
export function jobState(
  { line, batchStartedMs, running, quietMs }: Signs,
  nowMs: number,
): JobState {
  const commitsMs = line.filter(isFeeding).map((snapshot) => snapshot['timestamp-ms'])
  const lastMs = Math.max(commitsMs[0] ?? 0, batchStartedMs ?? 0)
  const neededMs = quietMs ?? Math.max(LEAST_QUIET_MS, 2 * medianGapMs(commitsMs))
  return {
    running: running ?? null,
    last_active_ms: lastMs || null,
    wait_ms: lastMs && neededMs && Math.max(0, lastMs + neededMs - nowMs),
  }
}

function medianGapMs(newestFirst: readonly number[]): number {
  const recent = newestFirst.slice(0, PACE_SAMPLES)
  const gaps = recent.slice(1).map((timeMs, index) => (recent[index] ?? timeMs) - timeMs)
  return gaps.sort((left, right) => left - right)[(gaps.length - 1) >> 1] ?? 0
}

export function stillRunning({ running, last_active_ms, wait_ms }: JobState): string | undefined {
  if (running !== null || wait_ms === 0) return running ?? undefined
  const [last, until] = [last_active_ms ?? 0, Date.now() + wait_ms].map((ms) =>
    new Date(ms).toISOString(),
  )
  return `The old job may still run: it was active at ${last}. Stop it and adopt after ${until}, or shorten the wait with --quiet-ms.`
}
