// Measures, from outside, all that a worker on SQLite and a directory holds.
import { readdir, stat } from 'node:fs/promises'
import { join, relative, sep } from 'node:path'
import Libsql from 'libsql'
import { scrape } from '../../support/metrics.ts'
import type { Worker } from '../../support/worker.ts'
import { familyOf, residentMib } from '../usage.ts'
import type { Reading } from './growth.ts'

const KIB = 1024
const MIB = 1024 * KIB

async function processes(worker: Worker): Promise<Reading[]> {
  const { pid } = worker.program.child
  const family = familyOf(pid)
  const readings: Reading[] = [['processes', 'count', family.length]]
  for (const member of family) {
    const name = member === pid ? 'worker' : 'children'
    try {
      const descriptors = await readdir(`/proc/${member}/fd`)
      const threads = await readdir(`/proc/${member}/task`)
      readings.push(
        [`${name}: resident`, 'MiB', residentMib(member) || 0],
        [`${name}: descriptors`, 'count', descriptors.length],
        [`${name}: threads`, 'count', threads.length],
      )
    } catch (error) {
      // A child may end at any moment.
      if (member === pid) throw error
    }
  }
  return readings
}

async function metrics(worker: Worker): Promise<Reading[]> {
  const scraped = await scrape(worker.url)
  const mib = (name: string): number => (scraped.value(`icebridge_nodejs_${name}`) ?? NaN) / MIB
  return [
    ['worker: heap', 'MiB', mib('heap_size_used_bytes')],
    ['worker: buffers', 'MiB', mib('external_memory_bytes')],
    ['metric series', 'count', scraped.series.length],
  ]
}

function database(worker: Worker): Reading[] {
  const connection = new Libsql(join(worker.dataDir, 'metadata.db'), { timeout: 10_000 })
  const column = (query: string): unknown[] => connection.prepare(query).raw().all().flat()
  const number = (query: string): number => Number(column(query)[0])
  try {
    const tables = column(`select name from sqlite_schema where type = 'table'`)
    const rows = (table: unknown, where = 'true'): number =>
      number(`select count(*) from "${table}" where ${where}`)
    return [
      ['database', 'KiB', (number('pragma page_count') * number('pragma page_size')) / KIB],
      ['objects that exist', 'count', rows('log_objects', 'remembered_until_ms is null')],
      ...tables.map((table): Reading => [`rows: ${table}`, 'count', rows(table)]),
    ]
  } finally {
    connection.close()
  }
}

/** `objects/tables/TOPIC-ID/data` counts as `objects/tables/data`. */
function placeOf(folder: string): string {
  const [top, kind, , part] = folder.split(sep)
  if (top !== 'objects') return top || '.'
  return [top, kind, kind === 'tables' && part].filter(Boolean).join('/')
}

/** All but the database, which has gauges of its own. */
async function files({ dataDir }: Worker): Promise<Reading[]> {
  const readings: Reading[] = []
  const walk = async (folder: string): Promise<void> => {
    // Files and folders are deleted while they are listed.
    for (const name of await readdir(folder).catch(() => [])) {
      const found = await stat(join(folder, name)).catch(() => undefined)
      if (found?.isDirectory()) await walk(join(folder, name))
      else if (found && name !== 'metadata.db') {
        const place = placeOf(relative(dataDir, folder))
        readings.push([`files: ${place}`, 'count', 1], [`size: ${place}`, 'KiB', found.size / KIB])
      }
    }
    readings.push(['folders', 'count', 1])
  }
  await walk(dataDir)
  return readings
}

/** Readings of the same name add up. */
export async function measure(worker: Worker): Promise<Reading[]> {
  const parts = await Promise.all([processes(worker), metrics(worker), files(worker)])
  return [...parts.flat(), ...database(worker)]
}
