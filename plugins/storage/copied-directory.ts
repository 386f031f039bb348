// Notices a SQLite database that may be a copy, and share a store with its original.
import { existsSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import { join, sep } from 'node:path'
import type { Installation } from '../../runtime/services.ts'
import type { Location } from './location.ts'

const FIRST_PATH = 'data.dir'

/**
 * Only a warning, since a move, a restore and another mount point all look like a copy. It is given
 * at the first start at a new path, and for as long as the first path still has a database.
 */
export async function warningOfCopy(
  installation: Installation,
  dataDir: string,
  stores: readonly Location[],
): Promise<string | undefined> {
  const here = await realpath(dataDir)
  const first = await installation.pin(FIRST_PATH, here)
  if (first === here) return undefined
  const isInside = async (store: Location): Promise<boolean> =>
    store.kind === 'directory' && `${await realpath(store.path)}${sep}`.startsWith(here + sep)
  if ((await Promise.all(stores.map(isInside))).every(Boolean)) return undefined
  const warned = `${FIRST_PATH}.warned.${here}`
  const isKnown = (await installation.pinned(warned)) !== undefined
  if (isKnown && !existsSync(join(first, 'metadata.db'))) return undefined
  await installation.pin(warned, 'true')
  return (
    `This data.dir was at ${first}, and storage.url or wal.url lies outside it. If it is a copy ` +
    'and the original is still wanted, stop this worker now: they share that store, and each ' +
    "deletes the other's acknowledged records. After a move or a restore, never start the old one."
  )
}
