// Runs SHOW.
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { StatementOf } from '../../../schemas/sql/statements.ts'
import { qualified } from '../../iceberg/service.ts'
import type { Needs } from '../needs.ts'
import { REJECTED_ROWS } from '../output/rejects.ts'
import { type Result, tableOf } from '../results.ts'
import { listQueries, STATUS_COLUMNS } from './status.ts'

const KINDS = { streams: 'stream', changelogs: 'changelog', relations: undefined } as const

export async function show(
  needs: Needs,
  { what }: StatementOf<'show'>,
  signal: AbortSignal,
): Promise<Result> {
  if (what === 'queries') return tableOf(STATUS_COLUMNS, await listQueries(needs, signal))
  await needs.topics.refresh()
  if (what === 'topics') return showTopics(needs)
  const relations = await needs.relations.list()
  if (what === 'tables') return showTables(needs, relations)
  const rows = relations
    .filter(({ kind }) => kind === (KINDS[what] ?? kind))
    .map(({ name, kind, topic, query }) => ({ name, kind, topic, table: query?.table }))
  return tableOf({ name: 'VARCHAR', kind: 'VARCHAR', topic: 'VARCHAR', table: 'VARCHAR' }, rows)
}

async function showTopics({ records, topics }: Needs): Promise<Result> {
  const rows = [...(await records.partitionCounts())].map(([name, partitions]) => ({
    name,
    partitions,
    phase: topics.byName(name)?.phase ?? 'classic',
  }))
  return tableOf({ name: 'VARCHAR', partitions: 'INTEGER', phase: 'VARCHAR' }, rows.sort(byName))
}

/** `name` is what a SELECT calls it: SQL's own name for it, or else the catalog's. */
async function showTables({ topics, tables }: Needs, relations: Relation[]): Promise<Result> {
  const named = [...relations.filter(({ kind }) => kind === 'table'), REJECTED_ROWS]
  const rows = []
  for (const topic of topics.all()) {
    const found = await tables.nameOf(topic)
    if (found === undefined) continue
    const table = qualified(found)
    const own = named.find((relation) => !topic.deleted && relation.topic === topic.name)
    rows.push({ name: own?.name ?? table, table, topic: topic.deleted ? null : topic.name })
  }
  return tableOf({ name: 'VARCHAR', table: 'VARCHAR', topic: 'VARCHAR' }, rows.sort(byName))
}

function byName(left: { name: string }, right: { name: string }): number {
  return left.name.localeCompare(right.name)
}
