// Moves this worker's tallies into the database, where they join those of the others.
import type { Tally } from '../../../runtime/metrics/tallies.ts'
import type { Scope } from '../../../runtime/plugin.ts'
import { repeat } from '../../../runtime/waiting.ts'
import type { Needs } from '../needs.ts'
import { addUsage, type Counts, countsOf, forgetOldUsage, SHARED } from './usage-store.ts'

const SAVE_MS = 5000
const FORGET_MS = 3_600_000

type Counting = Pick<Needs, 'database' | 'metrics' | 'topics'>

/** Returns the way to save at once. Counts that cannot be saved are lost, never saved twice. */
export function startCounting(scope: Scope, needs: Counting): () => Promise<void> {
  let takenMs = Date.now()
  const save = async (): Promise<void> => {
    const sinceMs = takenMs
    takenMs = Date.now()
    const counted = take(needs)
    if (counted.size > 0) await addUsage(needs.database, counted, sinceMs)
  }
  repeat(scope, 'saving usage', SAVE_MS, save)
  repeat(scope, 'forgetting old usage', FORGET_MS, () => forgetOldUsage(needs.database, Date.now()))
  return save
}

function take({ metrics: { tallies }, topics }: Counting): Map<string, Counts> {
  const counted = new Map<string, Counts>()
  const add = (count: keyof Counts, tally: Tally, nameOf = (key: string): string => key): void => {
    for (const [key, amount] of tally.take()) {
      const name = nameOf(key)
      const counts = counted.get(name) ?? countsOf(() => 0)
      counts[count] += amount
      counted.set(name, counts)
    }
  }
  const byId = (id: string): string => topics.byId(id)?.name ?? SHARED
  add('produced_bytes', tallies.producedBytes)
  add('fetched_bytes', tallies.fetchedBytes)
  add('logged_bytes', tallies.loggedBytes, byId)
  add('puts', tallies.requests.put, byId)
  add('puts', tallies.requests.list, byId)
  add('gets', tallies.requests.get, byId)
  // Deletes are free.
  tallies.requests.delete.take()
  return counted
}
