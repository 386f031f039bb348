// When a data directory at another path may share a store with its original.
import { mkdir, rm, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { warningOfCopy } from '../../../plugins/storage/copied-directory.ts'
import { openInstallation } from '../../../runtime/cluster/installation.ts'
import { scratchFolder } from '../../support/cleanup.ts'
import { freshDatabase } from '../../support/database.ts'

test('a copy with a store outside it is warned, and a move only once', async () => {
  const root = await scratchFolder('copies')
  for (const folder of ['old', 'copy/objects', 'copy-wal', 'moved']) {
    await mkdir(join(root, folder), { recursive: true })
  }
  await symlink(join(root, 'copy-wal'), join(root, 'copy/link'))
  await writeFile(join(root, 'old/metadata.db'), '')
  const installation = await openInstallation(await freshDatabase())
  const startAt = (folder: string, ...stores: string[]): Promise<string | undefined> =>
    warningOfCopy(
      installation,
      join(root, folder),
      stores.map((store) => ({ kind: 'directory', path: join(root, store) })),
    )

  expect(await startAt('old', 'copy-wal')).toBeUndefined()
  expect(await startAt('copy', 'copy/objects')).toBeUndefined()
  expect(await startAt('copy', 'copy/objects', 'copy-wal')).toContain('stop this worker now')
  expect(await startAt('copy', 'copy/link')).toContain('stop this worker now')
  await rm(join(root, 'old'), { recursive: true })
  expect(await startAt('moved', 'copy-wal')).toContain('never start the old one')
  expect(await startAt('moved', 'copy-wal')).toBeUndefined()
})
