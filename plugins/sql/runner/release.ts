// Which of a stream's rows may be joined: those for which the changelogs have nothing more to say.
import { combine, type Pace } from './watermarks.ts'

/** An idle changelog's next change may be on its way, a flush or two behind the row that needs it. */
const IDLE_WAIT_MS = 2000

/** A partition's rows, in offset order. */
export interface Rows {
  readonly offsets: BigInt64Array
  /** NaN for a row without an event time. */
  readonly timesMs: Float64Array
}

/** Where a partition ended at some moment, so every row before it is at least that old. */
export interface Sample {
  readonly atMs: number
  readonly end: bigint
}

export interface ChangelogView {
  readonly latenessMs: number
  readonly partitions: readonly Pace[]
  /** Everything that was written before this moment has been read. */
  readonly readUpToMs: number
}

/** How many rows at the start may go. Samples are in rising order. */
export function releasable(
  { offsets, timesMs }: Rows,
  samples: readonly Sample[],
  changelogs: readonly ChangelogView[],
): number {
  let count = offsets.length
  for (const { latenessMs, partitions, readUpToMs } of changelogs) {
    const { clockMs, isIdle } = combine(partitions)
    const waitMs = isIdle ? Math.min(latenessMs, IDLE_WAIT_MS) : latenessMs
    const completeMs = (clockMs ?? -Infinity) - latenessMs
    const waitedBelow = samples.findLast(({ atMs }) => atMs + waitMs <= readUpToMs)?.end ?? 0n
    const held = timesMs.findIndex(
      (timeMs, index) => timeMs > completeMs && (offsets[index] ?? 0n) >= waitedBelow,
    )
    if (held !== -1) count = Math.min(count, held)
  }
  return count
}
