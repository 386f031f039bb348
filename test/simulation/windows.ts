// Judges the windows of a query that lists the ids in each. It shares no code with the product.
import type { Sent } from './judge.ts'

export const WINDOW_SIZE_MS = 250
export const LATENESS_MS = 250

export interface Window {
  readonly start_ms: number
  readonly ids: readonly string[]
}

const startOf = ({ timestampMs }: Sent): number => timestampMs - (timestampMs % WINDOW_SIZE_MS)

/** Takes the committed records by offset, all windows, and how many rows the query counted as late. */
export function judgeWindows(
  committed: readonly Sent[],
  windows: readonly Window[],
  lateCount: number,
): string[] {
  const findings: string[] = []
  const unseen = new Map(committed.map((one) => [one.id, one]))
  for (const [at, { start_ms, ids }] of windows.entries()) {
    const isAgain = windows.slice(0, at).some((earlier) => earlier.start_ms === start_ms)
    if (isAgain) findings.push(`repeated: the window at ${start_ms}`)
    for (const id of ids) {
      const record = unseen.get(id)
      if (record === undefined) findings.push(`surplus: ${id} in the window at ${start_ms}`)
      else if (startOf(record) !== start_ms) findings.push(`moved: ${id} to ${start_ms}`)
      unseen.delete(id)
    }
  }
  for (const record of unseen.values()) {
    // Only an earlier record of its own partition can have let the watermark pass it.
    const closedAtMs = startOf(record) + WINDOW_SIZE_MS + LATENESS_MS
    const mayBeLate = committed
      .slice(0, committed.indexOf(record))
      .some((one) => one.partition === record.partition && one.timestampMs >= closedAtMs)
    if (!mayBeLate) findings.push(`lost: ${record.id} is in no window`)
  }
  if (unseen.size !== lateCount) findings.push(`miscounted: ${lateCount} late of ${unseen.size}`)
  return findings
}
