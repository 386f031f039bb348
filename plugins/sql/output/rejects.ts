// Where the rows that no query could use are kept: one topic, with a typed table.
import { randomBytes } from 'node:crypto'
import { isKind } from '../../../schemas/errors.ts'
import { quoteText } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { DROP_WITH_TOPIC } from '../../iceberg/service.ts'
import type { Topic } from '../../topics/service.ts'
import { liveTopic, type OutputNeeds } from './needs.ts'
import { createOutput } from './topics.ts'

const MAX_MESSAGE_CHARACTERS = 2000
const MAX_KEY_BYTES = 16 * 1024
const MAX_VALUE_BYTES = 256 * 1024
export const MAX_ROW_CHARACTERS = 64 * 1024
/** The years 1 and 9999, beyond which few engines can show a time. */
const EVENT_MS_RANGE = '-62135596800000 AND 253402300799999'

/** Creates the table in which a sandbox gathers them. */
export const REJECTS_DDL = `CREATE TABLE IF NOT EXISTS rejects (
  reason VARCHAR, message VARCHAR, topic VARCHAR, "partition" INTEGER, "offset" BIGINT,
  event_ms BIGINT, "key" BLOB, "value" BLOB, "row" VARCHAR)`

export const REJECTED_ROWS: Relation = {
  version: 1,
  name: 'rejected_rows',
  kind: 'table',
  topic: 'icebridge-sql-rejected-rows',
  columns: [
    { name: 'query', type: { kind: 'VARCHAR' } },
    { name: 'reason', type: { kind: 'VARCHAR' } },
    { name: 'message', type: { kind: 'VARCHAR' } },
    { name: 'topic', type: { kind: 'VARCHAR' } },
    { name: 'partition', type: { kind: 'INTEGER' } },
    { name: 'offset', type: { kind: 'BIGINT' } },
    { name: 'event_time', type: { kind: 'TIMESTAMP_LTZ' } },
    { name: 'key', type: { kind: 'BYTES' } },
    { name: 'value', type: { kind: 'BYTES' } },
    { name: 'row', type: { kind: 'VARCHAR' } },
    { name: 'truncated', type: { kind: 'BOOLEAN' } },
  ],
  valueEncoding: 'registry',
  primaryKey: [],
  latenessMs: 0,
  idleMs: 0,
  text: '-- Built in: the late, unparseable and failed rows of every query.',
}

/** Deleting the topic is how to empty it: the next rejected row brings it back. */
export async function ensureRejects(needs: OutputNeeds): Promise<Topic> {
  const { topics } = needs
  const create = (table: string): Promise<unknown> => {
    const settings = { [DROP_WITH_TOPIC]: 'true' }
    return createOutput(needs, { ...REJECTED_ROWS, table, partitions: 1, settings })
  }
  const found = (): Topic | undefined => {
    const topic = topics.byName(REJECTED_ROWS.topic)
    return topic?.settings['value.schema.avro'] === undefined ? undefined : topic
  }
  try {
    if (found() === undefined) {
      await create(REJECTED_ROWS.name).catch((error: unknown) => {
        if (!isKind(error, 'invalid')) throw error
        // No query should stop because the table's name is taken.
        return create(`${REJECTED_ROWS.name}_${randomBytes(4).toString('hex')}`)
      })
    }
  } catch (error) {
    // Another query may have made it, and written to it at once.
    if (found() === undefined) throw error
  }
  return liveTopic(topics, found()?.id ?? REJECTED_ROWS.topic)
}

/** The table `rejects` as rows of `REJECTED_ROWS`, each cut to fit in a batch. */
export function rejectedRows(queryName: string, nowMs: number): string {
  return `SELECT ${quoteText(queryName)} AS "query", reason,
      left(message, ${MAX_MESSAGE_CHARACTERS}) AS message, topic, "partition", "offset",
      CASE WHEN event_ms BETWEEN ${EVENT_MS_RANGE} THEN make_timestamptz(event_ms * 1000) END
        AS event_time,
      "key"[1:${MAX_KEY_BYTES}] AS "key", "value"[1:${MAX_VALUE_BYTES}] AS "value",
      left("row", ${MAX_ROW_CHARACTERS}) AS "row",
      coalesce(octet_length("key") > ${MAX_KEY_BYTES} OR octet_length("value") > ${MAX_VALUE_BYTES}
        OR length(message) > ${MAX_MESSAGE_CHARACTERS}
        OR length("row") > ${MAX_ROW_CHARACTERS}, false) AS truncated,
      "partition" AS _kafka_partition, "offset" AS _kafka_offset, NULL AS _kafka_key,
      ${nowMs} AS _event_ms
    FROM rejects`
}
