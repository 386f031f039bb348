// Turns counts into each topic's rates, with its share of the requests that topics have in common.
import type { Rates } from './bills.ts'
import { countsOf, SHARED, type Usage } from './usage-store.ts'

/** A burst of a moment ago is no rate. */
const MIN_SPAN_SECONDS = 60
const NOTHING = countsOf(() => 0)

export interface Counted {
  readonly rates: Rates
  readonly seconds: number
  /** Since its counting began. */
  readonly writtenBytes: number
}

export function ratesFrom(
  usage: ReadonlyMap<string, Usage>,
  nowMs: number,
): (topic: string) => Counted {
  const all = [...usage.values()]
  const loggedBytes = all.reduce((sum, { recent }) => sum + recent.logged_bytes, 0)
  const shared = usage.get(SHARED)?.recent ?? NOTHING
  // One span for all topics, since a quiet one was being counted too.
  const sinceMs = all.reduce((first, one) => Math.min(first, one.sinceMs), nowMs)
  const seconds = Math.max((nowMs - sinceMs) / 1000, MIN_SPAN_SECONDS)
  return (topic) => {
    const { recent = NOTHING, total = NOTHING } = usage.get(topic) ?? {}
    const share = loggedBytes > 0 ? recent.logged_bytes / loggedBytes : 0
    return {
      seconds,
      // A mirrored record counts as both, and one that SQL writes only as logged.
      writtenBytes: Math.max(total.produced_bytes, total.logged_bytes),
      rates: {
        writtenBytes: Math.max(recent.produced_bytes, recent.logged_bytes) / seconds,
        fetchedBytes: recent.fetched_bytes / seconds,
        puts: (recent.puts + share * shared.puts) / seconds,
        gets: (recent.gets + share * shared.gets) / seconds,
        tablePuts: recent.puts / seconds,
      },
    }
  }
}
