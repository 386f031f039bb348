// Keeps a feed's table and its lanes in step: notes what has arrived, and takes out what may go.
import type { Sandbox } from '../engine/sandbox.ts'
import type { operations } from './event-times.ts'
import type { Feed } from './feed.ts'

const EVENT_TIMES = new URL('./event-times.ts', import.meta.url)

/** True of the rows that lie before their partition's offset in the list. */
function before(offsets: readonly bigint[]): string {
  return `_kafka_offset < ([${offsets.join(', ')}]::BIGINT[])[_kafka_partition + 1]`
}

/** Gives the lanes the rows that have joined the table. */
export async function noteArrivals(sandbox: Sandbox, feed: Feed): Promise<void> {
  const known = feed.lanes.map(({ held }) => (held.offsets.at(-1) ?? -1n) + 1n)
  // A tombstone has no column to take its time from, and its timestamp may be on another scale.
  const timeless = feed.relation.timestamp === undefined ? '' : 'AND NOT _kafka_tombstone'
  const query = `
    SELECT _kafka_partition, _kafka_offset,
      coalesce(CASE WHEN _kafka_error IS NULL ${timeless} THEN _event_ms::DOUBLE END, 'NaN'::DOUBLE)
    FROM ${feed.table} WHERE NOT (${before(known)}) ORDER BY 1, 2`
  const arrived = await sandbox.call<typeof operations, 'eventTimes'>(
    EVENT_TIMES,
    'eventTimes',
    query,
  )
  for (const [partition, rows] of arrived) feed.lanes[partition]?.hold(rows)
}

/** Lends `work` a table of the rows that the lanes no longer hold, and then deletes them. */
export async function withReleased<T>(
  sandbox: Sandbox,
  { table, lanes }: Feed,
  work: (table: string) => Promise<T>,
): Promise<T> {
  const isAll = lanes.every(({ held }) => held.offsets.length === 0)
  const released = isAll ? table : `${table}_released`
  if (!isAll) {
    const isReleased = before(lanes.map(({ offset }) => offset ?? 0n))
    // A DELETE would not give the memory back.
    await sandbox.run(`
      CREATE TABLE ${released} AS FROM ${table} WHERE ${isReleased};
      CREATE OR REPLACE TABLE ${table} AS FROM ${table} WHERE NOT (${isReleased})`)
  }
  const result = await work(released)
  await sandbox.run(`DROP TABLE ${released}`)
  return result
}
