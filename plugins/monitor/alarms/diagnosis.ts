// Decides which alarms a topic has because its records wait, and what they say. No I/O.
import type { Backlog } from '../../offset-map/service.ts'
import type { Alarm } from '../../topics/service.ts'
import { GRACE_MS } from './stalls.ts'

export interface Symptoms {
  readonly objectiveMs: number
  /** Absent if the topic has no table. */
  readonly freshnessMs: number | undefined
  /** Absent while its WAL is empty. */
  readonly backlog: Backlog | undefined
  /** For how long files have been seen waiting for the table. Absent if none wait. */
  readonly uncommittedMs: number | undefined
  /** The cause and the remedy, if the connector does no work. */
  readonly compactorStall: string | undefined
  readonly committerStall: string | undefined
  /** What jobs and commits have raised themselves. */
  readonly raised: readonly Alarm[]
}

const OPEN_TRANSACTION =
  'An open transaction holds records back. Have its producer commit or abort it, ' +
  'or keep transaction.timeout.ms below the objective.'
const COMPACTION_BEHIND =
  'Compaction is behind. Check that the job queue and the object store answer, ' +
  'add compactor workers or raise compactor.concurrency, or raise the objective.'
const COMMITS_BEHIND =
  'Table commits are behind. Check that the catalog answers promptly, ' +
  "raise the committer's tasks.max, or raise the objective."

/** The texts hold no figure that moves, so one trouble stays one message. */
export function diagnose(symptoms: Symptoms, nowMs: number): Alarm[] {
  const { objectiveMs, freshnessMs, backlog, uncommittedMs } = symptoms
  const { compactorStall, committerStall } = symptoms
  const alarms: Alarm[] = []
  if (compactorStall && backlog) {
    const message = `Records stay in the WAL, and out of the table. ${compactorStall}`
    alarms.push({ name: 'compactor-stopped', message })
  }
  if (freshnessMs === undefined) return alarms
  if (committerStall && uncommittedMs !== undefined) {
    const message = `The table is not being updated. ${committerStall}`
    alarms.push({ name: 'committer-stopped', message })
  }
  const cause = freshnessMs > objectiveMs && (lateCommit(symptoms) ?? lateWal(symptoms, nowMs))
  if (cause) {
    const message = `The table lags by more than its freshness.objective.ms of ${objectiveMs}. ${cause}`
    alarms.push({ name: 'freshness', message })
  }
  return alarms
}

/** A waiting file is dated by its records, which may be old, so it must also be seen to wait. */
function lateCommit(symptoms: Symptoms): string | undefined {
  const { objectiveMs, uncommittedMs = 0, committerStall } = symptoms
  if (uncommittedMs < Math.min(objectiveMs, GRACE_MS)) return undefined
  return committerStall ?? messageOfRaised(symptoms, 'table-commit') ?? COMMITS_BEHIND
}

function lateWal(symptoms: Symptoms, nowMs: number): string | undefined {
  const { objectiveMs, backlog, compactorStall } = symptoms
  if (backlog === undefined || nowMs - backlog.oldestCommitMs <= objectiveMs) return undefined
  const isHeld = nowMs - (backlog.oldestStableMs ?? nowMs) <= objectiveMs
  const otherwise = isHeld ? OPEN_TRANSACTION : COMPACTION_BEHIND
  return compactorStall ?? messageOfRaised(symptoms, 'compaction') ?? otherwise
}

function messageOfRaised({ raised }: Symptoms, wanted: string): string | undefined {
  return raised.find(({ name }) => name === wanted)?.message
}
