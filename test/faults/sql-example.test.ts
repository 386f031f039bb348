// The example in config/page-views, run as docs/sql.md says.
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { Program } from '../../plugins/demo/programs.ts'
import { atEnd, showLogOnFailure } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker } from '../support/worker.ts'

const pathOf = (file: string): string =>
  fileURLToPath(new URL(`../../config/page-views/${file}`, import.meta.url))

test('the page-views example counts every view of its generator', async () => {
  const worker = await startWorker()
  const args = [pathOf('generate.mjs'), worker.bootstrapServers]
  const generator = new Program('The generator', process.execPath, args)
  showLogOnFailure(generator)
  atEnd(() => generator.stop())
  await generator.ready(async () => generator.log.includes('Sending 20'))
  const { status, stderr } = await worker.cli('sql', '-f', pathOf('page-views.sql'))
  expect(status, stderr).toBe(0)

  const { run } = sqlClient(worker)
  const counted = await eventually(async () => {
    const minutes = await run(`SELECT epoch_ms(window_start) // 60000 AS minute, SUM(views) AS n
      FROM web.views_per_minute GROUP BY minute ORDER BY minute`)
    return minutes.length >= 9 && minutes
  })
  expect(counted).toEqual(
    await run(`SELECT viewed // 60000 AS minute, COUNT(*) AS n FROM page_views
      WHERE page <> '/health' GROUP BY minute ORDER BY minute LIMIT ${counted.length}`),
  )
  const countries = await run('SELECT DISTINCT country FROM views_per_minute ORDER BY country')
  expect(countries.map(({ country }) => country)).toEqual(['BR', 'FR', 'GB', 'JP', null])
  expect(await run('SELECT * FROM rejected_rows')).toEqual([])
})
