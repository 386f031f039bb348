// The Spark job that docs/sql.md shows, on the topic and the table of the page-views example.
import { readFile } from 'node:fs/promises'
import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { BRISK } from '../support/migration.ts'
import { examplePath, startPageViews } from '../support/page-views.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker } from '../support/worker.ts'
import { submitToSpark } from './old-jobs.ts'

const JOB = examplePath('spark_windows.py')
const SLOWLY = { timeoutMs: 400_000, intervalMs: 1000 }
/** Each row as Spark prints it, without the padding. */
const WINDOWS = `SELECT concat_ws('|', strftime(window_start, '%Y-%m-%d %H:%M:%S'),
  coalesce(country, 'NULL'), views, visitors) AS line FROM web.views_per_minute`

const minuteOf = (line: string): string | undefined => line.split('|')[0]

function printedRows(output: string): string[] {
  const rows = output.match(/(?<=^\|)\d{4}-.*(?=\|$)/gm) ?? []
  return rows.map((row) => row.replace(/ *\| */g, '|').trim())
}

test('Spark reads a query’s table, and computes the same windows from its input', async () => {
  const code = await readFile(JOB, 'utf8')
  const page = await readFile(new URL('../../docs/sql.md', import.meta.url), 'utf8')
  expect(page).toContain(code.slice(code.indexOf('import sys')))

  const worker = await startWorker(BRISK)
  await startPageViews(worker)
  const expected = await eventually(async () => {
    const [{ rows, scan }] = (await sqlClient(worker).post(WINDOWS)).body.results
    const lines: string[] = rows.map(({ line }: { line: string }) => line)
    // Spark sees only the snapshot.
    expect(scan).toMatchObject([{ tail_records: 0 }])
    return new Set(lines.map(minuteOf)).size >= 9 && lines.sort()
  })
  // The generator goes on, so Spark may print later minutes too.
  const minutes = new Set(expected.map(minuteOf))
  const rowsIn = (output: string): string[] =>
    printedRows(output)
      .filter((line) => minutes.has(minuteOf(line)))
      .sort()

  const spark = await submitToSpark(JOB, [worker.bootstrapServers, `${worker.url}/iceberg`])
  // The first batch moves the watermark, and the second prints the windows that this closes.
  await eventually(() => !spark.running || /Batch: 1\n.*\|\n\+[-+]+\n\n/s.test(spark.log), SLOWLY)
  const [table = '', stream = ''] = spark.log.split('Batch: 0')
  expect(rowsIn(table)).toEqual(expected)
  expect(rowsIn(stream)).toEqual(expected)
})
