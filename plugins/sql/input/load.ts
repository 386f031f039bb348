// Shows a stream or changelog to a plain SELECT, from its topic's start to its current end.
import { randomUUID } from 'node:crypto'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import { readInto } from './decode.ts'
import type { InputNeeds } from './needs.ts'
import { scanTopic } from './scan.ts'

interface Unparseable {
  readonly count: bigint
  readonly partition: number
  readonly offset: bigint
  readonly reason: string
}

/** The view has the relation's own columns. Resolves to a note if it lacks unparseable rows. */
export async function loadRelation(
  sandbox: Sandbox,
  needs: InputNeeds,
  relation: Relation,
  viewName: string,
  signal: AbortSignal,
): Promise<string[]> {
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
  return notesOnUnparseable(sandbox, relation, table)
}

async function notesOnUnparseable(
  sandbox: Sandbox,
  { name }: Relation,
  table: string,
): Promise<string[]> {
  const firsts = await sandbox.rows<Unparseable>(
    `WITH bad AS (
       SELECT _kafka_partition AS "partition", _kafka_offset AS "offset", _kafka_error AS reason
       FROM ${quoteName(table)} WHERE _kafka_error IS NOT NULL)
     SELECT *, (SELECT count(*) FROM bad) AS count FROM bad ORDER BY "partition", "offset" LIMIT 1`,
  )
  return firsts.map(({ count, partition, offset, reason }) => {
    const records = count === 1n ? '1 unparseable record,' : `${count} unparseable records, one`
    return `${name} is read without ${records} at offset ${offset} of partition ${partition}. ${reason}`
  })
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
