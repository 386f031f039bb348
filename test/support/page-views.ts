// The example in config/page-views, started as docs/sql.md says.
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import { Program } from '../../plugins/demo/programs.ts'
import { atEnd, showLogOnFailure } from './cleanup.ts'
import type { Worker } from './worker.ts'

export const examplePath = (file: string): string =>
  fileURLToPath(new URL(`../../config/page-views/${file}`, import.meta.url))

/** Starts the generator and the queries. */
export async function startPageViews(worker: Worker): Promise<void> {
  const args = [examplePath('generate.mjs'), worker.bootstrapServers]
  const generator = new Program('The generator', process.execPath, args)
  showLogOnFailure(generator)
  atEnd(() => generator.stop())
  await generator.ready(async () => generator.log.includes('Sending 20'))
  const { status, stderr } = await worker.cli('sql', '-f', examplePath('page-views.sql'))
  expect(status, stderr).toBe(0)
}
