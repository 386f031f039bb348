// How other plugins learn that their tables have come from a backup.
import type { Installation } from '../../runtime/services.ts'

/** The fact of the installation that holds the time of a recovery. They count from 1. */
export function recoveryFact(number: number): string {
  return `recovery.${number}`
}

export async function countRecoveries(installation: Installation): Promise<number> {
  let count = 0
  while ((await installation.pinned(recoveryFact(count + 1))) !== undefined) count++
  return count
}
