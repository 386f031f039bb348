// Raises an alarm when something other than Icebridge feeds an adopted table.

import type { Snapshot } from '../../../schemas/iceberg/metadata.ts'
import { qualified } from '../../iceberg/service.ts'
import type { Topic } from '../../topics/service.ts'
import { tableModeOf } from '../table-mode.ts'
import { ancestry, describe, intrusions, isMark } from './history.ts'
import type { Needs } from './needs.ts'

export const SECOND_WRITER = 'second-writer'

export function intrusionText(table: string, found: readonly Snapshot[]): string | undefined {
  const first = found.at(-1)
  return (
    first &&
    `Another writer has fed ${table} since its adoption, first in ${describe(first)}, so it may hold records twice.`
  )
}

async function check({ migrations, catalog, tables, copies }: Needs, topic: Topic): Promise<void> {
  const name = await tables.nameOf(topic)
  if (name === undefined || (await tables.progress(topic.id)) === undefined) return
  const table = await catalog.load(name)
  if (table === undefined) return
  const text = intrusionText(qualified(name), intrusions(table.metadata))
  // The mark expires like any snapshot. The first offsets stay.
  const isAdopted = async (): Promise<boolean> =>
    ancestry(table.metadata).some(isMark) ||
    [...(await copies.firstOffsets(topic)).values()].some(Boolean)
  if (text === undefined || !(await isAdopted())) return
  const remedy =
    'Stop it, delete only the rows that its snapshots added, and repeat adopt to clear this. Do not delete by a null _kafka_offset: every row from before the adoption has one too.'
  await migrations.topics.alarm(topic.id, SECOND_WRITER, `${text} ${remedy}`)
}

/** One table that cannot be loaded does not keep the others from being checked. */
export async function checkAdoptedTables(needs: Needs): Promise<void> {
  const failures: unknown[] = []
  for (const topic of needs.migrations.topics.all()) {
    if (topic.deleted || tableModeOf(topic.settings) !== 'copy') continue
    await check(needs, topic).catch((error) => failures.push(error))
  }
  if (failures.length > 0) throw failures[0]
}
