// Shows a stream or changelog to a plain SELECT, from its topic's start to its current end.
import { randomUUID } from 'node:crypto'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import { readInto } from './decode.ts'
import type { InputNeeds } from './needs.ts'
import { scanTopic } from './scan.ts'

/** The view has the relation's own columns, and no unparseable rows. */
export async function loadRelation(
  sandbox: Sandbox,
  needs: InputNeeds,
  relation: Relation,
  viewName: string,
  signal: AbortSignal,
): Promise<void> {
  const table = `_decoded_${randomUUID()}`
  await scanTopic(needs, relation.topic, async (reader, round) => {
    return (await readInto(sandbox, needs, relation, reader, table, signal, round)).partitions
  })
  const columns = relation.columns.map(({ name }) => quoteName(name))
  const parsed = `SELECT * FROM ${quoteName(table)} WHERE _kafka_error IS NULL`
  const rows = relation.kind === 'changelog' ? latestOf(parsed, relation.primaryKey) : parsed
  await sandbox.run(
    `CREATE VIEW ${quoteName(viewName)} AS SELECT ${columns} FROM (${rows}) WHERE NOT _kafka_tombstone`,
  )
}

/** Offsets order a partition's rows. Only timestamps can order a key that is in several. */
function latestOf(rows: string, primaryKey: readonly string[]): string {
  const key = primaryKey.map(quoteName)
  return `SELECT * FROM (
      ${rows} QUALIFY row_number() OVER (
        PARTITION BY ${key}, _kafka_partition ORDER BY _kafka_offset DESC) = 1)
    QUALIFY row_number() OVER (
      PARTITION BY ${key} ORDER BY _kafka_timestamp DESC, _kafka_partition) = 1`
}
