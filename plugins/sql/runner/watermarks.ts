// How far event time has come: in one partition, and for a query as a whole.

/** A row that is further ahead of the wall clock never moves a clock. */
const MAX_SKEW_MS = 3_600_000
/** Under backlog, a partition waits while it is this much further on than the slowest. */
const LEAD_MS = 60_000

export interface Clock {
  /** The greatest event time that is trusted. */
  readonly clockMs: number | null
  /** The last row's time, if it was a leap that nothing has borne out yet. */
  readonly suspectMs: number | null
}

export const NO_CLOCK: Clock = { clockMs: null, suspectMs: null }

/** What a partition tells the watermark. */
export interface Pace {
  readonly clockMs: number | null
  readonly isIdle: boolean
}

/** The clock after rows with these event times, in offset order. NaN is a row without one. */
export function observe(
  clock: Clock,
  timesMs: Iterable<number>,
  latenessMs: number,
  nowMs: number,
): Clock {
  let { clockMs, suspectMs } = clock
  for (const timeMs of timesMs) {
    if (Number.isNaN(timeMs) || timeMs > nowMs + MAX_SKEW_MS) continue
    if (suspectMs !== null && timeMs >= suspectMs - latenessMs) clockMs = suspectMs
    suspectMs = null
    if (clockMs === null || timeMs > clockMs + latenessMs) suspectMs = timeMs
    else if (timeMs > clockMs) clockMs = timeMs
  }
  return { clockMs, suspectMs }
}

/** The clock of a partition that has gone idle, so that no row will speak against its last. */
export function settle(clock: Clock, nowMs: number): Clock {
  const { clockMs, suspectMs } = clock
  // Silence does not bear out a time that is yet to come: it would make the next rows late.
  if (suspectMs !== null && suspectMs > nowMs) return clock
  return { clockMs: suspectMs ?? clockMs, suspectMs: null }
}

/** Several partitions as one: the slowest that is not idle, or the furthest if all are. */
export function combine(paces: readonly Pace[]): Pace {
  const active = paces.filter(({ isIdle }) => !isIdle)
  const isIdle = active.length === 0
  const clockMs = isIdle
    ? paces.reduce((greatest, pace) => Math.max(greatest, timeOf(pace)), -Infinity)
    : active.reduce((least, pace) => Math.min(least, timeOf(pace)), Infinity)
  return { clockMs: clockMs === -Infinity ? null : clockMs, isIdle }
}

export function nextWatermark(
  watermarkMs: number | null,
  paces: readonly Pace[],
  latenessMs: number,
): number | null {
  const { clockMs } = combine(paces)
  if (clockMs === null) return watermarkMs
  return Math.max(watermarkMs ?? -Infinity, clockMs - latenessMs)
}

/** Of partitions with a backlog, those whose rows would only pile up in open windows. */
export function frontRunners<P extends Pick<Pace, 'clockMs'>>(backlogged: readonly P[]): P[] {
  const slowestMs = backlogged.reduce((least, pace) => Math.min(least, timeOf(pace)), Infinity)
  return backlogged.filter((pace) => timeOf(pace) > slowestMs + LEAD_MS)
}

function timeOf({ clockMs }: Pick<Pace, 'clockMs'>): number {
  return clockMs ?? -Infinity
}
