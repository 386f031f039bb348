// Deletes the state objects that no checkpoint refers to, or ever will.
import type { Scope } from '../../../runtime/plugin.ts'
import type { Database } from '../../../runtime/services.ts'
import { repeat } from '../../../runtime/waiting.ts'
import type { Storage } from '../../storage/service.ts'
import { allCheckpoints, DROPPED, MIGRATIONS, removeDropped, type Stored } from './checkpoints.ts'
import { originOf, STATE_PREFIX } from './state-objects.ts'

const MIN_INTERVAL_MS = 1000
const MAX_INTERVAL_MS = 300_000
/** A dropped query's row keeps the sweep going, also for what a frozen task uploads late. */
const DROPPED_KEPT_MS = 86_400_000

/** The checkpoints must have been read after the keys were listed. */
export function garbageAmong(
  keys: readonly string[],
  checkpoints: ReadonlyMap<string, Stored>,
): string[] {
  const objects = [...checkpoints.values()].flatMap(({ checkpoint }) => checkpoint.objects)
  const used = new Set(objects.map(({ key }) => key))
  return keys.filter((key) => {
    const origin = originOf(key)
    if (origin === undefined || used.has(key)) return false
    const sequence = checkpoints.get(origin.queryId)?.sequence ?? DROPPED
    // An object for a later checkpoint may belong to a commit that is under way.
    return sequence === DROPPED || origin.sequence <= sequence
  })
}

export async function startCheckpoints(
  scope: Scope,
  needs: { readonly database: Database; readonly storage: Storage },
): Promise<void> {
  const { objects, deleteGraceMs } = needs.storage
  await needs.database.migrate('sql-checkpoints', MIGRATIONS)
  const intervalMs = Math.min(Math.max(deleteGraceMs / 2, MIN_INTERVAL_MS), MAX_INTERVAL_MS)
  /** When each was first seen to be garbage. A restart only makes the grace longer. */
  let foundMs = new Map<string, number>()

  repeat(scope, "sweeping queries' state", intervalMs, async () => {
    if (foundMs.size === 0 && (await allCheckpoints(needs)).size === 0) return
    const keys: string[] = []
    for await (const { key } of objects.list(STATE_PREFIX)) keys.push(key)
    const garbage = garbageAmong(keys, await allCheckpoints(needs))
    const nowMs = performance.now()
    foundMs = new Map(garbage.map((key) => [key, foundMs.get(key) ?? nowMs]))
    const due = garbage.filter((key) => nowMs - (foundMs.get(key) ?? nowMs) >= deleteGraceMs)
    const [refusal] = due.length > 0 ? await objects.delete(due) : []
    if (refusal !== undefined) throw new Error(`Cannot delete ${refusal.join(': ')}`)
    await removeDropped(needs, Date.now() - deleteGraceMs - DROPPED_KEPT_MS)
  })
}
