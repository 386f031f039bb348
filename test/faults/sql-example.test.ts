// The example in config/page-views, run as docs/sql.md says.
import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { startPageViews } from '../support/page-views.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker } from '../support/worker.ts'

test('the page-views example counts every view of its generator', async () => {
  const worker = await startWorker()
  await startPageViews(worker)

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
