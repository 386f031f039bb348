// What a topic's status says about its table. It comes from committed progress alone.
import type { Change, OffsetMap } from '../offset-map/service.ts'
import type { Reporter } from '../topics/service.ts'
import type { Ledger } from './ledger.ts'
import { qualified } from './service.ts'
import { isCopied } from './settings.ts'

/** Of a longer change log, status counts the beginning. */
const MAX_COUNTED_CHANGES = 10_000

type Offsets = Pick<OffsetMap, 'backlog' | 'topicsWithChanges' | 'changes' | 'unreleasedBytes'>

export function tableReporter(ledger: Ledger, offsets: Offsets): Reporter {
  return async (topics) => {
    // In the order in which records move, so that none is missed on its way.
    const inWalSince = new Map(
      (await offsets.backlog()).map((backlog) => [backlog.topicId, backlog.oldestCommitMs]),
    )
    const changed = new Set(await offsets.topicsWithChanges())
    const entries = await ledger.entries()

    const waiting = new Map<string, Change[]>()
    for (const topic of topics.filter(({ id }) => changed.has(id))) {
      const after = isCopied(topic) ? 0n : (entries.get(topic.id)?.progress?.sequence ?? 0n)
      waiting.set(topic.id, await offsets.changes(topic.id, after, MAX_COUNTED_CHANGES))
    }
    const leaving = [...waiting.values()].flat().flatMap((change) => change.removed)
    const unreleased = await offsets.unreleasedBytes(
      topics.map(({ id }) => id),
      leaving.map((file) => file.key),
    )

    const reports = new Map<string, Record<string, unknown>>()
    for (const topic of topics) {
      const entry = entries.get(topic.id)
      const name = entry?.name ?? ledger.wantedName(topic)
      if (name === undefined) continue
      const { rowCount = 0n, committedMs } = entry?.progress ?? {}
      const [pending] = waiting.get(topic.id) ?? []
      const [catalogBytes, snapshotBytes] = unreleased.get(topic.id) ?? [0, 0]
      const nowMs = Date.now()
      const oldestMs = Math.min(
        inWalSince.get(topic.id) ?? nowMs,
        pending === undefined ? nowMs : waitingSinceMs(pending, committedMs ?? 0, nowMs),
      )
      reports.set(topic.id, {
        table: qualified(name),
        table_rows: rowCount,
        table_committed_at: committedMs === undefined ? null : new Date(committedMs).toISOString(),
        table_freshness_ms: Math.max(nowMs - oldestMs, 0),
        held_for_snapshots_bytes: snapshotBytes,
        held_for_catalog_bytes: catalogBytes,
      })
    }
    return reports
  }
}

/** A change has no time of its own. Its records have, but a producer may set any. */
function waitingSinceMs(change: Change, committedMs: number, nowMs: number): number {
  const recordTimes = change.added.map((file) => Number(file.maxTimestamp))
  const sinceMs = Math.max(committedMs, ...recordTimes.filter((timeMs) => timeMs <= nowMs))
  return sinceMs > 0 ? sinceMs : nowMs
}
