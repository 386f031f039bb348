// Decides whether a log is worth a pass of key compaction, and what a finished one leaves. No I/O.
import type { CleanableFile, CleaningProgress, Horizon } from '../../offset-map/service.ts'
import type { KeyPolicy } from './policy.ts'

/** Passes within this share of `delete.retention.ms` drop their tombstones together. */
const HORIZON_SHARE = 1 / 8
const MAX_HORIZONS = 16

export interface LogState {
  readonly progress: CleaningProgress | undefined
  /** In the order of the log. */
  readonly files: readonly CleanableFile[]
  /** Whether a copy table has yet to take some of the file's rows. */
  isUncopied(key: string): boolean
}

export interface PassPlan {
  /** The files whose keys go into the map, for as long as it has room. */
  readonly dirty: readonly CleanableFile[]
  /** The horizons whose tombstones go. */
  readonly expired: readonly Horizon[]
}

export function planPass(log: LogState, policy: KeyPolicy, nowMs: number): PassPlan | undefined {
  const { progress, files } = log
  const waiting = files.filter(({ dirtyBytes }) => dirtyBytes > 0)
  const isYoung = ({ latestMs }: CleanableFile): boolean =>
    policy.minLagMs > 0 && latestMs > nowMs - policy.minLagMs
  const spared = waiting.findIndex((file) => isYoung(file) || log.isUncopied(file.key))
  const dirty = spared === -1 ? waiting : waiting.slice(0, spared)
  const horizons = progress?.horizons ?? []
  const expired = horizons.filter(({ cleanedMs }) => cleanedMs + policy.tombstoneMs <= nowMs)
  if (expired.length > 0) return { dirty, expired }
  if (dirty.length === 0) return undefined

  const dirtyBytes = dirty.reduce((sum, file) => sum + file.dirtyBytes, 0)
  const cleanBytes = files.reduce((sum, file) => sum + file.logBytes - file.dirtyBytes, 0)
  const isWorthwhile = dirtyBytes / (dirtyBytes + cleanBytes) > policy.minDirtyRatio
  // The last pass took all that was old enough, so old timestamps cannot call for pass after pass.
  const dirtySinceMs = Math.max(
    dirty.reduce((least, file) => Math.min(least, file.earliestMs), nowMs),
    (progress?.cleanedMs ?? 0) - policy.minLagMs,
  )
  const isOverdue = nowMs - dirtySinceMs >= policy.maxLagMs
  return isWorthwhile || isOverdue || progress?.isCut ? { dirty, expired } : undefined
}

/** A horizon is set only now, when no older value of its tombstones' keys is left in any file. */
export function progressAfter(
  kept: readonly Horizon[],
  mapped: { readonly ends: readonly number[]; hasTombstones: boolean; isFull: boolean },
  { tombstoneMs }: KeyPolicy,
  cleanedMs: number,
): CleaningProgress {
  const cleanedTo = Array.from(mapped.ends, (end) => end ?? 0)
  const horizons = [...kept]
  if (mapped.hasTombstones) {
    const periodOf = (ms: number): number => Math.floor(ms / (tombstoneMs * HORIZON_SHARE + 1))
    const last = horizons.at(-1)
    if (last && periodOf(last.cleanedMs) === periodOf(cleanedMs)) horizons.pop()
    // With a clock that is behind, a later horizon would end the earlier ones too soon.
    horizons.push({ cleanedMs: Math.max(cleanedMs, last?.cleanedMs ?? 0), ends: cleanedTo })
  }
  // A horizon covers those before it, so to forget one only keeps its tombstones for longer.
  return { cleanedTo, cleanedMs, isCut: mapped.isFull, horizons: horizons.slice(-MAX_HORIZONS) }
}
