// The sandboxes' folders on disk. Workers may share a `data.dir`, so a folder in use is kept fresh.
import { mkdir, mkdtemp, readdir, realpath, rm, stat, utimes } from 'node:fs/promises'
import { join } from 'node:path'

export const ABANDONED_AFTER_MS = 10 * 60_000

export async function createFolder(root: string, owner: string): Promise<string> {
  await mkdir(root, { recursive: true })
  return mkdtemp(join(await realpath(root), `${owner}-`))
}

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 })
}

export async function markInUse(folder: string): Promise<void> {
  await utimes(folder, new Date(), new Date()).catch(() => undefined)
}

/** Files come and go meanwhile, and those that have gone count for nothing. */
export async function sizeOfFolder(folder: string): Promise<number> {
  let sizeBytes = 0
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    sizeBytes += (await stat(join(folder, name)).catch(() => undefined))?.size ?? 0
  }
  return sizeBytes
}

/** Removes what others than `owner` have left behind. */
export async function sweepFolders(root: string, owner: string): Promise<void> {
  for (const name of await readdir(root).catch(() => [])) {
    if (name.startsWith(`${owner}-`)) continue
    const folder = join(root, name)
    const found = await stat(folder).catch(() => undefined)
    if (found && Date.now() - found.mtimeMs > ABANDONED_AFTER_MS) await removeFolder(folder)
  }
}
